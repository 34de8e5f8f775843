defaults: [/declared/mlp@_here_]
name: ann
_target_: sstcast.models.nets.Net
architecture: mlp
space:
  hidden: [8, 16, 32]
  learning_rate: {low: 0.001, high: 0.03, log: true}
  weight_decay: {low: 0.01, high: 1.0, log: true}
