# Keys and their defaults are in src/sstcast/settings/. These files name choices, and hold only what differs.
defaults:
  - command
  - /declared/Train@_global_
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
  # For the papers' experiments, which switch off what their networks did not have.
  - optional pairing/plain: null
  - size: null
  - experiment: null

hydra:
  callbacks:
    preflight:
      _target_: sstcast.cli.train.Preflight
