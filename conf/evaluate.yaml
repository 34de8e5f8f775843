defaults:
  - command
  - _self_

run: latest  # or all, a run's id, its name, or a [list] of those
multirun: false  # true: with the other runs of the same command
tracking:
  experiment: null  # look in this MLflow experiment only

hydra:
  help:
    template: |
      Rank stored runs with intervals, and write a report of their figures. Nothing is refitted.

        evaluate.py                          the newest run
        evaluate.py multirun=true            all the runs of the newest command
        evaluate.py run=[pdo-gru,pdo-lstm]   by name or by id

      $CONFIG
