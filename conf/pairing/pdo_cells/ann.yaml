# @package model
linear_start: false
seeds: 1
patience: null
epochs: 30
learning_rate: 0.003
