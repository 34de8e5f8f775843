defaults: [/declared/Auto@_here_]
name: auto
_target_: sstcast.models.Auto
space:
  strength: {low: 0.25, high: 4.0, log: true}
  sharing: null  # to tune it, for stations or a grid: [0.0, 2.0, 4.0, 8.0]
