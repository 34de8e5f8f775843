# @package model
seeds: 1
patience: null
epochs: 15
learning_rate: 0.003
