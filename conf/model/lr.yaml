name: lr
_target_: sstcast.models.Stepwise
p_enter: 0.05
p_leave: 0.10
space:
  p_enter: {low: 0.001, high: 0.1, log: true}
