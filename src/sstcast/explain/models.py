"""Each dynamical model raw, each calibrated by itself, and their combination, on the same test years."""

from collections import Counter
from dataclasses import replace

import numpy as np
import xarray as xr

from sstcast.data.task import Driver
from sstcast.explain.sources import source_members
from sstcast.extractors.forecasts import at_places
from sstcast.hindcast import Hindcast, Pipeline
from sstcast.hindcast.dynamical import sign_of_rain
from sstcast.hindcast.pipeline import run_together
from sstcast.models.cca import OnModes
from sstcast.models.each import EachModel
from sstcast.models.forecasts import model_columns
from sstcast.verify.labelled import placed
from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import correlation, mean

COMBINATION = "all combined"


def compare_models(pipeline: Pipeline, result: Hindcast) -> xr.Dataset:
    """Of one case, by `source` and place. Sources that are no dynamical model have only their `weight`."""
    task, predictions = pipeline.task, result.predictions
    rows: dict[str, dict[str, np.ndarray | float]] = {}
    for driver in task.models:
        last_read = result.plan.samples.timing.last_usable - driver.gap
        has_year = np.isin(last_read[result.plan.tested], driver.months[driver.has_year])
        rows[driver.name] = {"years": has_year.sum()}
        if has_year.any() and any(driver.name in model_columns(training.features) for training in result.plan.sets):
            rows[driver.name] |= _scores(predictions, _calibrated_alone(pipeline, driver, result), has_year)
        if has_year.any():
            rows[driver.name] |= _raw_scores(driver, driver.months.searchsorted(last_read), result, has_year)
    for source, weight in _weights(result).items():
        rows.setdefault(source, {})["weight"] = weight
    every_year = np.ones(len(predictions.time), bool)
    rows[COMBINATION] = {"years": every_year.sum(), **_scores(predictions, predictions.forecast, every_year)}

    places = task.target.columns if task.gridded else None
    compared = xr.Dataset(coords={"source": list(rows)})
    for name in dict.fromkeys(name for row in rows.values() for name in row):
        values = np.array(np.broadcast_arrays(*(row.get(name, np.nan) for row in rows.values())))
        compared[name] = placed(values, places, "source") if values.ndim > 1 else ("source", values)
    return compared


def _calibrated_alone(pipeline: Pipeline, driver: Driver, result: Hindcast) -> np.ndarray:
    """With nothing observed, on the result's own samples."""
    task, rows = pipeline.task, result.plan.samples.rows
    target = replace(task.target.take_rows(rows), read_months=None)
    task = replace(task, predictors=(driver,), target=target, last_usable=task.last_usable[rows])
    model = pipeline.model
    if isinstance(model, OnModes) and model.modes:
        model = model.for_member(driver.name).with_settings({"modes": None})
    baseline = "flat" if pipeline.baseline == "auto" else pipeline.baseline  # or `auto` would weigh the trend too
    alone = replace(pipeline, task=task, model=model, baseline=baseline, probabilities=False)
    return run_together([alone], persistence=False, needed="forecasts")[0].predictions.forecast


def _scores(predictions: Predictions, forecast: np.ndarray, years: np.ndarray) -> dict[str, np.ndarray]:
    """Of another forecast, against the same reference."""
    scored = replace(predictions, forecast=forecast, odds={}).take(years)
    cor = np.where(scored.scored.any(axis=0), correlation(*scored.correlated), np.nan)
    return {"cor": cor, "msss": scored.column_msss()}


def _raw_scores(driver: Driver, rows: np.ndarray, result: Hindcast, has_year: np.ndarray) -> dict[str, np.ndarray]:
    """`rows` are the driver's, for each sample. Only `cor` can do without the target's units."""
    plan = result.plan
    raw = np.broadcast_to(at_places(driver, plan.task.target.columns)[rows], plan.samples.observed.shape)
    found = {"raw_cor": _scores(result.predictions, sign_of_rain(plan.task) * raw[plan.tested], has_year)["cor"]}
    if driver.units == plan.task.units:
        errors = raw - plan.samples.observed
        corrected = np.concatenate([raw[test] - mean(errors[train]) for train, test in plan.folds])
        found["raw_bias"] = mean(errors[plan.tested])
        found["raw_msss"] = _scores(result.predictions, corrected, has_year)["msss"]
    return found


def _weights(result: Hindcast) -> dict[str, float]:
    """They add up to 1: each source's share of the test years' forecast anomalies, or of an equal-weight mean."""
    plan = result.plan
    shares: Counter[str] = Counter({driver.name: 0 for driver in plan.task.models})
    for fold, prepared, forecaster in zip(plan.folds, plan.preparations, result.forecasters, strict=True):
        x, model = prepared.predictor_scaling.apply(prepared.windows[fold.test]), forecaster.model
        if isinstance(model, EachModel):
            shares.update(dict(zip(model.members, model.weights(x).sum(axis=0), strict=True)))
            continue
        members = source_members(prepared.features)
        usual = x.copy()
        usual[..., np.concatenate(list(members.values()))] = 0
        of_none = model.predict(usual)
        whole = model.predict(x) - of_none
        for name, own in members.items():
            with_it = usual.copy()
            with_it[..., own] = x[..., own]
            shares.update({name: np.vdot(model.predict(with_it) - of_none, whole)})
    total = sum(max(share, 0) for share in shares.values()) or np.inf
    return {name: max(share, 0) / total for name, share in shares.items()}
