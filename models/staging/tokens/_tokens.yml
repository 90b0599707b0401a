models:
  - name: stg_rollout_records
    description: One row per rollout that a rollouts file states.

  - name: stg_token_fragments
    description: One row per part of a rollout that one rank wrote.

  - name: stg_token_listings
    description: One row per shard that a listing names.

  - name: stg_token_sums
    description: One row per sum over tokens that a worker landed.
