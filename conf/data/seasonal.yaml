# @package _global_
# Your own season of an index, of stations or of a grid, from an earlier season's SST. See docs/own-data.md.
defaults:
  - /own: files
  - override /extractor: eofp
  - override /split: forward
  - override /model: ridge

data:
  name: seasonal
  _target_: sstcast.data.own.seasonal
  target:
    total: false  # true: the season's sum, not its mean
