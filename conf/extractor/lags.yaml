name: lags
_target_: sstcast.extractors.Lags
window: 24  # months
space:
  window: null  # to tune it: [6, 12, 24]
