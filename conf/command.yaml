# What all commands share.
hydra:
  run:
    # With the microseconds, commands that start together do not share a folder.
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  job_logging:
    root:
      level: WARNING
      handlers: [file]
