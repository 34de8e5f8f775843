defaults:
  - _self_
  - source: observed
  - protocol: strict
  - model: gru
  # Each dataset sets these two.
  - extractor: lags
  - split: holdout
  - data: pdo
  # Where a model has other defaults on one dataset.
  - optional pairing: ${data}/${model}

seed: 0
device: auto  # auto, cpu or cuda; only networks use a GPU
threads: null  # null: one for each core

tracking:
  experiment: sstcast

hydra:
  run:
    # With the microseconds, commands that start together do not share a folder.
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  job_logging:
    root:
      handlers: [file]
  callbacks:
    preflight:
      _target_: sstcast.cli.train.Preflight
  help:
    app_name: sstcast train
    template: |
      Run hindcasts, track them in MLflow, and rank them.

        train.py data=pdo model=gru model.hidden=32
        train.py -m data=wpshrl extractor=nino34,zone model=lr,nn_ensemble
        train.py source=simulated      (needs no download)

      Choose with group=option; -m runs every combination.

      $APP_CONFIG_GROUPS
      Change any of these with key=value:

      $CONFIG
