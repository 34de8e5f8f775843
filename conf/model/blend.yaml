# Add any other model with +model@model.members.NAME=NAME, and drop one with ~model.members.NAME.
defaults:
  - /declared/Blend@_here_
  - ridge@members.ridge
  - lim@members.lim
  - _self_

name: blend
_target_: sstcast.models.Blend
space:
  pull: {low: 0.01, high: 10.0, log: true}
