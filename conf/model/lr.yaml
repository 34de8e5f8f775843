name: lr
_target_: sstcast.models.Stepwise
p_enter: 0.05
p_leave: 0.10
