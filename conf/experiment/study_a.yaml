# @package _global_
# Study A: four ways to extract predictors, for the linear and the network model.
defaults:
  # The paper's networks have no linear start.
  - override /pairing/plain: ${model}

resume: true
probabilities: false
tracking:
  experiment: study_a
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: wpshrl
      protocol: strict,paper
      extractor: nino34,zone,eofg,eofp
      model: lr,nn_ensemble
