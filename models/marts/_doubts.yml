models:
  - name: run_doubts
    description: One row per run and doubt that could change its numbers. `ingest_issues` has the file and the remedy.
    columns:
      - {name: run_id, description: The run.}
      - {name: code, description: "The kind of doubt, such as `hidden_arms`. Choose by this, and not by the text."}
      - {name: metric, description: The metric in doubt; NULL if it is all of them.}
      - {name: text, description: The doubt in a few words.}

  - name: run_aliases
    description: >-
      One row per id that a run had in an earlier build of this store. `warehouse.toml`, `--run`, `remove` and `check`
      still take those ids.
    columns:
      - {name: run_id, description: The run's id now.}
      - {name: former_id, description: "The id that it had. If a run was split, each part has a row."}
