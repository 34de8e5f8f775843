"""The terms of the regressions: a few means over each predictor's window, in groups that enter or leave together."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sstcast.models.base import Feature, Kind, TrainingSet

EARLIER_MEANS = (3, 6, 12)  # months; and the whole window
OF_THE_CYCLE = 0.35  # the weight of a term that varies with the time of year
LOCAL_KINDS = ("own past", "near", "ocean model")
KINDS_OF_TIME: tuple[Kind, ...] = ("trend", "recent trend", "drift")
LATEST = 0  # the number of that summary


class Group(NamedTuple):
    kind: Kind
    is_second: bool  # of its source: the first has the latest month, and the second means over longer


@dataclass(frozen=True)
class Terms:
    """A term is one summary of one predictor. Shared terms serve every place; local ones differ by locality."""

    means: np.ndarray  # [summary, step]
    calendar: np.ndarray  # which predictors. The latest month times each is a further summary
    groups: tuple[Group, ...]
    further: tuple[bool, ...]  # [group]: see `Feature.is_further`
    shared: np.ndarray  # [summary, predictor and group; term]
    local: np.ndarray  # [summary and group; term]
    local_predictors: np.ndarray  # [term, locality]
    weights: np.ndarray  # of the shared terms and then the local ones; a group's squares add up to 1

    @classmethod
    def of(cls, training: TrainingSet) -> Self:
        steps = training.x.shape[1]
        features = training.features or [Feature(f"x{number + 1}") for number in range(training.x.shape[2])]
        calendar = training.with_role("calendar")
        lengths = sorted({1, steps, *(length for length in EARLIER_MEANS if length < steps)})
        means = np.array([(np.arange(steps) >= steps - length) / length for length in lengths])
        # Each summary's weight in its group.
        latest = {LATEST: 1.0} | {len(lengths) + wave: OF_THE_CYCLE for wave in range(len(calendar))}
        earlier = {summary: lengths[summary] ** -0.5 for summary in range(1, len(lengths))}

        members: dict[tuple[str, Kind], list[int]] = defaultdict(list)
        varies = np.ptp(training.x, axis=0).any(axis=0)
        for number, feature in enumerate(features):
            if number not in calendar and (varies[number] or feature.kind in LOCAL_KINDS):
                members[feature.source or feature.name, feature.kind].append(number)

        groups: list[Group] = []
        further = []
        shared, shared_weights, local, local_weights, local_predictors = [], [], [], [], []
        for (_, kind), predictors in members.items():
            if kind in LOCAL_KINDS and not varies[predictors].any():
                continue
            for order, summaries in enumerate(_summaries_read(kind, latest, earlier, is_monthly=bool(calendar))):
                of_summaries = np.array(list(summaries.values()))
                if kind in LOCAL_KINDS:
                    local += [(summary, len(groups)) for summary in summaries]
                    local_predictors += [predictors] * len(summaries)
                    local_weights += list(of_summaries / np.linalg.norm(of_summaries))
                else:
                    shared += [(summary, number, len(groups)) for summary in summaries for number in predictors]
                    weights = np.outer(of_summaries, [features[number].weight for number in predictors]).ravel()
                    shared_weights += list(weights / np.linalg.norm(weights))
                groups.append(Group(kind, is_second=order > 0))
                further.append(features[predictors[0]].is_further)
        return cls(
            means,
            np.array(calendar, int),
            tuple(groups),
            tuple(further),
            np.array(shared, int).reshape(-1, 3).T,
            np.array(local, int).reshape(-1, 2).T,
            np.array(local_predictors, int).reshape(len(local), -1 if local else 0),
            np.array(shared_weights + local_weights),
        )

    @property
    def is_ocean(self) -> np.ndarray:
        """A mask of the local terms: the ocean model's forecast."""
        return np.array([self.groups[group].kind == "ocean model" for group in self.local[1]], bool)

    @property
    def group_of_term(self) -> np.ndarray:
        return np.concatenate([self.shared[2], self.local[1]])


def _summaries_read(
    kind: Kind, latest: dict[int, float], earlier: dict[int, float], *, is_monthly: bool
) -> list[dict[int, float]]:
    """Those of each group that the predictors of one source make."""
    if kind in KINDS_OF_TIME or kind == "ocean model":
        return [{LATEST: 1.0}]
    if not earlier or (kind == "near" and not is_monthly):
        return [latest]
    if kind == "warming":
        return [earlier]
    return [latest, earlier]


def summarised(x: np.ndarray, means: np.ndarray, calendar: np.ndarray) -> np.ndarray:
    """[row, step, predictor] to [row, summary, predictor]."""
    by_time_of_year = x[:, -1, calendar, None] * x[:, -1:]
    return np.hstack([means @ x, by_time_of_year])
