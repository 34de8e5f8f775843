# For data=dynamical.
defaults: [/declared/Local@_here_]
name: local
_target_: sstcast.models.Local
space:
  transform: [none, normal]
