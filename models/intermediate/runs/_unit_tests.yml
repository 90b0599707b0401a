unit_tests:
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
