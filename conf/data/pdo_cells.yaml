# @package _global_
# Study B: the SST of each North Pacific cell, from the same drivers.
defaults:
  - /declared/PdoCells@data
  - override /extractor: lags
  - override /split: holdout

probabilities: false  # they would triple the time of a map that forecasts nothing

data:
  name: pdo_cells
  _target_: sstcast.data.datasets.pdo_cells
