defaults: [/declared/Zones@_here_]
name: zone
_target_: sstcast.extractors.Zones
space:
  zones: null
  threshold: null  # to tune it: {low: 0.4, high: 0.8}
