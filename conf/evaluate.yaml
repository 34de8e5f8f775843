defaults:
  - runs
  - _self_

audit: false  # true: refit with each leak in turn, and on surrogate targets
surrogates: 200
seed: 0  # of the surrogates

hydra:
  help:
    template: |
      Rank stored runs with intervals, and write a report of their figures. Only the audit refits.

        evaluate.py                          the newest run
        evaluate.py multirun=true            all the runs of the newest command
        evaluate.py run=[pdo-gru,pdo-lstm]   by name or by id
        evaluate.py audit=true               is its skill real?

      $CONFIG
