"""Shapley values for a hindcast's samples, each from its own fold's model and training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sstcast.explain.shapley import EXACT_PLAYERS, Predict, Shapley, shapley
from sstcast.explain.sources import by_coalitions, by_source, source_members
from sstcast.hindcast import Hindcast
from sstcast.models.auto import Auto
from sstcast.models.base import Model, flat
from sstcast.models.scaling import Scaling
from sstcast.parallel import map_threads
from sstcast.verify.scores import mean

PIECE = 32  # samples that one thread explains at a time
FORECASTS_AT_ONCE = 2**20  # of [row, target]


@dataclass(frozen=True)
class Attribution:
    """Indexed by month. Tables have a column per predictor; values are in the target's units."""

    values: pd.DataFrame
    errors: pd.DataFrame
    predictors: pd.DataFrame  # their anomalies: the season's mean, or the last usable month
    samples: pd.DataFrame  # base, prediction, observed, baseline, tested

    @property
    def importance(self) -> pd.Series:
        return self.values.abs().mean().sort_values(ascending=False, kind="stable")


def attribute(
    result: Hindcast,
    rows: np.ndarray,
    *,
    background: int,
    exact_players: int = EXACT_PLAYERS,
    orders: int = 2,
    seed: int = 0,
    threads: int | None = None,
) -> Attribution:
    """Of the mean over the targets. A row that no fold tested is explained by the first fold, which trained on it."""
    plan, time = result.plan, result.plan.samples.timing.time
    fold_of = np.zeros(len(time), int)
    tested = np.zeros(len(time), bool)
    for number, fold in enumerate(plan.folds):
        fold_of[fold.test] = number
        tested[fold.test] = True

    def explain(piece: np.ndarray) -> list[pd.DataFrame]:
        number = fold_of[piece[0]]
        forecaster, prepared = result.forecasters[number], plan.preparations[number]
        x = prepared.windows[piece]
        baselines = forecaster.baseline.at(time[piece])
        # A piece's samples are alike, so the first gives the weights of all.
        forecast_here = np.isfinite(baselines[0])
        weights = (forecast_here / max(forecast_here.sum(), 1) * forecaster.baseline.scale_at(time[piece[:1]])).ravel()
        baseline = mean(baselines.T)
        trained = prepared.windows[plan.folds[number].train]
        shown = x.mean(axis=1) if plan.task.is_seasonal else x[:, -1]

        def anomaly(batch: np.ndarray) -> np.ndarray:
            stride = max(FORECASTS_AT_ONCE // len(weights), 1)
            parts = (batch[first : first + stride] for first in range(0, len(batch), stride))
            return np.concatenate([forecaster.anomaly(part) @ weights for part in parts])

        names, is_read = forecaster.names, forecaster.predictors_read()
        if forecaster.model.reads_surroundings or plan.task.models:
            members = source_members(prepared.features)
            found = _of_sources(forecaster.model, anomaly, x, trained, list(members.values()))
            # Each source is shown by the first of its predictors that is read; the trend and the drift, by the date.
            is_time = np.array([feature.role == "time" for feature in prepared.features])
            shown = np.where(is_time, (time[piece, None] - time[plan.tested].mean()) / 12, shown)
            names, shown = list(members), shown[:, [own[is_read[own].argmax()] for own in members.values()]]
        else:
            usual = representative(trained, background)
            found = shapley(anomaly, x, usual, players=is_read, exact_players=exact_players, orders=orders, seed=seed)
        samples = {
            "base": baseline + found.base,
            "prediction": baseline + anomaly(x),
            "observed": mean(prepared.samples.observed[piece].T),
            "baseline": baseline,
            "tested": tested[piece],
        }
        values, errors, predictors = (
            pd.DataFrame(table, time[piece], names) for table in (found.values, found.error, shown)
        )
        # What clipping the forecast adds is no predictor's doing, so it gets a column of its own.
        moved = forecaster.forecast(time[piece], x) - baselines - forecaster.anomaly(x, time[piece])
        rounding = 1e-9 * (1 + np.abs(baseline).max())
        for bound, amounts in (("floor", moved.clip(min=0)), ("ceiling", moved.clip(max=0))):
            amount = mean(amounts.T)
            if np.abs(amount).max() > rounding:
                values[bound] = amount
                errors[bound] = predictors[bound] = 0.0
                samples["prediction"] += amount
        return [values, errors, predictors, pd.DataFrame(samples, time[piece])]

    pieces = _pieces(result, rows, fold_of)
    parts = map_threads(explain, pieces, threads=threads, label="Shapley values")
    # A fold with fewer modes or zones than another owes nothing to those that it lacks.
    return Attribution(*(pd.concat(tables).fillna(0).sort_index() for tables in zip(*parts, strict=True)))


def _of_sources(
    model: Model, predict: Predict, x: np.ndarray, background: np.ndarray, members: list[np.ndarray]
) -> Shapley:
    if not model.reads_surroundings:
        return by_coalitions(predict, x, background, members)
    found = by_source(predict, x, background, members)
    if isinstance(model, Auto) and (operator := model.operator):
        # The effects of the sources that it steps on do not add up. Those of all the others still do.
        interact = np.flatnonzero([np.isin(own, [*operator.state, *operator.trend]).any() for own in members])
        together = by_coalitions(predict, x, background, [members[number] for number in interact])
        found.values[:, interact], found.error[:, interact] = together.values, together.error
    return found


def _pieces(result: Hindcast, rows: np.ndarray, fold_of: np.ndarray) -> list[np.ndarray]:
    """A piece's samples are of one fold, are forecast at the same places, and lie in months that are equally quiet."""
    time = result.plan.samples.timing.time
    pieces = []
    for number in np.unique(fold_of[rows]):
        of_fold = rows[fold_of[rows] == number]
        baseline = result.forecasters[number].baseline
        scales = np.isfinite(baseline.at(time[of_fold])) * baseline.scale_at(time[of_fold])
        kinds = np.unique(scales, axis=0, return_inverse=True)[1].ravel() if len(of_fold) > 1 else np.zeros(1)
        for kind in np.unique(kinds):
            alike = of_fold[kinds == kind]
            pieces += [alike[first : first + PIECE] for first in range(0, len(alike), PIECE)]
    return pieces


def representative(x: np.ndarray, count: int) -> np.ndarray:
    """One row from each of `count` stretches of time, picked so that together they have the mean of all.

    A small background with another mean would shift the base, and every value with it.
    """
    if count >= len(x):
        return x
    centred = flat(Scaling.standard(x).apply(x))
    centred -= centred.mean(axis=0)
    stretches = np.array_split(np.arange(len(x)), count)
    picks = np.array([stretch[len(stretch) // 2] for stretch in stretches])
    total = centred[picks].sum(axis=0)
    for _ in range(2):  # the second sweep mends the early picks, given the later ones
        for slot, stretch in enumerate(stretches):
            total -= centred[picks[slot]]
            picks[slot] = stretch[np.linalg.norm(total + centred[stretch], axis=1).argmin()]
            total += centred[picks[slot]]
    return x[picks]


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` rows, spread over the period."""
    if count >= len(rows):
        return rows
    return rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]


def season_rows(result: Hindcast, year: int, months: list[int]) -> np.ndarray:
    """The samples whose last usable month is in the season that begins in `year`."""
    wanted = 12 * year + months[0] - 1 + (np.array(months) - months[0]) % 12
    return np.flatnonzero(np.isin(result.plan.samples.timing.last_usable, wanted))
