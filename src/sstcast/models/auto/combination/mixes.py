"""The prior. A mix says which sources count, and the variance that each is expected to explain.

The figures were chosen on the development data of `make skill`, and on noise; see docs/auto.md.
"""

from collections import Counter
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.special import gammaincinv

from sstcast.models.auto.mixes import Mixes, evenly_spread

Family = Literal["model", "observed", "own past", "trend", "drift"]

# Of the variance that is explained. A family's sources divide its share equally.
SHARES: dict[Family, float] = {"model": 0.57, "observed": 0.25, "own past": 0.08, "trend": 0.03, "drift": 0.15}
CHANCE = 0.85  # that a source is in a mix
EVENNESS = 2.0  # the shape of the gamma distribution of its share, if it is
TAIL = 0.15  # a mix's whole strength is log-logistic, with this scale
ALONE_CHANCE = 0.1  # that one source is all that counts
ALONE_STRENGTH = 2.0


@lru_cache(maxsize=32)
def draw_mixes(families: tuple[Family, ...], count: int) -> Mixes:
    """For sources of those families: `count` mixes of several, and one of each alone. The median strength is 1."""
    members = Counter(families)
    shares = np.array([SHARES[family] / members[family] for family in families])
    shares /= shares.sum()
    points = evenly_spread(count, 1 + len(families))
    levels = points[:, 1:] / CHANCE
    drawn = shares * gammaincinv(EVENNESS, np.where(levels < 1, levels, 0))
    drawn[~drawn.any(axis=1)] = shares
    whole = (points[:, :1] / (1 - points[:, :1])) ** TAIL
    strengths = np.vstack([whole * drawn / drawn.sum(axis=1, keepdims=True), ALONE_STRENGTH * np.eye(len(families))])
    return Mixes(strengths, np.log(np.append(np.full(count, (1 - ALONE_CHANCE) / count), ALONE_CHANCE * shares)))
