"""The prior. A mix says which groups of terms a regression has, and how strong each is expected to be.

Strength is the variance that a group explains, as a multiple of the noise's. The figures below were chosen on the
development data of `make skill`, on noise, and on ocean indices up to 1981; see docs/auto.md.
"""

from functools import lru_cache
from itertools import compress
from math import ceil, log2
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from sstcast.models.auto.terms import KINDS_OF_TIME, Group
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

# With the ocean model's forecast, some more mixes take it nearly as it is, and expect little of the other groups.
TRUST = 3.0  # their odds are those of the share of a place's variance that SST explains, to this power
OCEAN_VARIANCES = (0.003, 0.1)  # of the factor on that forecast, whose mean is 1
BESIDE_THE_OCEAN = 0.01  # a factor on the others' strengths. What it does not read may know more, and keeps its own
IN_THE_OCEAN_MODEL: tuple[Kind, ...] = (*KINDS_OF_TIME, "warming")  # it carries the level on, so these are left out


class Mixes(NamedTuple):
    strengths: np.ndarray  # [mix, group]; 0 where the group is left out
    log_prior: np.ndarray  # [mix]


@lru_cache(maxsize=32)
def draw_mixes(groups: tuple[Group, ...], count: int, *, of_seasons: bool) -> Mixes:
    """The same for the same groups. Seasons get `count` sparse ones and a few full; months a quarter, all full."""
    parts = [(np.zeros((1, len(groups))), EMPTY_CHANCE)]
    if of_seasons:
        parts.append((_sparse(groups, count), 1 - EMPTY_CHANCE - FULL_CHANCE_OF_SEASONS))
        parts.append((_full(groups, ceil(count / 32)), FULL_CHANCE_OF_SEASONS))
    else:
        parts.append((_full(groups, ceil(count / 4)), 1 - EMPTY_CHANCE))
    chances = [np.full(len(strengths), chance / len(strengths)) for strengths, chance in parts]
    return Mixes(np.vstack([strengths for strengths, _ in parts]), np.log(np.concatenate(chances)))


@lru_cache(maxsize=32)
def mixes_with_ocean(groups: tuple[Group, ...], further: tuple[bool, ...], count: int, *, of_seasons: bool) -> Mixes:
    """The usual mixes, which leave the ocean model out, and a few that trust it. `further` is as in `Terms`."""
    is_other = ~_are(groups, "ocean model")
    others = tuple(compress(groups, is_other))
    usual = draw_mixes(others, count, of_seasons=of_seasons)
    trusting = ceil(count / 16)
    factors = np.where(further, 1, BESIDE_THE_OCEAN) * ~_are(groups, *IN_THE_OCEAN_MODEL)
    strengths = np.zeros((len(usual.strengths) + trusting, len(groups)))
    strengths[:, is_other] = np.vstack([usual.strengths, factors[is_other] * _full(others, trusting)])
    strengths[-trusting:, ~is_other] = np.geomspace(*OCEAN_VARIANCES, trusting)[:, None]
    return Mixes(strengths, np.concatenate([usual.log_prior, np.full(trusting, -np.log(trusting))]) - np.log(2))


def log_odds_of_trust(explained: np.ndarray) -> np.ndarray:
    """An index of the SST is read well from the ocean model's field, and rain is not."""
    share = explained.clip(0.01, 0.99)
    return TRUST * np.log(share / (1 - share))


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


def _full(groups: tuple[Group, ...], count: int) -> np.ndarray:
    """One factor for the whole mix, and a smaller one for each kind of group."""
    chances, medians = _priors(groups)
    medians[_are(groups, "own past")] *= OWN_PAST_IF_FULL
    kinds = sorted(set(groups))
    points = evenly_spread(count, 1 + len(kinds))
    of_kind = points[:, [1 + kinds.index(group) for group in groups]]
    low, high = FULL_FACTORS
    return chances * medians * low * (high / low) ** (points[:, :1] + (of_kind - 0.5) / 2)


def _are(groups: tuple[Group, ...], *kinds: Kind) -> np.ndarray:
    return np.array([group.kind in kinds for group in groups], bool)


def evenly_spread(count: int, dimensions: int) -> np.ndarray:
    """[count, dimension] numbers between 0 and 1, which cover the cube far better than random ones."""
    points = qmc.Sobol(dimensions, seed=0).random_base2(ceil(log2(count)))
    return points[:count].clip(1e-6, 1 - 1e-6)
