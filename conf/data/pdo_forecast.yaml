# @package _global_
# The unsmoothed PDO index, months ahead, from its own past and the SST field.
defaults:
  - /declared/PdoForecast@data
  - override /extractor: ${sstcast.extractor:${model},eof_pacific}
  - override /split: holdout
  - override /model: auto

first_tested: 1982

data:
  name: pdo_forecast
  _target_: sstcast.data.datasets.pdo_forecast
  box: ${oc.select:extractor.box,null}
