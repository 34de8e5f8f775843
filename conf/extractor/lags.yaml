name: lags
_target_: sstcast.extractors.Lags
window: 24  # months
