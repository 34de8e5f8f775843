"""The prior. A mix says which groups of terms a regression has, and how strong each is expected to be.

Strength is the variance that a group explains, as a multiple of the noise's. The figures below were chosen on the
development data of `make skill`, on noise, and on ocean indices up to 1981; see docs/auto.md.
"""

from functools import lru_cache
from math import ceil, log2
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from sstcast.models.auto.terms import Group
from sstcast.models.base import Kind


class Prior(NamedTuple):
    chance: float  # that the group is in a sparse mix
    strength: float  # its median, if it is


PRIORS: dict[Kind, Prior] = {
    "enso": Prior(0.85, 0.1),
    "ocean index": Prior(0.3, 0.07),
    "tropical basin": Prior(0.15, 0.07),
    "other basin": Prior(0.04, 0.07),
    "warming": Prior(0.17, 0.5),
    "near": Prior(0.2, 0.06),
    "own past": Prior(0.3, 0.06),
    "trend": Prior(0.04, 1.0),
    "recent trend": Prior(0.1, 1.0),
    "drift": Prior(0.3, 0.07),
    "given": Prior(0.5, 0.15),  # an index or some patterns that the user chose
}
OF_EARLIER_MONTHS = 0.5  # times the chance, for the second group of a source
MOST_GIVEN = 3  # groups that a mix is expected to have of the user's, however many there are
TAIL = 0.6  # strengths are log-logistic, with this scale: one in ten is 3.7 times the median or more

EMPTY_CHANCE = 0.4  # that nothing predicts
FULL_CHANCE_OF_SEASONS = 0.03  # that everything does. One sample a year cannot afford that, and months can
FULL_FACTORS = (0.03, 8.0)  # on the mean strengths of the sparse mixes
OWN_PAST_IF_FULL = 20.0  # a further factor

# With the ocean model's forecast, most mixes take it nearly as it is, and expect little of the other groups.
TRUSTING_CHANCE, TRUSTING_SHARE = 0.9, 0.75  # the latter, of the mixes that are drawn
OCEAN_VARIANCES = (0.01, 0.3)  # of the factor on that forecast, whose mean is 1
BESIDE_THE_OCEAN = (0.001, 1.0)  # as `FULL_FACTORS`


class Mixes(NamedTuple):
    strengths: np.ndarray  # [mix, group]; 0 where the group is left out
    log_prior: np.ndarray  # [mix]


@lru_cache(maxsize=32)
def draw_mixes(groups: tuple[Group, ...], count: int, *, of_seasons: bool) -> Mixes:
    """The same for the same groups. Seasons get `count` sparse ones and a few full; months a quarter, all full."""
    if _are(groups, "ocean model").any():
        return _with_ocean_model(groups, count, of_seasons=of_seasons)
    parts = [(np.zeros((1, len(groups))), EMPTY_CHANCE)]
    if of_seasons:
        parts.append((_sparse(groups, count), 1 - EMPTY_CHANCE - FULL_CHANCE_OF_SEASONS))
        parts.append((_full(groups, ceil(count / 32)), FULL_CHANCE_OF_SEASONS))
    else:
        parts.append((_full(groups, ceil(count / 4)), 1 - EMPTY_CHANCE))
    chances = [np.full(len(strengths), chance / len(strengths)) for strengths, chance in parts]
    return Mixes(np.vstack([strengths for strengths, _ in parts]), np.log(np.concatenate(chances)))


def _with_ocean_model(groups: tuple[Group, ...], count: int, *, of_seasons: bool) -> Mixes:
    """Some of the usual mixes, which leave it out; and those that trust it."""
    is_ocean = _are(groups, "ocean model")
    others = tuple(group for group in groups if group.kind != "ocean model")
    usual = draw_mixes(others, ceil(count * (1 - TRUSTING_SHARE)), of_seasons=of_seasons)
    trusting = ceil(count * TRUSTING_SHARE / 4)
    strengths = np.zeros((len(usual.strengths) + trusting, len(groups)))
    strengths[:, ~is_ocean] = np.vstack([usual.strengths, _full(others, trusting, BESIDE_THE_OCEAN)])
    strengths[-trusting:, is_ocean] = np.geomspace(*OCEAN_VARIANCES, trusting)[:, None]
    of_trusting = np.full(trusting, np.log(TRUSTING_CHANCE / trusting))
    return Mixes(strengths, np.concatenate([usual.log_prior + np.log(1 - TRUSTING_CHANCE), of_trusting]))


def _priors(groups: tuple[Group, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each group's chance and median strength."""
    chances, medians = np.array([PRIORS[group.kind] for group in groups]).reshape(-1, 2).T
    chances[np.array([group.is_second for group in groups], bool)] *= OF_EARLIER_MONTHS
    is_given = _are(groups, "given")
    chances[is_given] /= max(chances[is_given].sum() / MOST_GIVEN, 1)
    return chances, medians


def _sparse(groups: tuple[Group, ...], count: int) -> np.ndarray:
    chances, medians = _priors(groups)
    points = evenly_spread(count, 1 + len(groups))
    # Predictors come in company: most mixes have ENSO or one other, and a few have many. The mean factor is 1.
    richness = np.where(_are(groups, "enso", "given"), 1, 3 * points[:, :1] ** 2)
    levels = points[:, 1:] / (chances * richness).clip(max=1)
    is_in = levels < 1
    levels = np.where(is_in, levels, 0.5)
    return is_in * medians * (levels / (1 - levels)) ** TAIL


def _full(groups: tuple[Group, ...], count: int, factors: tuple[float, float] = FULL_FACTORS) -> np.ndarray:
    """One factor for the whole mix, and a smaller one for each kind of group."""
    chances, medians = _priors(groups)
    medians[_are(groups, "own past")] *= OWN_PAST_IF_FULL
    kinds = sorted(set(groups))
    points = evenly_spread(count, 1 + len(kinds))
    of_kind = points[:, [1 + kinds.index(group) for group in groups]]
    low, high = factors
    return chances * medians * low * (high / low) ** (points[:, :1] + (of_kind - 0.5) / 2)


def _are(groups: tuple[Group, ...], *kinds: Kind) -> np.ndarray:
    return np.array([group.kind in kinds for group in groups], bool)


def evenly_spread(count: int, dimensions: int) -> np.ndarray:
    """[count, dimension] numbers between 0 and 1, which cover the cube far better than random ones."""
    points = qmc.Sobol(dimensions, seed=0).random_base2(ceil(log2(count)))
    return points[:count].clip(1e-6, 1 - 1e-6)
