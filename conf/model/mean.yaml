# For data=dynamical.
defaults: [/declared/Local@_here_]
name: mean
_target_: sstcast.models.Mean
space:
  transform: [none, normal]
