name: eofp
_target_: sstcast.extractors.Eofs
box: [-50, 30, 40, 290]  # south, north, west, east
modes: 20
window: null  # months, for a monthly task; null is one
space:
  modes: null  # to tune it: [5, 10, 20]
