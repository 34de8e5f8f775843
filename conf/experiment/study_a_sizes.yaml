# @package _global_
# Study A: ten sizes of network, as inputs-hidden units.
defaults:
  # The paper's networks have no linear start.
  - override /pairing/plain: ${model}

resume: true
probabilities: false
tracking:
  experiment: study_a_sizes
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: wpshrl
      protocol: strict,paper
      extractor: zone,eofg,eofp
      model: nn_ensemble
      size: 4-2,4-3,6-2,6-4,8-4,8-6,10-4,10-6,12-4,12-6
      shap: false
