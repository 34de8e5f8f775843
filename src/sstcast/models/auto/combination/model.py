"""The fitted combination, which is linear in the predictors."""

from collections import defaultdict
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from sstcast.data.task import ForecastReading
from sstcast.models.auto.combination import patterns, places
from sstcast.models.auto.combination.mixes import Family, draw_mixes
from sstcast.models.base import Kind, TrainingSet
from sstcast.models.forecasts import OF_ANY_PLACE, has_year, model_columns
from sstcast.models.parts import Fitted
from sstcast.settings import models as settings

READING = ForecastReading(modes=12, standardising=0.5, at_places=True, smoothing=600)
FAMILIES: dict[Kind, Family] = {"own past": "own past", "trend": "trend", "recent trend": "trend", "drift": "drift"}
# An EOF's prior variance goes as its share of its field's to the power FLATNESS, and fades from the rank FADES.
FLATNESS, FADES = 0.3, 12
INHERITED = 0.5  # the power of the first step's evidence, in the second step's prior


class Combination(Fitted):
    has_year_: np.ndarray  # [model]: which predictor
    at_sites_: np.ndarray  # [width, model, site]: the same
    site_: np.ndarray  # [target]
    varies_: np.ndarray  # the same
    weights_: np.ndarray  # [width, model]
    covariance_: np.ndarray  # [width, model, model]
    predictors_: np.ndarray  # those of the patterns
    coef_: np.ndarray  # [one of those, mode]
    patterns_: np.ndarray  # [mode, target]
    intercept_: np.ndarray
    noise_: np.ndarray  # [target]: a variance
    without_each_row: np.ndarray | None = None  # a stored model has none

    @property
    def reads_surroundings(self) -> bool:
        return True

    @classmethod
    def fit(cls, training: TrainingSet, settings: settings.Auto) -> Self:
        assert training.sites is not None
        x, y, site = training.x, training.y - training.y.mean(axis=0), training.sites
        models = list(model_columns(training.features).values())
        sources = [("model", columns.patterns) for columns in models] + _observed_sources(training)
        fitted = cls().with_arrays({"site": site, "has_year": np.array([each.has_year for each in models], int)})
        fitted.at_sites_ = np.zeros((len(OF_ANY_PLACE), len(models), site.max() + 1), int)
        for number, columns in enumerate(models):
            fitted.at_sites_[:, number] = columns.places
        mixes = draw_mixes(tuple(family for family, _ in sources), settings.mixes // 2)

        varies = np.abs(y).max(axis=0) > 1e-9
        summing = sparse.csr_array((varies / max(varies.sum(), 1), (np.arange(len(site)), site)))
        site_shares = summing.sum(axis=0)
        fitted.covariance_ = places.covariances(fitted._at_sites(x), has_year(x, fitted.has_year_), site_shares)
        site_means = y @ summing / site_shares.clip(min=1e-30)
        variance = float((y**2).sum() / max(len(y) * varies.sum(), 1)) + 1e-30
        forecasts = fitted._completed(x)
        first = places.weigh(
            forecasts, site_means, site_shares, mixes.strengths[:, : len(models)], mixes.log_prior, variance
        )
        fitted.weights_ = first.weights
        of_places = fitted._of_places(x) * varies
        fitted.varies_ = varies

        fitted.predictors_ = np.array([number for _, numbers in sources for number in numbers], int)
        read = x[:, -1, fitted.predictors_]
        log_prior = mixes.log_prior + INHERITED * first.log_evidence
        second = patterns.regress(
            read - read.mean(axis=0),
            y - (of_places - of_places.mean(axis=0)),
            np.repeat(np.arange(len(sources)), [len(numbers) for _, numbers in sources]),
            np.concatenate([_variances(training, numbers) for _, numbers in sources]),
            settings.strength * mixes.strengths,
            log_prior - logsumexp(log_prior),
            min(settings.sharing, 1),
        )
        fitted.coef_, fitted.patterns_ = second.coef, second.patterns
        centre = training.y.mean(axis=0) - of_places.mean(axis=0)
        fitted.intercept_ = centre - read.mean(axis=0) @ second.coef @ second.patterns
        fitted.without_each_row = centre + of_places + second.left_out @ second.patterns
        fitted.noise_ = _noise(training, fitted.without_each_row)
        return fitted

    def _at_sites(self, x: np.ndarray) -> np.ndarray:
        """[width, row, model, site]"""
        return x[:, -1, self.at_sites_].swapaxes(0, 1)

    def _completed(self, x: np.ndarray) -> np.ndarray:
        there = has_year(x, self.has_year_)
        return self._at_sites(x) if there.all() else places.standing_in(self.covariance_, there) @ self._at_sites(x)

    def _of_places(self, x: np.ndarray) -> np.ndarray:
        return np.einsum("wrms,wm->rs", self._completed(x), self.weights_)[:, self.site_]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return (
            self._of_places(x) * self.varies_
            + x[:, -1, self.predictors_] @ self.coef_ @ self.patterns_
            + self.intercept_
        )

    def variance(self, x: np.ndarray) -> np.ndarray:
        """A year that lacks a model is less sure, by as much of that model as the others do not imply."""
        implied = places.standing_in(self.covariance_, has_year(x, self.has_year_))
        lost = self.weights_[:, None] - np.einsum("wm,wrmn->wrn", self.weights_, implied)
        return (
            self.noise_
            + (np.sqrt(np.einsum("wrm,wmn,wrn->wr", lost, self.covariance_, lost)).sum(axis=0) ** 2)[:, None]
        )

    def left_out(self, training: TrainingSet) -> np.ndarray:
        assert self.without_each_row is not None
        return self.without_each_row

    def of_target(self, column: int) -> Self:
        of_targets = ("site", "varies", "patterns", "intercept", "noise")
        return self.with_arrays({name: self.to_arrays()[name][..., [column]] for name in of_targets})

    def gradient(self, x: np.ndarray) -> np.ndarray:
        slopes = np.zeros(x.shape)
        slopes[:, -1, self.predictors_] = self.coef_ @ self.patterns_[:, 0]
        implied = places.standing_in(self.covariance_, has_year(x, self.has_year_))
        of_models = np.einsum("wm,wrmn->rwn", self.weights_, implied)
        slopes[:, -1, self.at_sites_[:, :, self.site_[0]]] = of_models * self.varies_[0]
        return slopes


def _observed_sources(training: TrainingSet) -> list[tuple[Family, list[int]]]:
    """Each with the numbers of its predictors."""
    sources: dict[tuple[Family, str], list[int]] = defaultdict(list)
    varies = np.ptp(training.x[:, -1], axis=0) > 1e-9
    for number, feature in enumerate(training.features):
        if feature.role != "forecast" and varies[number]:
            sources[FAMILIES.get(feature.kind, "observed"), feature.source or feature.name].append(number)
    return [(family, numbers) for (family, _), numbers in sources.items()]


def _variances(training: TrainingSet, numbers: list[int]) -> np.ndarray:
    """Of one source's coefficients. They add up to 1."""
    features = [training.features[number] for number in numbers]
    weights, ranks = np.array([(feature.weight, feature.rank) for feature in features]).T
    variances = weights**2 if features[0].kind == "drift" else weights ** (2 * FLATNESS) / (1 + (ranks / FADES) ** 4)
    return variances / variances.sum()


def _noise(training: TrainingSet, left_out: np.ndarray) -> np.ndarray:
    """[target]. The mean and the first step have seen every row, and Student's t is wider than its errors."""
    errors = (training.y if training.with_gaps is None else training.with_gaps) - left_out
    count = np.isfinite(errors).sum(axis=0)
    return np.nansum(errors**2, axis=0) / (count - 3).clip(min=1) * (1 + 1 / count.clip(min=1))
