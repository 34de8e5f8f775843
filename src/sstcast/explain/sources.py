"""Explaining a model that adds up the effects of named sources, such as "tropical Pacific" and "trend"."""

from collections.abc import Sequence

import numpy as np

from sstcast.explain.shapley import Predict, Shapley, shapley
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
