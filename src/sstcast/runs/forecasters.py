"""Fitted forecasters in one .npz file: arrays and a JSON header, and never a pickle."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sstcast.climate.anomalies import Baseline, CentredMean, Climatology
from sstcast.data.task import Case
from sstcast.errors import InputError
from sstcast.hindcast.forecaster import Forecaster
from sstcast.models.registry import restored
from sstcast.models.scaling import Scaling
from sstcast.settings.base import plain
from sstcast.upgrade import FORMAT_VERSION, upgraded_fold_header

BASELINES: dict[str, Callable[..., Baseline]] = {"Climatology": Climatology, "CentredMean": CentredMean}


def save_forecasters(path: Path, forecasters: Sequence[Forecaster], cases: Sequence[Case] | None = None) -> None:
    """All are of one class of model: the folds of a run. `cases` has one for each, if the run has several."""
    model = forecasters[0].model
    header = {
        "format_version": FORMAT_VERSION,
        "model": type(model).__name__,
        "baseline": type(forecasters[0].baseline).__name__,
        "cases": [case.labels for case in cases or [Case()] * len(forecasters)],
        "folds": [
            {"names": fold.names, "steps": fold.steps, "settings": plain(fold.model.settings())} for fold in forecasters
        ],
    }
    arrays = {"header": np.array(json.dumps(header))}
    for number, fold in enumerate(forecasters):
        parts = {name: vars(getattr(fold, name)) for name in ("predictor_scaling", "target_scaling", "baseline")}
        parts["model"] = fold.model.to_arrays()
        parts["limits"] = {"floor": fold.floor, "ceiling": fold.ceiling, "is_mean": fold.is_mean}
        for part, values in parts.items():
            arrays |= {f"{number}/{part}/{name}": value for name, value in values.items()}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_cases(path: Path) -> list[Case]:
    """One for each forecaster."""
    with np.load(path, allow_pickle=False) as file:
        header = upgraded_fold_header(json.loads(str(file["header"])))
    return [Case(**labels) for labels in header["cases"]]


def load_forecasters(path: Path) -> list[Forecaster]:
    with np.load(path, allow_pickle=False) as file:
        header = json.loads(str(file["header"]))
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} has format {header['format_version']}, from a later sstcast; upgrade")
        header = upgraded_fold_header(header)
        parts: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for key in file:
            part, _, name = key.rpartition("/")
            parts[part][name] = file[key]
    return [
        Forecaster(
            names=fold["names"],
            steps=fold["steps"],
            predictor_scaling=Scaling(**parts[f"{number}/predictor_scaling"]),
            model=restored(header | fold, parts[f"{number}/model"]),
            target_scaling=Scaling(**parts[f"{number}/target_scaling"]),
            baseline=BASELINES[header["baseline"]](**parts[f"{number}/baseline"]),
            **parts[f"{number}/limits"],
        )
        for number, fold in enumerate(header["folds"])
    ]
