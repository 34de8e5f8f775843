defaults: [/declared/Eofs@_here_]
name: eof_pacific
_target_: sstcast.extractors.Eofs
box: [-30, 60, 110, 290]  # south, north, west, east
modes: 30
window: 12  # months, for a monthly task
space:
  modes: null  # to tune it: [10, 20, 30]
  window: null
