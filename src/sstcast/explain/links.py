"""Which signals a run's forecasts follow, in which direction at each place, and whether the record bears that out.

It needs only the forecasts, so it serves any model and any number of places. No forecast depends on it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr

from sstcast.audit.null_test import discoveries
from sstcast.explain.signals import Signal, departures, standardised
from sstcast.verify.scores import correlation, mean
from sstcast.verify.uncertainty import autocorrelation, memory

SLIGHT = 0.1  # of the target's standard deviation: a smaller effect on a forecast is not told
LEVEL = 0.05  # at which the forecasts must follow a signal
FIRST_RATE, LATER_RATE = 0.1, 0.01  # of false discoveries in the record; a later signal has been searched for harder
AS_GOOD = 0.65  # of the best score: an earlier signal that reaches this is named in its place
WORTH_ADDING = 0.05  # of the first signal's score
MOST_LINKS = 3


@dataclass(frozen=True)
class Link:
    signal: Signal
    effects: np.ndarray  # [place]: the forecast's change for one standard deviation of it, in the target's units
    signs: np.ndarray  # [place]: 1 or -1 where the link is clear, and else 0
    is_borne_out: bool  # whether the outcomes of all years follow it too, at the places that have a sign
    score: float

    @property
    def main_sign(self) -> int:
        """That of most places."""
        return 1 if self.signs.sum() > 0 else -1


class Series(NamedTuple):
    """[sample, column] departures from their own cycle and trend: in the test years, and in all years."""

    tested: np.ndarray
    record: np.ndarray

    def without(self, other: Self) -> "Series":
        """Less their regression on that one."""
        standard = [np.nan_to_num(standardised(values)) for values in other]
        return Series(*(own - z * np.nan_to_num(mean(z * own)) for own, z in zip(self, standard, strict=True)))


@dataclass(frozen=True)
class Evidence:
    """The target's side of a link."""

    time: np.ndarray  # of all the samples
    tested: np.ndarray  # their rows
    target: Series  # the forecasts of the test years, and the outcomes of all years
    spread: np.ndarray  # [place]: of the outcomes

    @classmethod
    def of(cls, time: np.ndarray, observed: np.ndarray, tested_time: np.ndarray, moved: np.ndarray) -> Self:
        """[sample, place] values: `observed` in all of `time`, and how far the forecasts were `moved` in the test."""
        outcomes, forecasts = departures(observed, time), departures(moved, tested_time)
        spread = np.sqrt(mean(outcomes**2))
        spread[~(spread > 0)] = np.nan
        return cls(time, time.searchsorted(tested_time), Series(forecasts, outcomes), spread)

    def series_of(self, signal: Signal) -> Series:
        tested = self.tested
        return Series(departures(signal.series[tested], self.time[tested]), departures(signal.series, self.time))


def links(signals: list[Signal], evidence: Evidence) -> list[Link]:
    """The strongest seas or indices, and then the dynamical model that the forecasts follow most closely."""
    observed = [signal for signal in signals if not signal.reading.is_model]
    of_models = [signal for signal in signals if signal.reading.is_model]
    return [*_stepwise(observed, evidence, MOST_LINKS), *_stepwise(of_models, evidence, 1)]


def _stepwise(signals: list[Signal], evidence: Evidence, most: int) -> list[Link]:
    """A later signal must explain what the earlier ones leave, in the direction that it has by itself."""
    whole = [(signal, evidence.series_of(signal)) for signal in signals]
    left = [(_link(signal, series, evidence, FIRST_RATE), series) for signal, series in whole]
    found: list[Link] = []
    while left and len(found) < most:
        tried = [_later_link(alone, series, evidence) if found else alone for alone, series in left]
        best = max(link.score for link in tried)
        if best <= (WORTH_ADDING * found[0].score if found else 0):
            break
        number = next(number for number, link in enumerate(tried) if link.score >= AS_GOOD * best)
        link, taken = tried[number], left[number][1]
        found.append(link)
        if not link.is_borne_out:
            break
        evidence = replace(evidence, target=evidence.target.without(taken))
        others = left[:number] + left[number + 1 :]
        left = [(alone, series.without(taken)) for alone, series in others if not alone.signal.overlaps(link.signal)]
    return found


def _link(signal: Signal, series: Series, evidence: Evidence, rate: float) -> Link:
    """Its score is the forecasts' variance that it explains, times its effect on the outcomes, over the places."""
    effects, in_record = (mean(standardised(own) * target) for own, target in zip(series, evidence.target, strict=True))
    sizes = np.nan_to_num(np.abs(effects) / evidence.spread)
    is_clear = (sizes >= SLIGHT) & (_p_values(series.tested, evidence.target.tested) < LEVEL)
    agreement = np.nan_to_num(np.sign(effects) * in_record / evidence.spread).clip(min=0)
    is_shown = is_clear & (agreement > 0) & discoveries(_p_values(series.record, evidence.target.record), rate)
    places = is_shown if is_shown.any() else is_clear
    # Where the record agrees with none, the forecasts alone still choose.
    score = float((sizes**2 * (agreement + 0.01))[is_clear].sum())
    return Link(signal, effects, np.where(places, np.sign(effects), 0), bool(is_shown.any()), score)


def _later_link(alone: Link, series: Series, evidence: Evidence) -> Link:
    link = _link(alone.signal, series, evidence, LATER_RATE)
    signs = np.where(link.signs * alone.effects > 0, link.signs, 0)
    kept = np.count_nonzero(signs) / np.count_nonzero(link.signs) if link.is_borne_out else 0.0
    return replace(link, effects=alone.effects, signs=signs, score=link.score * kept)


def _p_values(signal: np.ndarray, target: np.ndarray) -> np.ndarray:
    """[place], two-sided, with Bartlett's effective number of samples. A trend has been fitted to both series."""
    samples = np.isfinite(signal + target).sum(axis=0) / memory(autocorrelation(signal) * autocorrelation(target))
    freedom = (samples - 3).clip(min=1)
    r = correlation(*np.broadcast_arrays(signal, target))
    return 2 * stdtr(freedom, -np.abs(r) * np.sqrt(freedom / (1 - r * r).clip(min=1e-9)))
