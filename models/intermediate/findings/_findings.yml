models:
  - name: int_findings
    description: One row per doubt or disagreement that the models met. `ingest_issues` holds them, and tests the key.

  - name: int_naming_findings
    description: One row per run or arm whose names were decided with too little to go on.

  - name: int_grouping_findings
    description: One row per run or arm that may have been wrongly joined to others, or wrongly kept from them.

  - name: int_curve_findings
    description: One row per file whose points were cut, set aside, contradicted or given steps that it did not log.

  - name: int_settings_findings
    description: One row per setting that matches nothing.
