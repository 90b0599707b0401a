models:
  - name: int_findings
    description: One row per doubt or disagreement that the models met.
