"""Fitted models as names, JSON and arrays, and back."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from sstcast.models.base import Model

# The only classes that a stored run can name. A new model is listed here; its module is imported on demand.
MODEL_MODULES = {
    "Amended": "sstcast.models.amended",
    "Auto": "sstcast.models",
    "Blend": "sstcast.models",
    "Cca": "sstcast.models",
    "Combination": "sstcast.models.auto.combination",
    "EachModel": "sstcast.models.each",
    "Estimator": "sstcast.models",
    "FineTunable": "sstcast.models.nets.fine_tuning",
    "Lim": "sstcast.models",
    "LinearTeacher": "sstcast.models.pretrained",
    "Local": "sstcast.models",
    "Mean": "sstcast.models",
    "MultipleRegression": "sstcast.models",
    "Net": "sstcast.models.nets",
    "NetTeacher": "sstcast.models.pretrained",
    "Pcr": "sstcast.models",
    "Pretrained": "sstcast.models.pretrained",
    "Ridge": "sstcast.models",
    "Stepwise": "sstcast.models",
    "SupportVectors": "sstcast.models.support_vectors",
}


def described(model: Model) -> dict[str, Any]:
    return {"model": type(model).__name__, "settings": model.settings()}


def restored(description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    name = description["model"]
    model: type[Model] = getattr(import_module(MODEL_MODULES[name]), name)
    return model(**description["settings"]).with_arrays(arrays)
