seeds:
  - name: sample_fields
    description: >
      One row per name that a field of a generation goes by, the likeliest first. The readers use it. `answer` is what
      was extracted from the response, a `verdict` is a score whose mean is the accuracy, and a `score_word` is part of
      a score's name.
