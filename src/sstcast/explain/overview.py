"""What a hindcast was made from, kept with the run so that its figures need neither the inputs nor a refit."""

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.climate.regions import cell_areas
from sstcast.data.task import Driver, Task
from sstcast.hindcast import Hindcast
from sstcast.hindcast.extraction import Sight
from sstcast.hindcast.preparation import Preparation
from sstcast.verify.scores import correlation, mean


def overview(task: Task, result: Hindcast) -> xr.Dataset:
    """Series over all the samples, and the last fold's patterns. It describes; no forecast depends on it.

    Of several targets it shows the mean, and of several fields the first.
    """
    plan, last = result.plan, result.plan.preparations[-1]
    time, observed, names = plan.samples.timing.time, last.samples.observed, last.names
    anomalies = observed - plan.protocol.baseline(task, time, observed).at(time)
    used = [np.isin(names, np.array(each.names)[each.predictors_read()]) for each in result.forecasters]
    dataset = xr.Dataset(
        {
            "predictors": (("time", "predictor"), latest_predictors(last)),
            "used": (("fold", "predictor"), used),
            "target": ("time", mean(observed.T)),
            "target_anomaly": ("time", np.nan_to_num(mean(anomalies.T))),
        },
        coords={"time": to_dates(time), "predictor": names, "fold": plan.first_years},
    )
    if observed.shape[1] == 1:
        members = [
            each.target_scaling.undo(each.model.predict_members(prepared.scaled(fold.test)[0]))
            * each.baseline.scale_at(time[fold.test])
            for each, prepared, fold in zip(result.forecasters, plan.preparations, plan.folds, strict=True)
        ]
        fewest = min(map(len, members))  # tuned folds may keep different numbers of seeds
        dataset["member_anomaly"] = (
            ("member", "tested"),
            np.concatenate([each[:fewest, :, 0] for each in members], axis=1),
        )
    if task.drivers[0].columns.grid is not None:
        _add_field(dataset, task.drivers[0], result)
    return dataset


def latest_predictors(prepared: Preparation) -> np.ndarray:
    """[sample, predictor]: the season's mean, or the last month read."""
    return prepared.predictors.mean(axis=1) if prepared.task.season else prepared.predictors[:, -1]


def _add_field(dataset: xr.Dataset, whole: Driver, result: Hindcast) -> None:
    """`whole` has the cells outside the extractor's box too."""
    plan, extractor = result.plan, result.plan.preparations[-1].extractor
    inputs, read = plan.samples.inputs[0], plan.task.drivers[0]
    sight, shown = Sight(plan.task, plan.protocol, whole.months, inputs, inputs), inputs[:, -(whole.season or 1) :]
    target, own = dataset.target_anomaly.values[:, None], dataset.predictors.values[:, : len(extractor.names_)]
    standard = (own - own.mean(axis=0)) / own.std(axis=0)

    def fields(block: np.ndarray) -> np.ndarray:
        return sight.anomalies(block)[shown].mean(axis=1)

    def strength(block: np.ndarray) -> np.ndarray:
        result, ocean = np.full(block.shape[1], np.nan), np.isfinite(block[np.unique(shown)]).all(axis=0)
        result[ocean] = correlation(target, fields(block[:, ocean]))
        return result

    dataset["sst_correlation"] = whole.columns.placed(np.hstack([strength(block) for block in whole.blocks()]))

    areas = cell_areas(np.asarray(read.columns.lat)) * np.isfinite(read.values)[np.unique(shown)].all(axis=0)
    shares = np.array_split(areas / (areas.sum() or 1), len(read.blocks()))
    box_mean = np.sum([np.nan_to_num(block) @ own for block, own in zip(read.blocks(), shares, strict=True)], 0)[
        :, None
    ]
    dataset["sst"], dataset["sst_anomaly"] = ("time", box_mean[shown, 0].mean(axis=1)), ("time", fields(box_mean)[:, 0])

    def by_predictor(values: np.ndarray) -> xr.DataArray:
        return read.columns.placed(values.astype(np.float32), "predictor").assign_coords(predictor=extractor.names_)

    dataset["weight"] = by_predictor(extractor.components_)
    patterns = np.hstack([standard.T @ fields(block) for block in read.blocks()]) / len(standard)
    dataset["pattern"] = by_predictor(patterns).assign_attrs(
        long_name="anomaly for one standard deviation of the predictor", units=whole.units
    )
    if hasattr(extractor, "explained_variance_ratio_"):
        dataset["explained_variance"] = xr.DataArray(
            extractor.explained_variance_ratio_, {"predictor": extractor.names_}
        )
