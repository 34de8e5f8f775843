name: cnn
_target_: sstcast.models.nets.Net
architecture: cnn
hidden: 16  # filters
options:
  kernel: 3
  pool: 2
screen: null
seeds: 5
keep: null
blocks: 5
epochs: 100
batch_size: 128
patience: 15
learning_rate: 0.01
weight_decay: 0.3
init_scale: 1.0
space:
  hidden: [8, 16, 32]
  learning_rate: {low: 0.001, high: 0.03, log: true}
  weight_decay: {low: 0.01, high: 1.0, log: true}
