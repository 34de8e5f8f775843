"""Learning from simulations before the observations: a teacher for each fold. See docs/pretraining.md."""

from sstcast.hindcast.pretraining.pretraining import Pretraining

__all__ = ["Pretraining"]
