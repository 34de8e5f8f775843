"""One training set's posterior over the mixes, a block of places at a time."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from sstcast.data.localities import Localities
from sstcast.errors import InputError
from sstcast.models.auto.mixes import draw_mixes, log_odds_of_trust, mixes_with_ocean
from sstcast.models.auto.regressions import Fits, Regressions
from sstcast.models.auto.sharing import chances, lent_slopes, shared_prior
from sstcast.models.auto.terms import Terms, summarised
from sstcast.models.base import TrainingSet
from sstcast.settings import models as settings
from sstcast.settings.sizes import MOST_TERMS

BLOCK = 256  # places, whose arrays fit a core's cache
LARGE_LOCALITY = 40
# A place's own past and the sea near it more often carry on than reverse. Their prior mean is this share of their size.
LEANING = 0.7
# In every third mix, which the empty one is not, a place also takes the trend of those around it, times a factor.
BORROWING, BORROWED_MEAN, BORROWED_VARIANCE = 3, 0.8, 0.1


class Block(NamedTuple):
    places: np.ndarray
    fits: Fits
    weights: np.ndarray  # [mix, place]
    lent_slopes: np.ndarray  # [lent term, place]; or [lent term, 1], for all


def terms_of(training: TrainingSet) -> Terms:
    terms = Terms.of(training)
    if len(terms.weights) > MOST_TERMS:
        raise InputError(
            f"the predictors make {len(terms.weights):,} terms, and model=auto weighs at most {MOST_TERMS:,}; "
            "name fewer columns, or choose model=ridge"
        )
    return terms


def is_yearly(training: TrainingSet) -> bool:
    return bool(np.diff(training.timing.time // 12).all())


class Posterior:
    def __init__(self, training: TrainingSet, model: settings.Auto, rows_per_sample: float) -> None:
        self.training = training
        self.sharing = model.sharing
        self.terms = terms = terms_of(training)
        self.localities = training.localities or Localities.unknown(training.y.shape[1])
        self.networks = training.y.shape[1] // len(self.localities.of_place)
        self.locality = np.tile(self.localities.of_place, self.networks)  # of each target

        shared, local = self._raw_terms(training.x)
        self.shared_centre, self.local_centre = shared.mean(axis=0), local.mean(axis=1, keepdims=True)
        self.shared_scale, self.local_scale = _spread(shared.std(axis=0)), _spread(local.std(axis=1, keepdims=True))
        of_ocean = [training.features[number] for number in terms.local_predictors[terms.is_ocean].ravel()]
        if of_ocean:  # put on the scale of `y`, so that its factor should be 1
            sizes = np.array([feature.weight for feature in of_ocean]) * self.localities.means(training.y).std(axis=0)
            self.local_scale[terms.is_ocean] /= sizes.clip(min=1e-9)
        self.shared, self.local = self._standardised(shared, local)
        self.shares = bool(model.sharing) and len(self.localities.central) > 1
        self.lent = _lent_terms(terms) if self.shares else np.empty(0, int)

        if of_ocean:
            mixes = mixes_with_ocean(terms.groups, terms.further, model.mixes, of_seasons=is_yearly(training))
        else:
            mixes = draw_mixes(terms.groups, model.mixes, of_seasons=is_yearly(training))
        variances = model.strength * mixes.strengths[:, terms.group_of_term] * terms.weights**2
        of_shared, of_local = np.hsplit(variances, [self.shared.shape[1]])
        leaning = LEANING * (terms.local[0] < len(terms.means))  # not the terms that turn with the time of year
        trusts = of_local[:, terms.is_ocean].sum(axis=1, keepdims=True) > 0
        leaning = leaning * ~trusts  # what carries on is in the ocean model's forecast already
        expects_ocean = trusts & (not training.is_residual)
        local_means = leaning * np.sqrt(of_local / (1 + of_local)) + expects_ocean * terms.is_ocean
        borrows = np.outer(np.arange(len(variances)) % BORROWING == 1, np.ones(len(self.lent))) * ~trusts
        means = np.hstack([local_means, borrows * BORROWED_MEAN])
        variances = np.hstack([of_shared, of_local * (1 - leaning**2), borrows * BORROWED_VARIANCE])
        order = np.argsort(np.count_nonzero(of_shared, axis=1), kind="stable")
        self.log_prior = mixes.log_prior[order, None].astype(np.float32)
        explained = np.array([feature.explained for feature in of_ocean])
        self.trust = (trusts[order] * log_odds_of_trust(explained)).astype(np.float32)  # [mix, locality]
        self.regressions = Regressions(self.shared, variances[order], means[order], rows_per_sample)

    def _fits(self, places: np.ndarray, y: np.ndarray, slopes: np.ndarray) -> Fits:
        """How well the ocean model suits a place counts with the evidence, and so is shared like it."""
        fits = self.regressions.fit(y, self.of_places(self.shared, self.local, places, slopes))
        if not self.trust.size:
            return fits
        return replace(fits, log_evidence=fits.log_evidence + self.trust[:, self.locality[places]])

    def _raw_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms = self.terms
        summaries = summarised(x, terms.means, terms.calendar)
        local = summaries[:, terms.local[0][:, None], terms.local_predictors].transpose(1, 0, 2)
        if not len(local):
            local = np.empty((0, len(x), len(self.localities.central)))
        return summaries[:, terms.shared[0], terms.shared[1]], local

    def standard_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The [row, term] shared terms, and the [term, row, locality] local ones."""
        return self._standardised(*self._raw_terms(x))

    def _standardised(self, shared: np.ndarray, local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (shared - self.shared_centre) / self.shared_scale, (local - self.local_centre) / self.local_scale

    def blocks(self) -> Iterator[Block]:
        central, per_network = self.localities.central, len(self.localities.of_place)
        apart = self.localities.apart
        networks_at_once = max(BLOCK // per_network, 1)
        for first in range(0, self.networks, networks_at_once):
            networks = np.arange(first, min(first + networks_at_once, self.networks))
            # Only the central place of each locality lends its evidence.
            lenders = (per_network * networks[:, None] + central).ravel()
            y = self._centred(lenders)
            slopes = lent_slopes(self.shared[:, self.lent], y, apart, self.regressions.samples, len(networks))
            fits = self._fits(lenders, y, slopes)
            log_prior = np.broadcast_to(self.log_prior, fits.log_evidence.shape)
            if self.shares:
                log_prior = np.log(
                    shared_prior(self.log_prior, fits.log_evidence, y, apart, self.sharing, len(networks))
                )
            if len(central) == per_network:
                yield Block(lenders, fits, chances(log_prior + fits.log_evidence), slopes)
                continue
            for of_network in _grid_blocks(self.localities):
                places = per_network * first + of_network
                localities = self._localities_of(places)
                fits = self._fits(places, self._centred(places), slopes[:, localities])
                yield Block(places, fits, chances(log_prior[:, localities] + fits.log_evidence), slopes[:, localities])

    def of_places(self, shared: np.ndarray, local: np.ndarray, places: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """[term, row, place] from `standard_terms`: the local terms, then what the others' slopes would forecast."""
        own = local[:, :, self._localities_of(places)]
        return np.vstack([own, shared.T[self.lent, :, None] * slopes[:, None]]) if len(self.lent) else own

    def coefficients(self, block: Block) -> np.ndarray:
        """[term, place], of the `standard_terms`."""
        coef, of_lent = np.vsplit(block.fits.coefficients(block.weights), [len(self.terms.weights)])
        coef[self.lent] += of_lent * block.lent_slopes
        return coef

    def _centred(self, places: np.ndarray) -> np.ndarray:
        y = self.training.y[:, places]
        return y - y.mean(axis=0)

    def _localities_of(self, places: np.ndarray) -> np.ndarray:
        """One for each; or one for all, if they share it."""
        localities = self.locality[places]
        return localities if np.ptp(localities) else localities[:1]


def _lent_terms(terms: Terms) -> np.ndarray:
    """The shared term whose slope places lend each other: the most recent trend, if there is one."""
    kinds = [terms.groups[group].kind for group in terms.shared[2]]
    return np.array([kinds.index(kind) for kind in ("recent trend", "trend") if kind in kinds][:1], int)


def _grid_blocks(localities: Localities) -> list[np.ndarray]:
    """Large localities get blocks of their own, in which the work on their local terms is done once."""
    of_place = localities.of_place
    parts = [np.arange(len(of_place))]
    if len(of_place) >= LARGE_LOCALITY * len(localities.central):
        parts = np.split(of_place.argsort(kind="stable"), np.bincount(of_place).cumsum()[:-1])
    return [block for part in parts for block in np.array_split(part, ceil(len(part) / BLOCK))]


def _spread(spread: np.ndarray) -> np.ndarray:
    """A term that never varied stays zero, also if it varies later."""
    return np.where(spread > 1e-9, spread, np.inf)
