defaults:
  - runs
  - _self_

shap:
  samples: null  # null: every test sample
  background: 32  # training samples
  exact_players: 12  # with more predictors than this, the values are sampled
  orders: 4  # when sampled: pairs of random orders for each background sample
force:
  years: null  # in which each season begins; null: 1975, 1976, 1997 and 1998
  months: [12, 1, 2]
sensitivity:
  years: null  # null: 1995, 2001 and 2013
selection:
  repeats: 5  # 0 skips it
  steps: 6
cell: null  # [lat, lon], for a run on a grid
station: null  # for a run on stations; null: the one with the fewest gaps
lead: null  # for a run with leads; null: the first

seed: 0
resume: false  # true: skip a run that has been explained with these settings
