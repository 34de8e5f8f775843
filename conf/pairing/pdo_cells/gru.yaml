# @package model
linear_start: false
seeds: 1
patience: null
epochs: 15
learning_rate: 0.003
weight_decay: 0.03
options:
  memory: 3
