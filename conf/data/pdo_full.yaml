# @package _global_
# Study B with all seven series computed from grids. See docs/data.md.
defaults:
  - /declared/PdoFull@data
  - override /extractor: lags
  - override /split: holdout

data:
  name: pdo_full
  _target_: sstcast.data.pdo_full.pdo_full
