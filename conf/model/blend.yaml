# Add any other model with +model@model.members.NAME=NAME, and drop one with ~model.members.NAME.
defaults:
  - ridge@members.ridge
  - lim@members.lim
  - _self_

name: blend
_target_: sstcast.models.Blend
blocks: 5
pull: 0.5  # towards equal weights

space:
  pull: {low: 0.01, high: 10.0, log: true}
