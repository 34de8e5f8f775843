"""Fitting an operator to the months that a training set's windows hold."""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sstcast.climate.baselines import Baselines
from sstcast.models.auto.operator.equations import Equations
from sstcast.models.auto.operator.prior import prior_spreads
from sstcast.models.auto.operator.stepping import LONGEST_WINDOW, Operator, products, stepped, terms
from sstcast.models.base import TrainingSet

MOST_INDICES = 12  # in the state; the regressions read the rest
MOST_LASTING = 0.99
HELD_OUT_BLOCKS = 4
LARGEST_GAIN = 2.5  # times the usual: a month that hardly varies, such as a dry one, would magnify every error
TREND_MONTHS = 3  # of lead, for which the forecast has all of the target's earned trend
SURE_SHARES = (0.95, 0.99)  # of a trend that is earned: from where it begins to count as sure, to where it does


class Fitted(NamedTuple):
    operator: Operator
    held_out: np.ndarray  # [row]: each training row's forecast, from coefficients that were fitted without its years


class Series(NamedTuple):
    """The months that the windows hold, each once."""

    months: np.ndarray  # without a gap
    values: np.ndarray  # [month, index]
    is_known: np.ndarray  # [month]
    rows: np.ndarray  # where each training row's window ends


class Trend(NamedTuple):
    """The target's, as far as it is earned."""

    predictor: np.ndarray  # that tells the time; one or none
    by_predictor: float = 0.0
    by_month: float = 0.0
    sureness: float = 0.0


def fit_operator(training: TrainingSet) -> Fitted | None:
    """None unless the set is of one monthly series, with its own past and no field."""
    offered = _indices(training)
    if not len(offered):
        return None
    x, timing = training.x, training.timing
    lead, steps = int(timing.target_last[0] - timing.last_usable[0]), min(x.shape[1], LONGEST_WINDOW)
    months, values, is_known, rows = series = _series(x[:, :, offered], timing.last_usable)
    starts = np.flatnonzero(is_known[:-1] & is_known[1:])
    if not len(starts):
        return None

    gain, trend = _gain(series, lead, training), _trend(series, training)
    level = trend.by_predictor * x[:, -1, trend.predictor].sum(axis=1)
    values[:, 0] -= level[0] + trend.by_month * (months - timing.last_usable[0])
    centre, scale = values[is_known].mean(axis=0), values[is_known].std(axis=0).clip(min=1e-6)
    values = (values - centre) / scale * is_known[:, None]
    lasting, order = _ranked(values[starts], values[starts + 1])
    values, lasting = values[:, order], lasting[order]

    windows = sliding_window_view(np.pad(values, [(steps - 1, 0), (0, 0)]), steps, axis=0).T
    usual = products(values[starts].T).mean(axis=1)
    changes = values[starts + 1] - lasting * values[starts]
    equations = Equations(terms(windows[..., starts], months[starts] % 12, usual), changes)
    # Each block of rows is held out with every month up to its last target. The last row fills the last block.
    size = ceil(len(rows) / HELD_OUT_BLOCKS)
    blocks = rows[np.arange(HELD_OUT_BLOCKS * size).clip(max=len(rows) - 1)].reshape(HELD_OUT_BLOCKS, size)
    left_out = [slice(*starts.searchsorted([block[0], block[-1] + lead])) for block in blocks]
    noise = 1 - lasting[:, None] ** 2
    coef = equations.solved(noise / prior_spreads(len(order), len(offered), steps) ** 2, left_out)
    coef[:, range(len(order)), range(len(order))] += lasting

    calendar = np.array(training.with_role("calendar"))
    first_of_month = np.unique(timing.last_usable % 12, return_index=True)[1]
    operator = Operator(
        state=offered[order],
        centre=centre[order],
        scale=scale[order],
        trend=trend.predictor,
        target_trend=np.array([trend.by_predictor, trend.by_month]) / scale[0],
        # Later a doubtful trend fades as an anomaly would, and is left to the regressions.
        trend_kept=np.array(max(max(lasting[0], 0) ** max(lead - TREND_MONTHS, 0), trend.sureness)),
        calendar=calendar,
        calendar_values=x[first_of_month, -1][:, calendar],
        usual_products=usual,
        coef=coef[0],
        lead=np.array(lead),
        gain=gain * scale[0],
    )
    departures = stepped(windows[..., blocks].swapaxes(1, 2), months[blocks] % 12, coef[1:], usual, lead)
    held_out = departures.ravel()[: len(rows)] + operator.trend_kept * level / scale[0]
    return Fitted(operator, operator.gain[timing.last_usable % 12] * held_out)


