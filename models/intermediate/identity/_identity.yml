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

  - name: int_links_by_id
    description: One row per log, with its leader by a shared W&B id or run name, or by an inventory's run folder.

  - name: int_links_by_folder
    description: >-
      One row per log, with its leader once logs that only a path names have joined the one run that names itself in
      their folder, or that states it as its output folder.

  - name: int_links_by_model
    description: >-
      One row per log, with its leader once evaluations have joined the run that made their model, else the run whose
      folder they are in.

  - name: int_log_links
    description: >-
      One row per log, with its final names, which it may take from a log that an id or a folder ties it to.
    data_tests:
      - unique_key: {name: int_log_links_key, arguments: {columns: [log_id]}}

  - name: int_config
    description: "One row per log and config key, with a spelling that can be compared across runs."
    data_tests:
      - unique_key: {name: int_config_key, arguments: {columns: [log_id, key]}}

  - name: int_log_runs
    description: "One row per log, with the id of its run."
    data_tests:
      - unique_key: {name: int_log_runs_key, arguments: {columns: [log_id]}}

  - name: int_run_config
    description: "One row per run and config key, from the run's first standing attempt."
    data_tests:
      - unique_key: {name: int_run_config_key, arguments: {columns: [run_id, key]}}

  - name: int_run_names
    description: >-
      One row per run, with its names once its neighbours have been heard. Run ids are already fixed, so they never
      depend on those neighbours.

  - name: int_runs
    description: "One row per run, with its arm."
    data_tests:
      - unique_key: {name: int_runs_key, arguments: {columns: [run_id]}}
