defaults:
  - runs
  - _self_

audit: false  # true: refit with each leak in turn, and on surrogate targets
surrogates: 200
seed: 0  # of the surrogates
