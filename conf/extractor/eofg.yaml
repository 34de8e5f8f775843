defaults: [/declared/Eofs@_here_]
name: eofg
_target_: sstcast.extractors.Eofs
space:
  modes: null  # to tune it: [5, 10, 20]
