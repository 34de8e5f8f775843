name: zone
_target_: sstcast.extractors.Zones
box: [-50, 50, 0, 360]  # south, north, west, east
zones: 20
threshold: 0.6
contiguous: false
