"""Long runs of climate models, to learn from before the observations. docs/pretraining.md has the layouts."""

from sstcast.data.simulations.opening import open_simulations, simulation_files
from sstcast.data.simulations.runs import Simulations

__all__ = ["Simulations", "open_simulations", "simulation_files"]
