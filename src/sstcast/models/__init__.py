"""Regressors that fit all the folds of a hindcast in one call. Networks are in `sstcast.models.nets`."""

from sstcast.models.base import Model, TrainingSet
from sstcast.models.estimator import Estimator
from sstcast.models.stepwise import Stepwise

__all__ = ["Estimator", "Model", "Stepwise", "TrainingSet"]
