"""`model=auto` with dynamical models: first their forecasts at the places, then all patterns for what those leave."""

from sstcast.models.auto.combination.model import READING, Combination

__all__ = ["READING", "Combination"]
