models:
  - name: int_token_loads
    description: "One row per attempt and file of tokens, or sibling of one, less copies and attempts that were set aside. A file list can be of several attempts."
    data_tests:
      - unique_key: {name: int_token_loads_key, arguments: {columns: [load_id, attempt_id]}}

  - name: int_token_files
    description: >-
      One row per load and step whose tokens count. `stated_step` is the step in the lake, and `first_rollout_id` what
      to add to the lake's rollout ids. `step_key` is a hash of the loads of its run and step.

  - name: int_rollout_starts
    description: One row per set of generations that points to tokens, with what to add to its rollout ids.

  - name: int_token_steps
    description: >-
      One row per run and step that has shards or should have, with what it lacks.
      `step_key` is NULL for a step with no tokens.

  - name: int_token_fragments
    description: >-
      One row per stretch of one rollout in one slice, with copies dropped and its place in the rollout settled. With
      a column index, its key is that of `logprob_tokens`, which is too large to test.
    data_tests:
      - unique_key: {name: int_token_fragments_key, arguments: {columns: [run_id, load_id, fragment_number]}}

  - name: int_token_sums
    description: >-
      One row per step key, dimension and bucket, with sums over its sampled tokens. The dimensions are those of
      `logprob_sums`, with `rollout` in place of `step`, and `done`, which marks a step as read. It is the only model
      that reads tokens, and reads each step's once.
    data_tests:
      - unique_key: {name: int_token_sums_key, arguments: {columns: [step_key, dimension, bucket], nullable: [bucket]}}

  - name: int_logprob_steps
    description: The rows of `logprob_steps`.

  - name: int_tokens
    description: >-
      `logprob_tokens` with the `origin` and `load_id` of each token. DuckDB skips files for a join only on these and
      `stated_step`, so a query that finds its runs as it goes joins on them.

  - name: int_token_metrics
    description: >-
      One row per run, complete step and `logprob/` metric.

  - name: int_token_findings
    description: >-
      One row per run and problem with its shards, naming the steps that have it.
