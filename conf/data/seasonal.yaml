# @package _global_
# Your own season of an index, of stations or of a grid, from an earlier season's SST. See docs/own-data.md.
defaults:
  - /declared/Seasonal@data
  - override /extractor: ${sstcast.extractor:${model},eofp}
  - override /split: forward
  - override /model: auto

first_tested: null  # the split chooses by the length of the record

data:
  name: seasonal
  _target_: sstcast.data.own.seasonal
  field:
    box: ${oc.select:extractor.box,null}
