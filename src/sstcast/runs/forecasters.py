"""Fitted forecasters in one .npz file: arrays and a JSON header, and never a pickle."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sstcast.climate.anomalies import Baseline, CentredMean, Climatology
from sstcast.errors import InputError
from sstcast.hindcast.forecaster import Forecaster
from sstcast.models.registry import restored
from sstcast.models.scaling import Scaling
from sstcast.runs import FORMAT_VERSION

BASELINES: dict[str, Callable[..., Baseline]] = {"Climatology": Climatology, "CentredMean": CentredMean}


def save_forecasters(path: Path, forecasters: Sequence[Forecaster], leads: Sequence[int] = ()) -> None:
    """All are of one class of model: the folds of a run. `leads` has one for each, if the run has leads."""
    model = forecasters[0].model
    header = {
        "format_version": FORMAT_VERSION,
        "model": type(model).__name__,
        "baseline": type(forecasters[0].baseline).__name__,
        "leads": list(leads),
        "folds": [
            {"names": each.names, "steps": each.steps, "settings": each.model.settings()} for each in forecasters
        ],
    }
    arrays = {"header": np.array(json.dumps(header))}
    for number, each in enumerate(forecasters):
        parts = {name: vars(getattr(each, name)) for name in ("predictor_scaling", "target_scaling", "baseline")}
        parts |= {"model": each.model.to_arrays(), "limits": {"floor": each.floor, "ceiling": each.ceiling}}
        for part, values in parts.items():
            arrays |= {f"{number}/{part}/{name}": value for name, value in values.items()}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_leads(path: Path) -> list[int]:
    with np.load(path, allow_pickle=False) as file:
        return json.loads(str(file["header"])).get("leads", [])


def load_forecasters(path: Path) -> list[Forecaster]:
    with np.load(path, allow_pickle=False) as file:
        header = json.loads(str(file["header"]))
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} has format {header['format_version']}, from a later sstcast; upgrade")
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
