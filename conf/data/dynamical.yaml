# @package _global_
# Your own season, from dynamical models' hindcasts and the observed SST. See docs/hindcast-files.md.
defaults:
  - /declared/Dynamical@data
  - override /extractor: ${sstcast.extractor:${model},lags,eoft}
  - override /split: forward
  - override /model: auto

first_tested: null  # the split chooses by the length of the record

data:
  name: dynamical
  _target_: sstcast.data.own.dynamical
  field:
    box: ${oc.select:extractor.box,null}
