name: lstm
_target_: sstcast.models.nets.Net
architecture: lstm
hidden: 32
options:
  memory: 0
screen: null
seeds: 10
keep: null
blocks: 10
epochs: 100
batch_size: 128
patience: 15
learning_rate: 0.01
weight_decay: 0.1
init_scale: 1.0
space:
  hidden: [8, 16, 32]
  learning_rate: {low: 0.001, high: 0.03, log: true}
  weight_decay: {low: 0.01, high: 1.0, log: true}
