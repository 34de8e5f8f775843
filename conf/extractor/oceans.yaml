defaults: [/declared/Oceans@_here_]
name: oceans
_target_: sstcast.extractors.Oceans
space:
  modes: null  # to tune it: [2, 4, 8]
