seeds:
  - name: log_kinds
    description: >-
      One row per kind of log. Where two kinds log one point or one config key, the lower precedence wins. A kind
      with no config precedence has no hyperparameters. `is_one_process` kinds write a new file at each restart.
    config:
      column_types: {precedence: integer, config_precedence: integer, is_attempt: boolean, is_one_process: boolean}

  - name: metric_names
    description: >-
      One row per key that a shared name can take, less any `train/` prefix. In a run the lowest priority wins.
      `unless_logged` lists keys whose presence shows that this one means something else: KTO's `kl` is a sum over a
      sequence, and that of TRL's asynchronous GRPO is against the sampler. Other false friends are left
      out: `ppo_kl` and `approxkl_avg` are against the previous policy, TRL PPO's `objective/kl` and
      `objective/entropy` are sums over a sequence, verl's `critic/rewards/mean` includes a KL penalty, and DPO's
      `rewards/*` are implicit.
    config:
      column_types: {priority: integer, unless_logged: varchar, trainers: varchar}

  - name: shared_metrics
    description: One row per shared name, with its direction, and its place among the metrics shown by default.
    config:
      column_types: {higher_is_better: boolean, headline_rank: integer}

  - name: config_roles
    description: One row per config key that names a run or tells of it. The lowest priority wins.
    config:
      column_types: {priority: integer}
