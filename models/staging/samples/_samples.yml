models:
  - name: stg_sample_sets
    description: >-
      One row per set of generations, with its owner: the log whose run and step it shares. That is its results file
      where the lake has one, and otherwise its own log.
  - {name: stg_stated_tasks, description: One row per task of a results file.}
  - {name: stg_group_scores, description: "One row per set, group and score."}
  - {name: stg_sample_texts, description: One row per generation. No build reads its rows.}
