defaults: [/declared/Lim@_here_]
name: lim
_target_: sstcast.models.Lim
space:
  penalty: {low: 30.0, high: 3000.0, log: true}
  persistence: {low: 0.3, high: 0.9}
  memory: [0.0, 3.0, 6.0]
