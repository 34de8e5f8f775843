# What the commands that read stored runs share.
defaults:
  - command
  - _self_

run: latest  # or all, a run's id, its name, or a [list] of those
multirun: false  # true: with the other runs of the same command
tracking:
  experiment: null  # look in this MLflow experiment only
data: {}  # for files that have moved or been replaced: +data.target.path=...
device: auto
threads: null
