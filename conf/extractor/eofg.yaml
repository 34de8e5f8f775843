name: eofg
_target_: sstcast.extractors.Eofs
box: [-50, 50, 0, 360]  # south, north, west, east
modes: 20
window: null  # months, for a monthly task; null is one
space:
  modes: null  # to tune it: [5, 10, 20]
