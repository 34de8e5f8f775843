# @package _global_
# Study A: June's ridge line of the Western Pacific subtropical high, from the winter's SST.
defaults:
  - /declared/Wpshrl@data
  - override /extractor: ${sstcast.extractor:${model},eofp}
  - override /split: two_way
  - override /model: auto

data:
  name: wpshrl
  _target_: sstcast.data.datasets.wpshrl
