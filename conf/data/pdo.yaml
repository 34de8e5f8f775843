# @package _global_
# Study B: the smoothed PDO index, reconstructed from Niño3.4, NPI, AO and AMO.
defaults:
  - /declared/Pdo@data
  - override /extractor: lags
  - override /split: holdout

data:
  name: pdo
  _target_: sstcast.data.datasets.pdo
