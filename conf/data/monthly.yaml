# @package _global_
# Your own monthly series, from the other columns of its table. See docs/own-data.md.
defaults:
  - /declared/Monthly@data
  - override /extractor: lags
  - override /split: holdout
  - override /model: auto

first_tested: null  # the split chooses by the length of the record

data:
  name: monthly
  _target_: sstcast.data.own.monthly
  field:
    box: ${oc.select:extractor.box,null}
