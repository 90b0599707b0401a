models:
  - name: int_history_findings
    description: One row per file that was rewritten without some of the runs that had landed from it.
