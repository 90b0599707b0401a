name: warehouse
profile: warehouse

# `warehouse build` links a store's own models/ as user_models.
model-paths: [models, user_models]
test-paths: [tests/dbt]
clean-targets: [target, logs]

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - "{{ find_lake() }}"
  - "{{ install_secrets() }}"
  - "{{ mount_path() }}"
  - "{{ mount_manifest() }}"
  - "{{ mount_tables() }}"
  - "{{ prepare_by_run() }}"
  - "{{ install_macros() }}"

on-run-end:
  - "{{ install_table_macros() }}"
  # The file is published without its write-ahead log.
  - "force checkpoint"

models:
  warehouse:
    staging:
      +schema: staging
      +materialized: table
    intermediate:
      +schema: intermediate
      +materialized: table
    marts:
      +materialized: view
    +persist_docs: {relation: true, columns: true}

seeds:
  warehouse:
    +schema: staging
    # The fast loader opens a seed at the path where it was first parsed, which a moved store no longer has.
    +fast: false
