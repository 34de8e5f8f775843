# @package _global_
# Study B: six models of the PDO index.
defaults:
  # The paper's networks have no linear start.
  - override /pairing/plain: ${model}

resume: true
probabilities: false
tracking:
  experiment: study_b
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: pdo
      protocol: strict,paper
      model: ann,svr,xgboost,cnn,lstm,gru
