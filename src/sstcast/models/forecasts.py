"""Which of a training set's predictors are which dynamical model's."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sstcast.models.base import Feature, Kind

OF_ANY_PLACE: tuple[Kind, ...] = ("at places", "around places")


class ModelColumns(NamedTuple):
    """Numbers of predictors."""

    has_year: int
    patterns: np.ndarray
    places: list[np.ndarray]  # [width, site]; one site stands for all


def model_columns(features: Sequence[Feature]) -> dict[str, ModelColumns]:
    """By name. A model with too few of the fold's training years is not among them."""
    found: dict[str, dict[Kind, np.ndarray]] = defaultdict(dict)
    first = 0
    for (kind, source), run in groupby(features, attrgetter("kind", "source")):  # a model may have thousands
        count = len(list(run))
        if features[first].role == "forecast":
            found[source][kind] = np.arange(first, first + count)
        first += count
    return {
        name: ModelColumns(
            int(by_kind["has year"][0]),
            by_kind["model patterns"],
            [by_kind[kind] for kind in OF_ANY_PLACE if kind in by_kind],
        )
        for name, by_kind in found.items()
        if "model patterns" in by_kind
    }


def has_year(x: np.ndarray, columns: np.ndarray | int) -> np.ndarray:
    """[row] or [row, model]. However that predictor was scaled, it is below zero only where it was 0."""
    return x[:, -1, columns] > -1e-9
