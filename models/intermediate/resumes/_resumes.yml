models:
  - name: int_attempts
    description: >-
      One row per segment that counts, in order within its run and kind of log, with the step from which later ones
      supersede it.
    data_tests:
      - unique_key: {name: int_attempts_key, arguments: {columns: [attempt_id]}}
