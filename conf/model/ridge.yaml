defaults: [/declared/Ridge@_here_]
name: ridge
_target_: sstcast.models.Ridge
space:
  mode_decay: {low: 0.0, high: 1.5}
  lag_decay: {low: 0.0, high: 1.5}
