name: zone
_target_: sstcast.extractors.Zones
box: [-50, 50, 0, 360]  # south, north, west, east
zones: 20
threshold: 0.6
contiguous: false
window: null  # months, for a monthly task; null is one
space:
  zones: null
  threshold: null  # to tune it: {low: 0.4, high: 0.8}
