models:
  - name: int_logs
    description: "One row per log, with the names that it or its config states, and the paths that may name it."
    data_tests:
      - unique_key: {name: int_logs_key, arguments: {columns: [log_id]}}

  - name: int_paths
    description: "One row per path or run name, read as project, arm and seed."
    data_tests:
      - unique_key: {name: int_paths_key, arguments: {columns: [path]}}

  - name: int_pattern_matches
    description: One row per log that one of the user's patterns matches, with the fields that it gives.

  - name: int_log_places
    description: One row per log, with the reading of the path that names it.

  - name: int_log_names
    description: >-
      One row per log that is not a copy, named from itself alone: by the user's labels and patterns, else what it
      states, else its path.
    data_tests:
      - unique_key: {name: int_log_names_key, arguments: {columns: [log_id]}}
