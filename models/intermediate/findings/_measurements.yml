models:
  - name: int_measurement_findings
    description: One row per doubt about how a run was measured, such as ranks that are left out and rows that are averaged.

  - name: int_resume_findings
    description: One row per restart that replaced steps or was set aside, and per resume that changed the config.
