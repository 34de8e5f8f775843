"""A forecaster as an MLflow model. Stored models name this module, so it cannot move."""

import tempfile
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from sstcast.climate.months import from_dates
from sstcast.hindcast.forecaster import Forecaster
from sstcast.runs.forecasters import load_forecasters, save_forecasters


class TableModel:
    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """The `anomaly` for each row of predictors and, given a `time` column, the `forecast` itself."""
        forecaster = self.forecaster
        predictors = table[forecaster.columns].to_numpy(float).reshape(len(table), forecaster.steps, -1)
        results = {"anomaly": forecaster.anomaly(predictors)}
        if "time" in table:
            time = from_dates(pd.to_datetime(table["time"], format="ISO8601"))
            results = {"forecast": forecaster.forecast(time, predictors)} | results
        columns = [column for name in results for column in _per_target(name, forecaster)]
        return pd.DataFrame(np.hstack(list(results.values())), table.index, columns)


def _per_target(name: str, forecaster: Forecaster) -> list[str]:
    targets = len(forecaster.target_scaling.scale)
    return [name] if targets == 1 else [f"{name}_{number}" for number in range(targets)]


def save_model(folder: Path, forecaster: Forecaster) -> None:
    inputs = [ColSpec("double", name) for name in forecaster.columns] + [ColSpec("string", "time", required=False)]
    outputs = [
        ColSpec("double", column, required=name == "anomaly")
        for name in ("forecast", "anomaly")
        for column in _per_target(name, forecaster)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "forecaster.npz")
        save_forecasters(data, [forecaster])
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            data_path=str(data),
            signature=ModelSignature(Schema([*inputs]), Schema([*outputs])),
            input_example=pd.DataFrame(0.0, index=[0], columns=forecaster.columns),
            pip_requirements=[f"sstcast>={version('sstcast')}"],  # inferring them takes seconds
        )


def _load_pyfunc(path: str) -> TableModel:
    return TableModel(load_forecasters(Path(path))[0])
