"""Splits, protocols, and the one loop over folds."""

from sstcast.hindcast.from_parts import hindcast, hindcasts
from sstcast.hindcast.loop import Hindcast, Plan, plan
from sstcast.hindcast.pipeline import Pipeline
from sstcast.hindcast.protocols import Paper, Strict
from sstcast.hindcast.splits import Blocked, Forward, Holdout, LeaveOut, TwoWay

__all__ = [
    "Blocked",
    "Forward",
    "Hindcast",
    "Holdout",
    "LeaveOut",
    "Paper",
    "Pipeline",
    "Plan",
    "Strict",
    "TwoWay",
    "hindcast",
    "hindcasts",
    "plan",
]
