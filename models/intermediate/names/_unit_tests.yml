unit_tests:
  - name: paths_give_project_arm_and_seed
    model: int_paths
    given:
      - input: ref('int_logs')
        format: sql
        rows: |
          select unnest([
            '/x/math/grpo_seed1/logs/metrics.jsonl', '/x/math/grpo/seed=2/checkpoint-50/trainer_state.json',
            '/x/math/a2_vi_42/train.log'
          ]) as naming_path, null::varchar as folder_path, null::varchar as stated_path, null::varchar as name_as_path
    expect:
      rows:
        - {project: math, arm: grpo, seed: 1, step: null}
        - {project: math, arm: grpo, seed: 2, step: 50}
        - {project: math, arm: a2_vi_42, seed: null, step: null}
