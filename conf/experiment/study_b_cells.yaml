# @package _global_
# Study B: the six models for each cell of the North Pacific.
defaults:
  # The paper's networks have no linear start.
  - override /pairing/plain: ${model}

resume: true
probabilities: false
tracking:
  experiment: study_b_cells
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: pdo_cells
      protocol: strict,paper
      model: ann,svr,xgboost,cnn,lstm,gru
