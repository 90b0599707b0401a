models:
  - name: int_growing_runs
    description: One row per run whose log `ingest --watch` has lately seen grow.
