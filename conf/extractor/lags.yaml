defaults: [/declared/Lags@_here_]
name: lags
_target_: sstcast.extractors.Lags
space:
  window: null  # to tune it: [6, 12, 24]
