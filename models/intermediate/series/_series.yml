models:
  - name: int_series
    description: "One row per series of a log that is not excluded, with a held-out log's keys set apart from training's."
    data_tests:
      - unique_key: {name: int_series_key, arguments: {columns: [load_id, series_number]}}

  - name: int_keys
    description: "One row per logged key, with the shared name that it could take and what kind of quantity it is."
    data_tests:
      - unique_key: {name: int_keys_key, arguments: {columns: [key]}}

  - name: int_config_keys
    description: One row per config key, with what `seeds/config_keys.csv` says of it.
    data_tests:
      - unique_key: {name: int_config_keys_key, arguments: {columns: [key]}}

  - name: int_config_values
    description: One row per log and config key, with its class and one spelling of its value.
