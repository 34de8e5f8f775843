defaults: [/declared/SimulatedOcean@_here_]
name: simulated
_target_: sstcast.data.simulated.SimulatedOcean
