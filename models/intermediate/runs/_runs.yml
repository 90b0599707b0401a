models:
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

  - name: int_segments
    description: "One row per stretch of a log between two restarts, with its lines and steps."
    data_tests:
      - unique_key: {name: int_segments_key, arguments: {columns: [attempt_id]}}
