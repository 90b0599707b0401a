models:
  - name: int_logs
    description: "One row per log, with the names that it or its config states, and the paths that may name it."
    data_tests:
      - unique_key: {name: int_logs_key, arguments: {columns: [log_id]}}

  - name: int_log_shapes
    description: One row per log with points, with its keys and a hash of their first values.

  - name: int_path_parts
    description: One row per folder or file name in each path.

  - name: int_part_seeds
    description: "One row per folder, file or run name that holds a seed, with the reason for taking it as one."

  - name: int_nodes
    description: "One row per folder, file or run name, with its seed, the rest of it, and whether that names anything."

  - name: int_paths
    description: "One row per path or run name, with the parts of it that are the seed, the arm and the folders above."
    data_tests:
      - unique_key: {name: int_paths_key, arguments: {columns: [scope, path]}}

  - name: int_pattern_matches
    description: One row per log that one of the user's patterns matches, with the fields that it gives.

  - name: int_log_places
    description: One row per log, with the reading of the path that names it.

  - name: int_name_evidence
    description: "One row per log, field (project, arm or seed) and source that offers a value for it."

  - name: int_log_names
    description: "One row per log, with the best evidence for its project, arm and seed."
    data_tests:
      - unique_key: {name: int_log_names_key, arguments: {columns: [log_id]}}
