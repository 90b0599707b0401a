models:
  - name: stg_logs
    description: >-
      One row per run that a landed source tells of, with the source's path and the user's labels for it.
    data_tests:
      - unique_key: {name: stg_logs_key, arguments: {columns: [load_id, log_number]}}

  - name: stg_config
    description: "One row per log and config key, with the value as a number where it is one."
    data_tests:
      - unique_key: {name: stg_config_key, arguments: {columns: [log_id, key]}}

  - name: stg_checkpoints
    description: One row per checkpoint that a log states.

  - name: stg_evaluation_settings
    description: "One row per evaluation, task and setting."

  - name: stg_issues
    description: One row per problem that a reader reported.

  - name: stg_loads
    description: One row per version of a source that the lake holds.

  - name: stg_run_ids
    description: One row per log and run id that an earlier build gave it.

  - name: stg_series
    description: One row per stretch of one key's points in one log.

  - name: stg_settings
    description: One row per rule of `warehouse.toml`.

  - name: stg_stages
    description: One row per training stage that a log states.
