"""The fitted combination, which is linear in the predictors."""

from collections import defaultdict
from copy import copy
from typing import Self

import numpy as np

from sstcast.data.task import ForecastReading
from sstcast.models.auto.combination import patterns, places
from sstcast.models.auto.combination.mixes import Family, draw_mixes
from sstcast.models.auto.mixes import Mixes
from sstcast.models.base import Kind, TrainingSet
from sstcast.models.forecasts import OF_ANY_PLACE, ModelColumns, has_year, model_columns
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
    by_target = ("site", "varies", "patterns", "intercept", "noise")
    without_each_row: np.ndarray | None = None  # a stored model has none

    @property
    def reads_surroundings(self) -> bool:
        return True

    @classmethod
    def fit(cls, training: TrainingSet, settings: settings.Auto) -> Self:
        x, usual = training.x, training.y.mean(axis=0)
        y = training.y - usual
        models = list(model_columns(training.features).values())
        sources = _sources(training, models)
        mixes = draw_mixes(tuple(family for family, _ in sources), settings.mixes // 4)
        fitted = cls()
        of_places, log_evidence = fitted._fit_at_places(training, y, models, mixes)
        centre = usual - of_places.mean(axis=0)

        fitted.predictors_ = np.concatenate([numbers for _, numbers in sources])
        read = x[:, -1, fitted.predictors_]
        log_prior = mixes.log_prior + INHERITED * log_evidence
        found = patterns.regress(
            read - read.mean(axis=0),
            training.y - centre - of_places,
            np.repeat(np.arange(len(sources)), [len(numbers) for _, numbers in sources]),
            np.concatenate([_variances(training, numbers) for _, numbers in sources]),
            Mixes(settings.strength * mixes.strengths, log_prior - np.logaddexp.reduce(log_prior)),
            min(settings.sharing, 1),
        )
        fitted.coef_, fitted.patterns_ = found.coef, found.patterns
        fitted.intercept_ = centre - read.mean(axis=0) @ found.coef @ found.patterns
        fitted.without_each_row = centre + of_places + found.left_out @ found.patterns
        fitted.noise_ = _noise(training, fitted.without_each_row)
        return fitted

    def _fit_at_places(
        self, training: TrainingSet, y: np.ndarray, models: list[ModelColumns], mixes: Mixes
    ) -> tuple[np.ndarray, np.ndarray]:
        """The first step, of centred targets. Returns its [row, target] forecasts, and its evidence for each mix."""
        assert training.sites is not None
        self.site_, self.varies_ = training.sites, np.abs(y).max(axis=0) > 1e-9
        self.has_year_ = np.array([columns.has_year for columns in models], int)
        self.at_sites_ = np.zeros((len(OF_ANY_PLACE), len(models), self.site_.max() + 1), int)
        for number, columns in enumerate(models):
            self.at_sites_[:, number] = columns.places

        target = places.Target.of(y, self.site_, self.varies_)
        forecasts, there = self._at_sites(training.x), has_year(training.x, self.has_year_)
        products = places.products(forecasts, target)
        self.covariance_ = places.covariances(products, there)
        if not there.all():
            forecasts = places.standing_in(self.covariance_, there) @ forecasts
            products = places.products(forecasts, target)
        of_models = Mixes(mixes.strengths[:, : len(models)], mixes.log_prior)
        self.weights_, log_evidence = places.weigh(forecasts, products, target, of_models)
        return self._of_places(forecasts, self.weights_[:, None]), log_evidence

    def _at_sites(self, x: np.ndarray) -> np.ndarray:
        """[width, row, model, site]"""
        return x[:, -1].take(self.at_sites_, axis=1).swapaxes(0, 1)

    def _weights_in(self, x: np.ndarray) -> np.ndarray:
        """[width, row, model]. In a year that a model lacks, its weight goes to those that resemble it."""
        implied = places.standing_in(self.covariance_, has_year(x, self.has_year_))
        return np.einsum("wm,wrmn->wrn", self.weights_, implied)

    def _of_places(self, forecasts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (weights[:, :, None] @ forecasts).sum(axis=(0, 2))[:, self.site_] * self.varies_

    def predict(self, x: np.ndarray) -> np.ndarray:
        of_patterns = x[:, -1, self.predictors_] @ self.coef_ @ self.patterns_
        return self._of_places(self._at_sites(x), self._weights_in(x)) + of_patterns + self.intercept_

    def variance(self, x: np.ndarray) -> np.ndarray:
        """A year that lacks a model is less sure, by as much of that model as the others do not imply."""
        lost = self.weights_[:, None] - self._weights_in(x)
        spread = np.sqrt(np.einsum("wrm,wmn,wrn->wr", lost, self.covariance_, lost)).sum(axis=0)
        return self.noise_ + spread[:, None] ** 2

    def left_out(self, training: TrainingSet) -> np.ndarray:
        assert self.without_each_row is not None
        return self.without_each_row

    def released(self) -> Self:
        fitted = copy(self)
        fitted.without_each_row = None
        return fitted

    def gradient(self, x: np.ndarray) -> np.ndarray:
        slopes = np.zeros(x.shape)
        slopes[:, -1, self.predictors_] = self.coef_ @ self.patterns_[:, 0]
        slopes[:, -1, self.at_sites_[:, :, self.site_[0]]] = self._weights_in(x).swapaxes(0, 1) * self.varies_[0]
        return slopes


def _sources(training: TrainingSet, models: list[ModelColumns]) -> list[tuple[Family, np.ndarray]]:
    """The models and then the others, each with the numbers of its predictors."""
    is_other = np.ones(len(training.features), bool)
    for columns in models:
        is_other[np.concatenate([columns.patterns, *columns.places])] = False
    others: dict[tuple[Family, str], list[int]] = defaultdict(list)
    for number in np.flatnonzero(is_other).tolist():
        feature = training.features[number]
        if feature.role != "forecast":
            others[FAMILIES.get(feature.kind, "observed"), feature.source or feature.name].append(number)
    sources: list[tuple[Family, np.ndarray]] = [("model", columns.patterns) for columns in models]
    sources += [(family, np.array(numbers)) for (family, _), numbers in others.items()]
    return sources or [("model", np.zeros(1, int))]  # with nothing to read, whether the first model has the year


def _variances(training: TrainingSet, numbers: np.ndarray) -> np.ndarray:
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
