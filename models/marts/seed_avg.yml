models:
  - name: seed_avg
    description: >
      One row per project, arm, metric and step: the mean over the seeds that logged a finite value at exactly that
      step. It is computed when read, so filter on metric. `warehouse query seed_avg` adds the choice of a step, each
      seed's value, and notes on seeds that were short or diverged.
    columns:
      - {name: project, description: The project.}
      - {name: arm, description: One configuration within the project.}
      - {name: metric, description: "The shared name, else the name as logged."}
      - {name: step, description: The optimizer step. NULL for a final score.}
      - {name: n_seeds, description: The runs with a finite value here. It falls where a seed ends or diverges.}
      - {name: mean, description: The mean of those values.}
      - {name: std, description: Their sample standard deviation. NULL with fewer than two.}
      - {name: ci_low, description: "The lower end of the mean's 95% Student t interval. NULL with fewer than two seeds, or for a setting."}
      - {name: ci_high, description: The upper end of that interval.}
      - {name: n_non_finite, description: "The runs that logged NaN or infinity here, which the mean leaves out."}
      - name: is_final
        description: >-
          Whether the arm's training ended at this step, which a seed that went on or stopped early does not change.
          No row has it where seeds end at different steps: `warehouse query seed_avg` reads each at its own end.
