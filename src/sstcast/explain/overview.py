"""What a hindcast was made from, kept with the run so that its figures need neither the inputs nor a refit."""

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.climate.regions import cell_areas
from sstcast.data.task import Task
from sstcast.hindcast import Hindcast
from sstcast.verify.scores import correlation


def overview(task: Task, result: Hindcast) -> xr.Dataset:
    """Series over all the samples, and the last fold's patterns. It describes; no forecast depends on it."""
    plan, protocol, last = result.plan, result.plan.protocol, result.plan.preparations[-1]
    time, observed = plan.samples.timing.time, plan.samples.observed
    predictors = last.predictors.mean(axis=1) if task.season else last.predictors[:, -1]
    names = last.extractor.names_
    dataset = xr.Dataset(
        {
            "predictors": (("time", "predictor"), predictors),
            "used": (
                ("fold", "predictor"),
                [np.isin(names, np.array(each.names)[each.predictors_read()]) for each in result.forecasters],
            ),
        },
        coords={
            "time": to_dates(time),
            "predictor": names,
            "fold": plan.first_years,
        },
    )
    if task.target.columns.grid is not None:
        return dataset
    target_anomaly = observed - protocol.baseline(task, time, observed).at(time)
    dataset["target"], dataset["target_anomaly"] = ("time", observed[:, 0]), ("time", target_anomaly[:, 0])
    members = [
        each.target_scaling.undo(each.model.predict_members(prepared.scaled(plan.samples, fold.test)[0]))[..., 0]
        for each, prepared, fold in zip(result.forecasters, plan.preparations, plan.folds, strict=True)
    ]
    fewest = min(map(len, members))  # tuned folds may keep different numbers of seeds
    dataset["member_anomaly"] = ("member", "tested"), np.concatenate([own[:fewest] for own in members], axis=1)
    if task.predictors.columns.grid is None:
        return dataset

    record, inputs = task.predictors, plan.samples.inputs
    raw = record.values[inputs].mean(axis=1)
    seen = np.unique(inputs)
    baseline = protocol.baseline(task, record.months[seen], record.values[seen])
    field = (record.values - baseline.at(record.months))[inputs].mean(axis=1)
    ocean, read = np.isfinite(field).all(axis=0), last.extractor.reads(task)
    in_box = read[ocean[read]]
    areas = cell_areas(np.asarray(record.columns.lat)[in_box])
    dataset["sst"], dataset["sst_anomaly"] = (("time", each[:, in_box] @ areas / areas.sum()) for each in (raw, field))
    dataset["sst_correlation"] = record.columns.on_grid(np.where(ocean, correlation(target_anomaly, field), np.nan))
    standard = (predictors - predictors.mean(axis=0)) / predictors.std(axis=0)
    cells = plan.task.predictors.columns
    dataset["weight"] = cells.on_grid(last.extractor.components_, "predictor")
    dataset["pattern"] = cells.on_grid(standard.T @ field[:, read] / len(time), "predictor").assign_attrs(
        long_name="SST anomaly for one standard deviation of the predictor", units="degC"
    )
    if hasattr(last.extractor, "explained_variance_ratio_"):
        dataset["explained_variance"] = "predictor", last.extractor.explained_variance_ratio_
    return dataset
