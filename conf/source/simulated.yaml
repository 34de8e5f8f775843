name: simulated
_target_: sstcast.data.simulated.SimulatedOcean
seed: 0  # another seed is another ocean
