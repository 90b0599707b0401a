version: 2

seeds:
  - name: console_words
    description: >
      One row for each word that gives a console line its meaning, and its role. `iteration`, `count` and
      `epoch` are counters that stand in for a step. `place` says who printed the line. `training`, `evaluation` and
      `closing` label a line, and `filler` may stand beside a label. `prose` is never part of a name.
      `objective` and `score` show that a number is a result.
