defaults: [/declared/mlp@_here_]
name: nn_ensemble
_target_: sstcast.models.nets.Net
linear_start: false
hidden: 4
screen: 6
seeds: 200
keep: 10
blocks: 5
epochs: 300
batch_size: null
patience: null
init_scale: 0.3
space:
  screen: [4, 6, 8]
  hidden: [2, 4]
  weight_decay: {low: 0.03, high: 1.0, log: true}
