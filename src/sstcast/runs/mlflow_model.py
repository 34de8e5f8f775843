"""A run's last forecasters as an MLflow model. Stored models name this module, so it cannot move."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import yaml
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema

from sstcast.climate.months import from_dates
from sstcast.data.task import Case
from sstcast.errors import InputError
from sstcast.hindcast.forecaster import Forecaster
from sstcast.runs.forecasters import load_cases, load_forecasters, save_forecasters

_DATA, _EXAMPLE = "data/forecaster.npz", "input_example.json"


class TableModel:
    def __init__(self, by_case: dict[Case, Forecaster]) -> None:
        self.by_case = by_case

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """The `anomaly` for each row of predictors and, given a `time` column, the `forecast` itself."""
        names = list(next(iter(self.by_case)).labels)
        if not names:
            return _predict(self.by_case[Case()], table)
        parts = []
        for labels, rows in table.reset_index(drop=True).groupby(names):
            case = Case(**dict(zip(names, labels, strict=True)))
            if case not in self.by_case:
                known = ",".join(known.words for known in self.by_case)
                raise InputError(f"the model has no forecast{case.words}; it has those{known}")
            parts.append(_predict(self.by_case[case], rows))
        return pd.concat(parts).sort_index().set_axis(table.index)


def _predict(forecaster: Forecaster, table: pd.DataFrame) -> pd.DataFrame:
    predictors = table[forecaster.columns].to_numpy(float).reshape(len(table), forecaster.steps, -1)
    if "time" in table:
        time = from_dates(pd.to_datetime(table["time"], format="ISO8601"))
        results = {"forecast": forecaster.forecast(time, predictors), "anomaly": forecaster.anomaly(predictors, time)}
    elif np.ndim(forecaster.baseline.scale_at(np.arange(12))):
        raise InputError(
            "this target varies far less in some months than in others, so the input needs a `time` column"
        )
    else:
        results = {"anomaly": forecaster.anomaly(predictors)}
    columns = [column for name in results for column in _per_target(name, forecaster)]
    return pd.DataFrame(np.hstack(list(results.values())), table.index, columns)


def _per_target(name: str, forecaster: Forecaster) -> list[str]:
    targets = len(forecaster.target_scaling.scale)
    return [name] if targets == 1 else [f"{name}_{number}" for number in range(targets)]


def save_model(folder: Path, by_case: dict[Case, Forecaster]) -> None:
    forecasters = list(by_case.values())
    labels = next(iter(by_case)).labels
    columns = list(dict.fromkeys(name for forecaster in forecasters for name in forecaster.columns))
    inputs = [ColSpec("double", name) for name in columns]
    inputs += [ColSpec("long" if name == "lead" else "string", name) for name in labels]
    outputs = [
        ColSpec("double", column, required=name == "anomaly")
        for name in ("forecast", "anomaly")
        for column in _per_target(name, forecasters[0])
    ]
    (folder / "data").mkdir(parents=True)
    save_forecasters(folder / _DATA, forecasters, list(by_case))
    example = dict.fromkeys(columns, 0.0) | labels
    (folder / _EXAMPLE).write_text(json.dumps({"columns": list(example), "data": [list(example.values())]}))

    # The layout of `mlflow.pyfunc.save_model`, which itself spends half a second listing every installed file.
    model = Model(
        signature=ModelSignature(Schema([*inputs, ColSpec("string", "time", required=False)]), Schema([*outputs])),
        saved_input_example_info={"artifact_path": _EXAMPLE, "type": "dataframe", "pandas_orient": "split"},
        metadata={"needs": f"sstcast {version('sstcast')} or later, installed from its source and not from an index"},
    )
    mlflow.pyfunc.add_to_model(model, __name__, data=_DATA, conda_env="conda.yaml", python_env="python_env.yaml")
    model.save(folder / "MLmodel")
    # sstcast itself is on no index, so anyone could put a package of that name there.
    needs, python = [f"mlflow=={mlflow.__version__}"], platform.python_version()
    environments = {
        "conda.yaml": {
            "name": "hindcast",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": needs}],
        },
        "python_env.yaml": {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]},
    }
    for name, content in environments.items():
        (folder / name).write_text(yaml.safe_dump(content))
    (folder / "requirements.txt").write_text("\n".join(needs))


def _load_pyfunc(path: str) -> TableModel:
    return TableModel(dict(zip(load_cases(Path(path)), load_forecasters(Path(path)), strict=True)))
