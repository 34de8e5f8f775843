"""Explaining a model that adds up the effects of named sources, such as "tropical Pacific" and "trend"."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.explain.shapley import Predict, Shapley, shapley
from sstcast.hindcast import Plan
from sstcast.hindcast.extraction import view_of_all_years
from sstcast.models.base import Feature


def source_members(features: Sequence[Feature]) -> dict[str, np.ndarray]:
    """Each one's predictors. The time of year, or a model's having a year, only changes the others' effects."""
    counts = np.array([feature.role != "calendar" and feature.kind != "has year" for feature in features])
    names = np.array([feature.source or feature.name for feature in features])
    return {name: np.flatnonzero((names == name) & counts) for name in dict.fromkeys(names[counts].tolist())}


def by_source(predict: Predict, x: np.ndarray, background: np.ndarray, members: Sequence[np.ndarray]) -> Shapley:
    """For a linear model these Shapley values are exact: what each source adds to the forecast from the mean inputs."""
    usual = x.copy()
    of_any = np.concatenate(members)
    usual[..., of_any] = background.mean(axis=0)[..., of_any]
    base = predict(usual)
    values = np.zeros((len(x), len(members)))
    for number, predictors in enumerate(members):
        with_it = usual.copy()
        with_it[..., predictors] = x[..., predictors]
        values[:, number] = predict(with_it) - base
    return Shapley(base, values, np.zeros(values.shape))


def by_coalitions(predict: Predict, x: np.ndarray, background: np.ndarray, members: Sequence[np.ndarray]) -> Shapley:
    """The same for a model whose sources' effects need not add up."""
    source_of = np.full(x.shape[2], len(members))  # the last column of `is_in` stands for no source
    for number, predictors in enumerate(members):
        source_of[predictors] = number
    usual = background.mean(axis=0)

    def of_sample(sample: np.ndarray) -> Shapley:
        def worth(is_in: np.ndarray) -> np.ndarray:
            keeps = np.append(is_in, np.ones((len(is_in), 1, 1)), axis=2)[..., source_of] > 0
            return predict(np.where(keeps, sample, usual))

        return shapley(worth, np.ones((1, 1, len(members))), np.zeros((1, 1, len(members))), exact_players=8, orders=8)

    parts = [of_sample(sample) for sample in x]
    return Shapley(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("base", "values", "error")))


def source_patterns(plan: Plan, values: pd.DataFrame) -> xr.DataArray | None:
    """For each source in the first field: the anomalies that go with its raising the forecast by its usual amount.

    They are a regression on its Shapley `values`, which are indexed by month. The strongest source comes first.
    """
    field = plan.task.field
    if field is None:
        return None
    prepared = plan.preparations[-1]
    read_again = [feature for feature in prepared.features if feature.role in ("near", "ocean")]
    of_field = [*prepared.features_by_driver[0], *read_again]
    sources = {feature.source for feature in of_field if feature.kind != "warming"}  # the anomalies have no trend
    spreads = values.std()[lambda spread: spread.index.isin(sources) & (spread > 0)].sort_values(ascending=False)
    if spreads.empty:
        return None
    standard = ((values[spreads.index] - values[spreads.index].mean()) / spreads).to_numpy()
    inputs = plan.samples.inputs[0]
    field = field.without_scattered_gaps(np.unique(inputs))
    view = view_of_all_years(plan.task, field, inputs, plan.protocol)
    latest = inputs[plan.samples.timing.time.searchsorted(values.index), -1]
    patterns = np.hstack([standard.T @ view.anomalies(block)[latest] for block in field.blocks()]) / (len(values) - 1)
    maps = field.columns.placed(patterns.astype(np.float32), "source").rename("pattern")
    return maps.assign_coords(source=spreads.index.tolist(), effect=("source", spreads.to_numpy())).assign_attrs(
        long_name="anomaly in the last month read, when the source raises the forecast by `effect`", units=field.units
    )
