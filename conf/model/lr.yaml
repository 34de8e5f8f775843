defaults: [/declared/Stepwise@_here_]
name: lr
_target_: sstcast.models.Stepwise
space:
  p_enter: {low: 0.001, high: 0.1, log: true}
