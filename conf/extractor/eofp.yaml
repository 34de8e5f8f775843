defaults: [/declared/Eofs@_here_]
name: eofp
_target_: sstcast.extractors.Eofs
box: [-50, 30, 40, 290]  # south, north, west, east
space:
  modes: null  # to tune it: [5, 10, 20]
