# @package _global_
# The unsmoothed PDO index, months ahead, from its own past and the SST field.
defaults:
  - override /extractor: eof_pacific
  - override /split: holdout
  - override /model: lim

first_tested: 1982

data:
  name: pdo_forecast
  _target_: sstcast.data.datasets.pdo_forecast
  years: [1871, 2010]
  leads: [1, 3, 6, 9, 12]
  box: ${oc.select:extractor.box,null}
