defaults: [/declared/Eofs@_here_]
name: eoft
_target_: sstcast.extractors.Eofs
box: [-15, 15, 0, 360]  # south, north, west, east
modes: 12
space:
  modes: null  # to tune it: [5, 10, 20]
