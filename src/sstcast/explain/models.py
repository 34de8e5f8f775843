"""Each dynamical model raw, each calibrated by itself, and their combination, on the same test years."""

from collections import Counter
from dataclasses import replace

import numpy as np
import xarray as xr

from sstcast.data.task import Driver
from sstcast.explain.sources import source_members
from sstcast.extractors.forecasts import at_places
from sstcast.hindcast import Hindcast, Pipeline
from sstcast.hindcast.pipeline import run_together
from sstcast.models.each import EachModel
from sstcast.verify.labelled import placed
from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import mean

COMBINATION = "all combined"
SCORES = ("cor", "msss", "rpss")


def compare_models(pipeline: Pipeline, result: Hindcast) -> xr.Dataset:
    """Of one case, by `source` and place. Sources that are no dynamical model have only their `weight`."""
    task, predictions = pipeline.task, result.predictions
    each_alone = [replace(pipeline, task=replace(task, predictors=(driver,))) for driver in task.models]
    rows: dict[str, dict[str, np.ndarray | float]] = {}
    for driver, alone in zip(task.models, run_together(each_alone), strict=True):
        has_year = np.isin(predictions.time, task.time[_samples_of(driver, pipeline)])
        rows[driver.name] = {"years": has_year.sum()}
        if has_year.any():
            same_years = alone.predictions.take(np.isin(alone.predictions.time, predictions.time[has_year]))
            rows[driver.name] |= _scores(replace(same_years, scoring=predictions.scoring))
            rows[driver.name] |= _raw_scores(driver, result, has_year)
    for source, weight in _weights(result).items():
        rows.setdefault(source, {})["weight"] = weight
    rows[COMBINATION] = {"years": len(predictions.time), **_scores(predictions)}

    places = task.target.columns if task.gridded else None
    compared = xr.Dataset(coords={"source": list(rows)})
    for name in dict.fromkeys(name for row in rows.values() for name in row):
        values = np.array(np.broadcast_arrays(*(row.get(name, np.nan) for row in rows.values())))
        compared[name] = placed(values, places, "source") if values.ndim > 1 else ("source", values)
    return compared


def _samples_of(driver: Driver, pipeline: Pipeline) -> np.ndarray:
    return np.isin(pipeline.task.last_usable - driver.gap, driver.months[driver.has_year])


def _scores(predictions: Predictions) -> dict[str, np.ndarray]:
    return {name: values for name, values in predictions.column_scores().items() if name in SCORES}


def _raw_scores(driver: Driver, result: Hindcast, has_year: np.ndarray) -> dict[str, np.ndarray]:
    """Its `msss` is that of its anomalies from the training years. Only `cor` can do without the target's units."""
    plan = result.plan
    samples = plan.samples
    rows = driver.months.searchsorted(samples.timing.last_usable - driver.gap)
    raw = np.broadcast_to(at_places(driver, plan.task.target.columns)[rows], samples.observed.shape)
    errors = raw - samples.observed

    def scores_of(forecast: np.ndarray) -> dict[str, np.ndarray]:
        return replace(result.predictions, forecast=forecast, odds={}).take(has_year).column_scores()

    found = {"raw_cor": scores_of(raw[plan.tested])["cor"]}
    if driver.units == plan.task.units:
        corrected = np.concatenate([raw[test] - mean(errors[train]) for train, test in plan.folds])
        found |= {"raw_bias": mean(errors[plan.tested]), "raw_msss": scores_of(corrected)["msss"]}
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
