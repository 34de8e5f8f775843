defaults:
  - command
  - _self_
  - source: observed
  - protocol: strict
  - tune: none
  - compute: local
  - model: gru
  # Each dataset sets these two.
  - extractor: lags
  - split: holdout
  - data: pdo
  # Where a model has other defaults on one dataset.
  - optional pairing: ${data}/${model}
  - size: null
  - experiment: null

baseline: auto  # auto: as much of the trend as the training years earn; flat: none; trend: all of it
seed: 0
device: auto  # auto, cpu or cuda; only networks use a GPU
threads: null  # null: one for each core
shap: true  # Shapley values for a small sample
probabilities: true  # terciles and intervals, at the cost of inner folds
resume: false  # true: skip a job that has a finished run with the same settings and inputs

tuned: []  # settings that differ by fold; a search writes them into its winner.yaml
tuned_before: null  # and this: the search read the years before this one

tracking:
  experiment: sstcast
  cell_models: false  # true: store every cell's model of a gridded target

hydra:
  callbacks:
    preflight:
      _target_: sstcast.cli.train.Preflight
