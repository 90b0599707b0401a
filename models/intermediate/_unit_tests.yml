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

  - name: a_backward_step_starts_one_attempt_however_many_metrics_turn
    model: int_segments
    given:
      - input: ref('int_logs')
        format: sql
        rows: |
          select 'a' as log_id, 'jsonl' as log_kind, null::bigint as first_step, null::bigint as last_step,
            null::double as started_at
      - input: ref('int_keys')
        rows:
          - {key: loss, plain_key: loss, is_training: true}
          - {key: reward, plain_key: reward, is_training: true}
          - {key: val, plain_key: val, is_training: false}
      - input: ref('int_series')
        format: csv
        rows: |
          log_id,key,stretch,first_line,last_line,first_step,last_step,n_steps
          a,loss,0,1,9,1,5,5
          a,reward,0,2,10,1,5,5
          a,val,0,3,8,2,4,2
          a,loss,1,11,15,4,6,3
          a,reward,1,12,16,4,6,3
          a,val,1,17,17,2,2,1
    expect:
      rows:
        - {segment: 0, from_line: 0, first_training_step: 1, last_training_step: 5}
        - {segment: 1, from_line: 11, first_training_step: 4, last_training_step: 6}

  - name: evaluation_keys_and_false_friends_are_not_training_metrics
    model: int_keys
    given:
      - input: ref('int_series')
        rows: [{key: train/loss}, {key: eval/loss}, {key: actor/ppo_kl}, {key: timing_s/reward}]
      - input: ref('metric_names')
        rows:
          - {metric: loss, priority: 1, key: loss}
          - {metric: eval_loss, priority: 1, key: eval_loss}
      - input: source('lake', 'settings')
        format: sql
        rows: select '' as kind, '' as name, '' as value, 0 as rank
    expect:
      rows:
        - {key: train/loss, shared_metric: loss, is_training: true, is_timer: false}
        - {key: eval/loss, shared_metric: eval_loss, is_training: false, is_timer: false}
        - {key: actor/ppo_kl, shared_metric: null, is_training: false, is_timer: false}
        - {key: timing_s/reward, shared_metric: null, is_training: false, is_timer: true}
