name: lim
_target_: sstcast.models.Lim
penalty: 600.0
persistence: 0.6
memory: 3.0  # months
seasonal: 0.3
blocks: 5

space:
  penalty: {low: 30.0, high: 3000.0, log: true}
  persistence: {low: 0.3, high: 0.9}
  memory: [0.0, 3.0, 6.0]
