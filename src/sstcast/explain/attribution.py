"""Shapley values for a hindcast's samples, each from its own fold's model and training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sstcast.explain.shapley import EXACT_PLAYERS, shapley
from sstcast.hindcast import Hindcast
from sstcast.models.base import flat
from sstcast.models.scaling import Scaling
from sstcast.parallel import map_threads
from sstcast.verify.scores import mean

PIECE = 32  # samples that one thread explains at a time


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
    fold_of, tested = np.zeros(len(time), int), np.zeros(len(time), bool)
    for number, fold in enumerate(plan.folds):
        fold_of[fold.test], tested[fold.test] = number, True

    def explain(own: np.ndarray) -> list[pd.DataFrame]:
        number = fold_of[own[0]]
        forecaster, prepared = result.forecasters[number], plan.preparations[number]
        x, baselines = prepared.windows[own], forecaster.baseline.at(time[own])
        # A piece's samples are forecast at the same places, and in months that are equally quiet.
        forecast_here = np.isfinite(baselines[0])
        weights = (forecast_here / max(forecast_here.sum(), 1) * forecaster.baseline.scale_at(time[own[:1]])).ravel()
        baseline = mean(baselines.T)
        found = shapley(
            lambda batch: forecaster.anomaly(batch) @ weights,
            x,
            representative(prepared.windows[plan.folds[number].train], background),
            players=forecaster.predictors_read(),
            exact_players=exact_players,
            orders=orders,
            seed=seed,
        )
        shown = x.mean(axis=1) if plan.task.season else x[:, -1]
        samples = {
            "base": baseline + found.base,
            "prediction": baseline + forecaster.anomaly(x) @ weights,
            "observed": mean(prepared.samples.observed[own].T),
            "baseline": baseline,
            "tested": tested[own],
        }
        tables = [pd.DataFrame(table, time[own], forecaster.names) for table in (found.values, found.error, shown)]
        moved = forecaster.forecast(time[own], x) - baselines - forecaster.anomaly(x, time[own])
        for bound, amounts in (("floor", moved.clip(min=0)), ("ceiling", moved.clip(max=0))):
            if np.abs(amount := mean(amounts.T)).max() > 1e-9 * (1 + np.abs(baseline).max()):
                tables[0][bound], tables[1][bound], tables[2][bound] = amount, 0.0, 0.0
                samples["prediction"] += amount
        return [*tables, pd.DataFrame(samples, time[own])]

    pieces = []
    for number in np.unique(fold_of[rows]):
        of_fold, baseline = rows[fold_of[rows] == number], result.forecasters[number].baseline
        reach = np.isfinite(baseline.at(time[of_fold])) * baseline.scale_at(time[of_fold])
        kinds = np.unique(reach, axis=0, return_inverse=True)[1].ravel() if len(of_fold) > 1 else np.zeros(1)
        for alike in (of_fold[kinds == kind] for kind in np.unique(kinds)):
            pieces += [alike[first : first + PIECE] for first in range(0, len(alike), PIECE)]
    parts = map_threads(explain, pieces, threads=threads, label="Shapley values")
    # A fold with fewer modes or zones than another owes nothing to those that it lacks.
    return Attribution(*(pd.concat(tables).fillna(0).sort_index() for tables in zip(*parts, strict=True)))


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
    for slot, stretch in [*enumerate(stretches)] * 2:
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
