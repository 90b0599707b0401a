models:
  - name: int_sample_sets
    description: >-
      One row per set of generations that stands after resumes and retries, with its run, step and task. Where sets are
      pooled, `first_index` and `first_group` number their generations and groups apart.
  - name: int_sample_findings
    description: One row per file of generations that is incomplete, or whose mean is not the one that its writer states.
