models:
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
