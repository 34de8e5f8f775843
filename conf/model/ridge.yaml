name: ridge
_target_: sstcast.models.Ridge
alpha: null  # null: chosen for each target on inner folds
blocks: 5
mode_decay: 0.5
lag_decay: 1.0
own_weight: 3.0
seasonal: 0.5

space:
  mode_decay: {low: 0.0, high: 1.5}
  lag_decay: {low: 0.0, high: 1.5}
