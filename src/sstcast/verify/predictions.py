"""What a hindcast predicted, and all its scores."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any, Self

import numpy as np

from sstcast.data.datasets import study_of
from sstcast.verify import probabilistic, scores
from sstcast.verify.distribution import CATEGORIES, Distribution, concatenated

COUNTS = ("events", "events_forecast", "events_hit", "events_opposite")
SERIES = ("observed", "forecast", "baseline")
REFERENCES = ("climatology", "trend", "persistence", "damped_persistence")
REFERENCE_WORDS = {"climatology": "the flat climatology", "trend": "the trended climatology"}

MIN_TEST_SAMPLES = 4  # fewer have no quartiles
ENOUGH_TEST_YEARS = 10  # a place is scored if it has these, or half the samples of the fullest place
MIN_CYCLE_YEARS = 3  # fewer test years have no annual cycle of their own
BLOCK_VALUES = 2**16  # of [sample, target], scored at a time: there are some thirty statistics of each
SINGLE_PRECISION_FROM = 2**19  # values of [sample, target]


@dataclass(frozen=True)
class Scoring:
    """Where the scores depend on more than the forecasts."""

    papers_anomalies: bool = False  # correlations and events are of anomalies from the baseline, as in both papers
    opposite_events: bool = False  # adds Study A's `far`
    networks: int = 1  # equal groups of targets, each scored as a run of its own
    against_trend: np.ndarray | None = None  # [target]: the reference of `msss`, where other cases had a say in it

    @classmethod
    def of(cls, data: str, protocol: str, networks: int = 1) -> Self:
        return cls(protocol == "paper", study_of(data).scores_opposite_events, networks)


@dataclass(frozen=True)
class Predictions:
    """What a hindcast predicted. Arrays are [sample, target], in the target's units and in time order.

    Where the observation or the forecast is missing, the sample is left out of every score of that target.
    `references` has the four forecasts that need no model. `odds` has the chances of the terciles, the interval, and
    the parameters of the `distribution`.

    Examples
    --------
    >>> observed = np.array([[1.0], [3.0], [2.0], [6.0]])
    >>> flat = np.full((4, 1), 3.0)
    >>> found = Predictions(12 * np.arange(4), observed, observed + 1, flat, {"climatology": flat, "trend": flat})
    >>> round(found.scores()["msss"], 3)
    0.714
    """

    time: np.ndarray  # months
    observed: np.ndarray
    forecast: np.ndarray
    baseline: np.ndarray
    references: dict[str, np.ndarray]  # each from its fold's training rows
    odds: dict[str, np.ndarray] = field(default_factory=dict)  # see `distribution.issued`
    scoring: Scoring = field(default_factory=Scoring)

    @classmethod
    def of(cls, time: np.ndarray, arrays: dict[str, np.ndarray], scoring: Scoring | None = None) -> Self:
        observed, forecast, baseline = (arrays[name] for name in SERIES)
        references = {name: values for name, values in arrays.items() if name in REFERENCES}
        odds = {name: values for name, values in arrays.items() if name not in SERIES + REFERENCES}
        return cls(time, observed, forecast, baseline, references, odds, scoring or Scoring())

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> Self:
        """One after another."""
        arrays = concatenated([part.arrays for part in parts])
        return cls.of(np.concatenate([part.time for part in parts]), arrays)

    @property
    def distribution(self) -> Distribution:
        """Of each forecast, if the hindcast has probabilities."""
        return Distribution.of(self.odds)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in SERIES} | self.references | self.odds

    def take(self, samples: np.ndarray | slice = slice(None), targets: np.ndarray | slice = slice(None)) -> Self:
        scoring = self.scoring
        if scoring.against_trend is not None:
            scoring = replace(scoring, against_trend=scoring.against_trend[targets])
        arrays = {name: values[:, targets][samples] for name, values in self.arrays.items()}
        return self.of(self.time[samples], arrays, scoring)

    def blocks(self) -> Iterator[Self]:
        """Some targets at a time, in double precision. Each is scored as it is among all the others."""
        if self.observed.size <= BLOCK_VALUES:
            yield self
            return
        places = self.observed.shape[1]
        count = max(min(ceil(self.observed.size / BLOCK_VALUES), places // 2), 1)  # none is a lone target
        for number in range(count):
            some = slice(number * places // count, (number + 1) * places // count)
            arrays = {name: np.ascontiguousarray(values[:, some], float) for name, values in self.arrays.items()}
            block = self.of(self.time, arrays, replace(self.scoring, against_trend=self._against_trend[some]))
            vars(block)["scored"] = self.scored[:, some]
            yield block

    def _by_block(self, measure: Callable[[Self], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        parts = [measure(block) for block in self.blocks()]
        return {name: np.concatenate([part.pop(name) for part in parts], axis=-1) for name in list(parts[0])}

    @cached_property
    def resampled(self) -> dict[str, Any]:
        """What `verify.uncertainty` has found of it so far."""
        return {}

    @cached_property
    def scored(self) -> np.ndarray:
        """A place with too few samples has none scored: a ratio of a few errors could swamp the mean of all."""
        known = np.isfinite(self.observed + self.forecast + sum(self.references.values()))
        counts = known.sum(axis=0)
        needed = min(ENOUGH_TEST_YEARS * len(np.unique(self.time % 12)), counts.max() / 2)
        return known & (counts >= max(needed, min(MIN_TEST_SAMPLES, counts.max())))

    @property
    def places_left_out(self) -> int:
        return int((~self.scored.any(axis=0)).sum())

    @property
    def anomalies(self) -> tuple[np.ndarray, np.ndarray]:
        """Observed and forecast, less the baseline; both NaN where a sample is not scored."""
        baseline = self._where_scored(self.baseline)
        return self.observed - baseline, self.forecast - baseline

    @property
    def departures(self) -> tuple[np.ndarray, np.ndarray]:
        """Observed and forecast, less the observations' mean or annual cycle: what events are defined on."""
        return self.observed - self._centre, self.forecast - self._centre

    @property
    def correlated(self) -> tuple[np.ndarray, np.ndarray]:
        """Observed and forecast, each less its own mean or annual cycle: what `cor` is Pearson's r of."""
        return self.observed - self._centre, self.forecast - self._centre_of(self.forecast)

    @cached_property
    def _centre(self) -> np.ndarray:
        return self._centre_of(self.observed)

    def _centre_of(self, values: np.ndarray) -> np.ndarray:
        """Not the baseline, but for the papers: its errors would be in both series, and would correlate."""
        if self.scoring.papers_anomalies:
            return self._where_scored(self.baseline)
        calendar_months = len(np.unique(self.time % 12))
        if calendar_months > 1 and len(self.time) < MIN_CYCLE_YEARS * calendar_months:
            return self._where_scored(self.references["climatology"])
        return self._where_scored(scores.annual_cycle(self._where_scored(values), self.time))

    def _where_scored(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.scored, values, np.nan)

    def _mean_squared_error(self, forecast: np.ndarray) -> np.ndarray:
        return scores.mean(self._where_scored((forecast - self.observed) ** 2))

    def trend_advantage(self) -> np.ndarray:
        """[network]: above zero where the trended climatology is harder to beat than the flat one.

        It sums the logarithm of their errors' ratio over the places, so that neither has skill against the harder.
        """
        flat, trended = (self._mean_squared_error(self.references[name]) for name in ("climatology", "trend"))
        both_err = (flat > 0) & (trended > 0)
        ratio = np.divide(flat, trended, out=np.ones(len(flat)), where=both_err)
        return np.log(ratio).reshape(self.scoring.networks, -1).sum(axis=1)

    @cached_property
    def _against_trend(self) -> np.ndarray:
        if self.scoring.against_trend is not None:
            return self.scoring.against_trend
        return with_one_reference([self])[0]._against_trend

    @property
    def reference(self) -> str:
        """Which of the references `msss` is measured against: `climatology` or `trend`."""
        return "trend" if self._against_trend[0] else "climatology"

    @property
    def _reference_forecast(self) -> np.ndarray:
        return np.where(self._against_trend, self.references["trend"], self.references["climatology"])

    @property
    def category(self) -> np.ndarray:
        observed = self._where_scored(self.observed)
        return probabilistic.categories(observed, self.odds["tercile_lower"], self.odds["tercile_upper"])

    def chances(self, prefix: str = "") -> np.ndarray:
        return np.array([self.odds[prefix + name] for name in CATEGORIES])

    @cached_property
    def statistics(self) -> scores.Statistics:
        """NaN where a sample does not count."""
        reference = self._reference_forecast - self._centre
        result = scores.statistics(self.time, *self.departures, self.correlated[1], reference)
        if not self.odds:
            return result
        category = np.where(np.isnan(self.odds["p_below"]), np.nan, self.category)
        result["climatology_rps"] = probabilistic.ranked_probability_score(np.full(3, 1 / 3), category)
        for prefix in ("", "baseline_"):
            lower, upper = self.odds[prefix + "lower"], self.odds[prefix + "upper"]
            covered = (lower <= self.observed) & (self.observed <= upper)
            result[prefix + "coverage"] = np.where(self.scored & np.isfinite(lower), covered, np.nan)
            result[prefix + "rps"] = probabilistic.ranked_probability_score(self.chances(prefix), category)
        crps = {name: self._where_scored(values) for name, values in self.odds.items() if name.endswith("crps")}
        return result | crps

    def column_scores(self, names: Collection[str] | None = None) -> dict[str, np.ndarray]:
        """[target] scores: all, or those named. NaN for a target that has no sample to score."""
        return self._by_block(lambda block: block.weighted_scores(None, slice(None), names))

    def weighted_scores(
        self, weights: np.ndarray | None, targets: np.ndarray | slice, names: Collection[str] | None
    ) -> dict[str, np.ndarray]:
        """With [resample, sample] weights that sum to 1, [resample, target]. It is for one of the `blocks`."""
        needed = [*names, "cor"] if names is not None and "abs_cor" in names else names
        result = scores.scores({name: values[:, targets] for name, values in self.statistics.items()}, weights, needed)
        if not self.scoring.opposite_events:
            result.pop("far", None)
        if self.observed.shape[1] > 1 and (names is None or "abs_cor" in names):
            result["abs_cor"] = np.abs(result["cor"])
        return result

    def column_msss(self) -> np.ndarray:
        """As in `column_scores`, without the cost of the others."""
        return scores.skill(self._mean_squared_error(self.forecast), self._mean_squared_error(self._reference_forecast))

    def msss(self) -> float:
        return float(scores.mean(self.column_msss()))

    def as_reference(self, name: str) -> Self:
        """A reference in the place of the forecast, on the same samples."""
        scoring = replace(self.scoring, against_trend=self._against_trend)
        return replace(self, forecast=self._where_scored(self.references[name]), odds={}, scoring=scoring)

    @cached_property
    def scores_by_place(self) -> dict[str, np.ndarray]:
        """`column_scores`, with the counts of events and `groc`, which no resampling needs."""
        return self._by_block(Predictions._scores_with_counts)

    def _scores_with_counts(self) -> dict[str, np.ndarray]:
        columns = self.weighted_scores(None, slice(None), None)
        for name in COUNTS:
            columns[name] = np.where(self.scored.any(axis=0), np.nansum(self.statistics[name], axis=0), np.nan)
        if self.odds:
            columns["groc"] = probabilistic.generalised_roc(self.chances(), self.category)
            columns["baseline/groc"] = probabilistic.generalised_roc(self.chances("baseline_"), self.category)
        return columns

    def own_scores(self) -> dict[str, float]:
        """Each score's mean over the targets that have it. Only `false_alarm_ratio` may be NaN."""
        return {"n": len(self.time)} | _means(self.scores_by_place)

    @cached_property
    def all_scores_by_place(self) -> dict[str, np.ndarray]:
        """With the scores of ranks, and each reference's, as in `persistence/cor`."""
        return self.scores_by_place | self._by_block(Predictions._further_scores)

    def _further_scores(self) -> dict[str, np.ndarray]:
        result = {"spearman": scores.rank_correlation(*self.correlated)}
        if self.odds:
            result["roc_below"] = probabilistic.roc_area(self.odds["p_below"], self.category, 0)
            result["roc_above"] = probabilistic.roc_area(self.odds["p_above"], self.category, 2)
        for reference in self.references:
            theirs = self.as_reference(reference).column_scores()
            result |= {f"{reference}/{name}": values for name, values in theirs.items()}
        return result

    def scores(self) -> dict[str, float]:
        """The means of `all_scores_by_place`, and how many places they are of."""
        result = {"n": len(self.time)} | _means(self.all_scores_by_place)
        places = self.observed.shape[1]
        if places > 1:
            result |= {"places": places - self.places_left_out, "places_left_out": self.places_left_out}
        return result


def _means(by_place: dict[str, np.ndarray]) -> dict[str, float]:
    means = {name: float(scores.mean(values)) for name, values in by_place.items()}
    return {name: value for name, value in means.items() if np.isfinite(value) or name.endswith("false_alarm_ratio")}


def kept_precision(values: int) -> type[np.floating]:
    """Of a hindcast of that many samples and places. A large one is held as a grid is stored, in half the memory."""
    return np.float32 if values >= SINGLE_PRECISION_FROM else np.float64


def left_out_in_words(left_out: int, places: int) -> str:
    verb = "has too few test samples, and enters" if left_out == 1 else "have too few test samples, and enter"
    return f"{left_out:,} of the {places:,} places {verb} no score."


def with_one_reference(cases: Sequence[Predictions]) -> list[Predictions]:
    """The cases of one run, with `msss` against the climatology that is the harder to beat over them all."""
    advantage = np.sum([case.trend_advantage() for case in cases], axis=0)
    against_trend = np.repeat(advantage > 0, cases[0].observed.shape[1] // len(advantage))
    return [replace(case, scoring=replace(case.scoring, against_trend=against_trend)) for case in cases]
