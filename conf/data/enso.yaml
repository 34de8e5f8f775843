# @package _global_
# Niño3.4, or another SST index, months ahead, from its own past and the SST field. See docs/enso.md.
defaults:
  - /declared/Enso@data
  - override /extractor: ${sstcast.extractor:${model},eoft}
  - override /split: holdout
  - override /model: auto

first_tested: 1982

data:
  name: enso
  _target_: sstcast.data.enso.enso
  tested_from: ${oc.select:split.first,null}
  field:
    box: ${oc.select:extractor.box,null}
