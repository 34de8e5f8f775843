"""The modes that a `cca` or `pcr` run chose, and the canonical pairs of its last fold. No forecast depends on it."""

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.data.task import Driver
from sstcast.hindcast import Hindcast
from sstcast.models import Cca, Model
from sstcast.models.canonical import Pairs, Sizes
from sstcast.models.cca import OnModes
from sstcast.models.each import EVERY_YEAR, EachModel, Share
from sstcast.verify.scores import correlation

MOST_PAIRS = 3  # that are kept


def modes_found(result: Hindcast) -> xr.DataTree | None:
    """A numbered node for each dynamical model, or one for the whole. It has the `sizes` of each fold.

    A CCA's also has the pairs' series and `correlation`, with their patterns below it as `predictors` and `target`.
    """
    by_fold = [_members(forecaster.model) for forecaster in result.forecasters]
    nodes = {}
    for number, (name, (member, share)) in enumerate(by_fold[-1].items()):
        sizes = [members[name][0].sizes_ for members in by_fold if name in members]
        node = xr.Dataset({"sizes": (("fold", "size"), sizes)}, {"size": list(Sizes._fields)})
        node.attrs = {"member": name, "searched": int(member.search)}
        nodes[f"{number}"] = node
        if isinstance(member, Cca):
            rows = share.rows(result.plan.sets[-1].x)
            pairs = Pairs(*(part[..., :MOST_PAIRS] for part in member.pairs_found()))
            time = result.plan.sets[-1].timing.time[rows]
            target, pairs = _target_patterns(result, rows, pairs)
            nodes[f"{number}"] = node.assign(
                x_series=(("time", "pair"), pairs.x_series),
                y_series=(("time", "pair"), pairs.y_series),
                correlation=("pair", pairs.correlations),
            ).assign_coords(time=to_dates(time))
            nodes[f"{number}/predictors"] = _predictor_patterns(result, name, rows, pairs).to_dataset(name="pattern")
            if result.plan.task.gridded:
                nodes[f"{number}/target"] = result.plan.task.target.columns.placed(target, "pair").to_dataset(
                    name="pattern"
                )
    return xr.DataTree.from_dict(nodes) if nodes else None


def _members(model: Model) -> dict[str, tuple[OnModes, Share]]:
    members = {"": (model, Share(EVERY_YEAR, np.empty(0, int)))}
    if isinstance(model, EachModel):
        members = dict(zip(model.members, zip(model.members.values(), model.shares, strict=True), strict=True))
    return {name: (member, share) for name, (member, share) in members.items() if isinstance(member, OnModes)}


def _correlations(series: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[pair, column]"""
    return np.array([correlation(one[:, None], values) for one in series.T], np.float32).reshape(-1, values.shape[1])


def _target_patterns(result: Hindcast, rows: np.ndarray, pairs: Pairs) -> tuple[np.ndarray, Pairs]:
    """And the pairs, each signed so that its series rises with most of the target."""
    patterns = _correlations(pairs.y_series, result.plan.sets[-1].y[rows])
    signs = np.where(np.nansum(patterns, axis=1) < 0, -1, 1)
    return patterns * signs[:, None], Pairs(pairs.x_series * signs, pairs.y_series * signs, pairs.correlations)


def _predictor_patterns(result: Hindcast, name: str, rows: np.ndarray, pairs: Pairs) -> xr.DataArray:
    """On the member's field, if it has one; and else by predictor."""
    plan = result.plan
    prepared, samples = plan.preparations[-1], plan.folds[-1].train[rows]
    own = [number for number, driver in enumerate(plan.task.predictors) if _is_read_by(driver, name, plan.task.models)]
    driver = plan.task.predictors[own[0]]
    if driver.columns.grid is not None:
        read = prepared.windows.inputs[own[0]][samples, -(driver.season_length or 1) :]
        view = prepared.windows.extractions[own[0]].view
        blocks = [_correlations(pairs.x_series, view.anomalies(block)[read].mean(axis=1)) for block in driver.blocks()]
        return driver.columns.placed(np.where(driver.ever_known, np.hstack(blocks), np.nan), "pair")
    names = {feature.name for number in own for feature in prepared.features_by_driver[number]}
    shown = np.isin(prepared.names, list(names)) & prepared.is_shown
    patterns = _correlations(pairs.x_series, prepared.latest_predictors[samples][:, shown])
    return xr.DataArray(patterns, {"predictor": np.array(prepared.names)[shown]}, ("pair", "predictor"))


def _is_read_by(driver: Driver, member: str, models: list[Driver]) -> bool:
    if any(model.name == member for model in models):
        return driver.role == "forecast" and driver.name == member
    return driver.role not in ("forecast", "calendar")
