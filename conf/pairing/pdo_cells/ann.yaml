# @package model
seeds: 1
patience: null
epochs: 30
learning_rate: 0.003
