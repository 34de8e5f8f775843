name: mlr
_target_: sstcast.models.MultipleRegression
