"""Regressors that fit all the folds of a hindcast in one call. Networks are in `sstcast.models.nets`."""

from sstcast.models.auto import Auto
from sstcast.models.base import Model, TrainingSet
from sstcast.models.blend import Blend
from sstcast.models.cca import Cca, Pcr
from sstcast.models.estimator import Estimator
from sstcast.models.lim import Lim
from sstcast.models.local import Local, Mean
from sstcast.models.ridge import MultipleRegression, Ridge
from sstcast.models.stepwise import Stepwise

__all__ = [
    "Auto",
    "Blend",
    "Cca",
    "Estimator",
    "Lim",
    "Local",
    "Mean",
    "Model",
    "MultipleRegression",
    "Pcr",
    "Ridge",
    "Stepwise",
    "TrainingSet",
]
