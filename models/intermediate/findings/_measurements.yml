models:
  - name: int_measurement_findings
    description: One row per doubt about how a run was measured, such as ranks that are left out and rows that are averaged.
