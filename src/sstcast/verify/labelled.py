"""Predictions and scores as xarray Datasets, and back. Files, pages and users all read these."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import months_of, to_dates
from sstcast.data.record import Columns
from sstcast.data.task import Case
from sstcast.verify.cases import ByCase
from sstcast.verify.distribution import CATEGORIES, INTERVAL, with_the_same_bounds
from sstcast.verify.predictions import Predictions, Scoring, kept_precision

Places = Columns | None  # None for a lone series

_IN_THE_TARGETS_UNITS = ("rmse", "mae", "crps")  # of the scores
_WITHOUT_UNITS = (*CATEGORIES, "at_floor", "at_ceiling", "whole_days", "hindcast_msss", "skilful", "probability")
_LONG_NAMES = {
    "observed": "observed value",
    "forecast": "forecast value",
    "baseline": "climatology and trend that the model forecasts departures from",
    "climatology": "mean of the training years",
    "trend": "least-squares trend of the training years",
    "p_below": "chance of the lowest tercile",
    "p_normal": "chance of the middle tercile",
    "p_above": "chance of the highest tercile",
    "lower": f"lower end of the {INTERVAL:.0%} interval",
    "upper": f"upper end of the {INTERVAL:.0%} interval",
    "distribution_mean": "mean of the calibrated distribution",
    "distribution_spread": "standard deviation of the calibrated distribution",
    "floor": "lower bound of the distribution",
    "ceiling": "upper bound of the distribution",
    "whole_days": "1: the distribution is of whole days, and at_floor and at_ceiling are its chances of the bounds",
    "msss": "mean squared error skill score",
    "cor": "Pearson's correlation",
    "spearman": "Spearman's rank correlation",
    "roc_below": "area under the ROC curve of the lowest tercile",
    "roc_above": "area under the ROC curve of the highest tercile",
    "rmse": "root mean squared error",
    "rpss": "ranked probability skill score",
}


def placed(values: np.ndarray, places: Places, *dims: str) -> xr.DataArray:
    """[*dims, place] values on their stations or their grid."""
    if places is None:
        return xr.DataArray(values[..., 0], dims=dims)
    return places.placed(values, *dims)


def series_dataset(time: np.ndarray, arrays: Mapping[str, np.ndarray], places: Places, units: str) -> xr.Dataset:
    """From [sample, place] arrays."""
    variables = {}
    for name, values in arrays.items():
        attrs = _attrs(name, "1" if name.endswith(_WITHOUT_UNITS) else units)
        variables[name] = placed(values, places, "time").assign_attrs(attrs)
    return xr.Dataset(variables, {"time": to_dates(time)})


def predictions_dataset(by_case: ByCase, places: Places, units: str) -> xr.Dataset:
    """By `time`, and by `lead` and place where there are any. Several seasons share `time`, and `season` labels it."""
    arrays = with_the_same_bounds([predictions.arrays for predictions in by_case.values()])
    datasets = {
        case: series_dataset(predictions.time, named, places, units)
        for (case, predictions), named in zip(by_case.items(), arrays, strict=True)
    }
    seasons = []
    for season, by_lead in _by_season(datasets).items():
        dataset = _along("lead", by_lead)
        seasons.append(dataset.assign_coords(season=("time", [season] * dataset.sizes["time"])) if season else dataset)
    if len(seasons) == 1:
        return with_indexed_labels(seasons[0])
    return with_indexed_labels(xr.concat(seasons, "time", coords="minimal", compat="override").sortby("time"))


def scores_dataset(by_case: ByCase, places: Places, units: str) -> xr.Dataset:
    """By `season`, `lead` and place, where there are any. A reference's scores begin with its name."""
    scores = joined_cases({case: _scores_of(predictions, places, units) for case, predictions in by_case.items()})
    scores["msss"].attrs["reference"] = next(iter(by_case.values())).reference
    return scores


def joined_cases(by_case: Mapping[Case, xr.Dataset]) -> xr.Dataset:
    """Along `season` and `lead`, where the cases have them."""
    return _along("season", {season: _along("lead", by_lead) for season, by_lead in _by_season(by_case).items()})


def with_indexed_labels(dataset: xr.Dataset) -> xr.Dataset:
    """So that `sel(season="OND")` works, and `sel(lead=3)`, also where they label the times and are no dimension."""
    for name in Case._fields:
        if name in dataset.coords and name not in dataset.dims:
            dataset = dataset.set_xindex(name)
    return dataset


def of_case(dataset: xr.Dataset, case: Case) -> xr.Dataset:
    """The part of a Dataset of predictions or of scores that belongs to one case."""
    if case.lead:
        dataset = dataset.sel(lead=case.lead, drop=True)
    if not case.season:
        return dataset
    if "season" in dataset.dims:
        return dataset.sel(season=case.season, drop=True)
    return dataset.isel(time=dataset.season.to_numpy() == case.season).drop_vars("season")


def predictions_of(dataset: xr.Dataset, case: Case, places: Places, scoring: Scoring | None = None) -> Predictions:
    """One case of a `predictions_dataset`, as plain arrays again."""
    dataset = of_case(dataset, case)
    arrays = {str(name): _gathered(variable, places) for name, variable in dataset.data_vars.items()}
    is_tested = np.isfinite(arrays["observed"]).any(axis=1)  # another lead may have more samples
    if not is_tested.all():
        arrays = {name: values[is_tested] for name, values in arrays.items()}
    return Predictions.of(months_of(dataset.time)[is_tested], arrays, scoring)


def _gathered(variable: xr.DataArray, places: Places) -> np.ndarray:
    values = variable.compute().to_numpy()  # of a copy, so that a file's Dataset does not keep them too
    values = values[:, None] if places is None else places.gathered(values)
    return np.ascontiguousarray(values, kept_precision(values.size))


def _scores_of(predictions: Predictions, places: Places, units: str) -> xr.Dataset:
    scores = predictions.all_scores_by_place | {"n": predictions.scored.sum(axis=0)}
    variables = {}
    for name, values in scores.items():
        attrs = _attrs(name, units if name.rpartition("/")[2] in _IN_THE_TARGETS_UNITS else "1")
        variables[name.replace("/", "_")] = placed(values, places).assign_attrs(attrs)
    return xr.Dataset(variables)


def _attrs(name: str, units: str) -> dict[str, str]:
    return {"units": units, "long_name": _LONG_NAMES[name]} if name in _LONG_NAMES else {"units": units}


def _by_season(by_case: Mapping[Case, xr.Dataset]) -> dict[str, dict[int, xr.Dataset]]:
    grouped: dict[str, dict[int, xr.Dataset]] = {}
    for case, dataset in by_case.items():
        grouped.setdefault(case.season, {})[case.lead] = dataset
    return grouped


def _along(dim: str, parts: Mapping[int, xr.Dataset] | Mapping[str, xr.Dataset]) -> xr.Dataset:
    """Joined along a new dimension, unless the one part has no label."""
    if not all(parts):
        return next(iter(parts.values()))
    labels = pd.Index(list(parts), name=dim, dtype=int if dim == "lead" else object)
    joined = xr.concat(list(parts.values()), labels, join="outer", coords="minimal", compat="override")
    if dim == "lead":
        joined["lead"].attrs["long_name"] = "months from the last one read to the target"
    return joined