def _indices(training: TrainingSet) -> np.ndarray:
    """The target's own past, and then the other indices that vary."""
    own_past, others = training.with_role("own past"), training.with_role("")
    applies = (
        len(own_past) == training.y.shape[1] == 1
        and not training.is_residual
        and not any(training.features[number].source for number in others)  # only a field's predictors have one
        and training.with_role("calendar")
        and len(np.unique(training.timing.last_usable % 12)) == 12
    )
    indices = np.array(own_past + others if applies else [], int)
    varies = np.ptp(training.x[:, -1, indices], axis=0) > 1e-9
    return indices[varies & varies[:1]]


def _series(x: np.ndarray, last_usable: np.ndarray) -> Series:
    months = np.arange(last_usable[0] - x.shape[1] + 1, last_usable[-1] + 1)
    rows = last_usable - months[0]
    values, is_known = np.zeros((len(months), x.shape[2])), np.zeros(len(months), bool)
    held = rows[:, None] - np.arange(x.shape[1])[::-1]
    values[held], is_known[held] = x, True
    return Series(months, values, is_known, rows)


def _gain(series: Series, lead: int, training: TrainingSet) -> np.ndarray:
    """For each calendar month of the start: the scale of `y`, over that of the same values as its own past."""
    targets = series.rows + lead
    is_both = np.isin(targets, np.flatnonzero(series.is_known))
    own, y = series.values[targets[is_both], 0], training.y[is_both, 0]
    month = training.timing.last_usable[is_both] % 12
    own -= (np.bincount(month, own, 12) / np.bincount(month, minlength=12).clip(min=1))[month]
    gain = np.bincount(month, own * y, 12) / np.bincount(month, own**2, 12).clip(min=1e-12)
    return gain.clip(0, LARGEST_GAIN * training.y.std() / series.values[series.is_known, 0].std())


def _trend(series: Series, training: TrainingSet) -> Trend:
    """None where the baseline has settled the trend, and so no predictor tells the time."""
    predictor = np.flatnonzero([feature.kind == "trend" for feature in training.features])
    if not len(predictor):
        return Trend(predictor)
    baselines = Baselines.fit(series.months[series.is_known], series.values[series.is_known, :1])
    earned, whole = baselines.earned.value[0], baselines.lines.slope[0]
    months_per_unit = np.ptp(series.rows) / np.ptp(training.x[:, -1, predictor])
    sureness = float(np.interp(earned / whole, SURE_SHARES, (0, 1))) if whole else 0.0
    return Trend(predictor, earned * months_per_unit, earned, sureness)


def _ranked(now: np.ndarray, then: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index's persistence; and the state, in order of how much they feed the target and for how long."""
    lasting = ((now * then).sum(axis=0) / (now**2).sum(axis=0).clip(min=1e-12)).clip(-MOST_LASTING, MOST_LASTING)
    lasting *= np.abs(lasting) > 3 / np.sqrt(len(now))  # less may well be chance
    target = now[:, 0]
    apart = now - np.outer(target, target @ now / max(target @ target, 1e-12))
    explained = ((then[:, 0] - lasting[0] * target) @ apart) ** 2 / (apart**2).sum(axis=0).clip(min=1e-3)
    feeds = explained / (1 - lasting**2)
    feeds[0] = np.inf
    return lasting, np.argsort(-feeds, kind="stable")[:MOST_INDICES]
