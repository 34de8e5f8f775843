# @package _global_
# Your own monthly series, from the other columns of its table. See docs/own-data.md.
defaults:
  - /own: files
  - override /extractor: lags
  - override /split: holdout
  - override /model: ridge

data:
  name: monthly
  _target_: sstcast.data.own.monthly
  predictors: null  # columns of the target's table; null: all the others
  leads: null  # months ahead; null: the same month, or with a field the next
