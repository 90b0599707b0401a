models:
  - name: int_segments
    description: "One row per stretch of a log between two restarts, with its lines and steps."
    data_tests:
      - unique_key: {name: int_segments_key, arguments: {columns: [attempt_id]}}

  - name: int_attempts
    description: >-
      One row per segment that counts, in order within its run and kind of log, with the step from which later ones
      supersede it.
    data_tests:
      - unique_key: {name: int_attempts_key, arguments: {columns: [attempt_id]}}

  - name: int_token_loads
    description: "One row per token shard or sibling file that is not a copy, and attempt. A file list can be of several."
    data_tests:
      - unique_key: {name: int_token_loads_key, arguments: {columns: [load_id, attempt_id]}}
