"""What a hindcast was made from, kept with the run so that its figures need neither the inputs nor a refit."""

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.climate.regions import cell_areas
from sstcast.data.task import Driver, Task
from sstcast.hindcast import Hindcast
from sstcast.hindcast.extraction import view_of_all_years
from sstcast.verify.scores import correlation, mean


def overview(task: Task, result: Hindcast) -> xr.Dataset:
    """Series over all the samples, and the last fold's patterns. It describes; no forecast depends on it.

    Of several targets it shows the mean, and of several fields the first.
    """
    plan = result.plan
    last = result.plan.preparations[-1]
    time = plan.samples.timing.time
    observed = last.samples.observed
    names = np.array(last.names)[last.is_shown]
    anomalies = observed - plan.protocol.target.detrending(task).fit(time, observed).at(time)
    used = [np.isin(names, np.array(fitted.names)[fitted.predictors_read()]) for fitted in result.forecasters]
    dataset = xr.Dataset(
        {
            "predictors": (("time", "predictor"), last.latest_predictors[:, last.is_shown]),
            "used": (("fold", "predictor"), used),
            "target": ("time", mean(observed.T)),
            "target_anomaly": ("time", np.nan_to_num(mean(anomalies.T))),
        },
        coords={"time": to_dates(time), "predictor": names, "fold": plan.first_years},
    )
    if observed.shape[1] == 1:
        dataset["member_anomaly"] = ("member", "tested"), _member_anomalies(result)
    if task.field:
        _add_field(dataset, task.field, result)
    return dataset


def _member_anomalies(result: Hindcast) -> np.ndarray:
    """[member, tested sample], of a lone target."""
    plan = result.plan
    time = plan.samples.timing.time
    members = []
    for forecaster, prepared, fold in zip(result.forecasters, plan.preparations, plan.folds, strict=True):
        scaled = forecaster.model.predict_members(prepared.scaled(fold.test)[0])
        members.append(forecaster.target_scaling.undo(scaled) * forecaster.baseline.scale_at(time[fold.test]))
    fewest = min(map(len, members))  # tuned folds may keep different numbers of seeds
    return np.concatenate([of_fold[:fewest, :, 0] for of_fold in members], axis=1)


def _add_field(dataset: xr.Dataset, whole: Driver, result: Hindcast) -> None:
    """`whole` has the cells outside the extractor's box too."""
    plan = result.plan
    extractor = result.plan.preparations[-1].extractor
    names = [feature.name for feature in plan.preparations[-1].features_by_driver[0]]
    inputs = plan.samples.inputs[0]
    read, whole = (field.without_scattered_gaps(np.unique(inputs)) for field in (plan.task.predictors[0], whole))
    view = view_of_all_years(plan.task, whole, inputs, plan.protocol)
    shown = inputs[:, -(whole.season_length or 1) :]  # the season, or the last month read
    target = dataset.target_anomaly.values[:, None]
    series = dataset.predictors.values[:, : len(names)]
    standard = (series - series.mean(axis=0)) / series.std(axis=0)

    def fields(block: np.ndarray) -> np.ndarray:
        return view.anomalies(block)[shown].mean(axis=1)

    def correlations(block: np.ndarray) -> np.ndarray:
        by_cell = np.full(block.shape[1], np.nan)
        ocean = np.isfinite(block[np.unique(shown)]).all(axis=0)
        by_cell[ocean] = correlation(target, fields(block[:, ocean]))
        return by_cell

    dataset["sst_correlation"] = whole.columns.placed(np.hstack([correlations(block) for block in whole.blocks()]))

    areas = cell_areas(np.asarray(read.columns.lat)) * np.isfinite(read.values)[np.unique(shown)].all(axis=0)
    shares = np.array_split(areas / (areas.sum() or 1), len(read.blocks()))
    box_mean = sum(np.nan_to_num(block) @ share[:, None] for block, share in zip(read.blocks(), shares, strict=True))
    dataset["sst"] = "time", np.asarray(box_mean)[shown, 0].mean(axis=1)
    dataset["sst_anomaly"] = "time", fields(np.asarray(box_mean))[:, 0]

    def by_predictor(values: np.ndarray) -> xr.DataArray:
        return read.columns.placed(values.astype(np.float32), "predictor").assign_coords(predictor=names)

    dataset["weight"] = by_predictor(extractor.components_)
    patterns = np.hstack([standard.T @ fields(block) for block in read.blocks()]) / len(standard)
    dataset["pattern"] = by_predictor(patterns).assign_attrs(
        long_name="anomaly for one standard deviation of the predictor", units=whole.units
    )
    if hasattr(extractor, "explained_variance_ratio_"):
        dataset["explained_variance"] = xr.DataArray(extractor.explained_variance_ratio_, {"predictor": names})
