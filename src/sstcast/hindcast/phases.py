"""The chances of an SST index's phases in overlapping three-month seasons, from the forecasts of single months."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from sstcast.climate.anomalies import Climatology
from sstcast.hindcast.loop import Hindcast

SEASON = 3  # months


class Month(NamedTuple):
    """Of an anomaly. One that has been observed has no spread."""

    mean: float
    spread: float = 0.0


def observed_anomalies(result: Hindcast, normal: tuple[int, int]) -> pd.Series:
    """By month, from the mean of those years."""
    target = result.plan.preparations[-1].task.target
    is_normal = (target.months // 12 >= normal[0]) & (target.months // 12 <= normal[1])
    usual = Climatology.fit(target.months[is_normal], target.values[is_normal], trend=False)
    return pd.Series((target.values - usual.at(target.months))[:, 0], target.months).dropna()


def error_correlation(results: Sequence[Hindcast]) -> pd.DataFrame:
    """[lead, lead]: between the errors of forecasts from one start, in the last fold's training years."""
    errors = {}
    for result in results:
        plan = result.plan
        train, prepared, timing = plan.folds[-1].train, plan.preparations[-1], plan.samples.timing
        fitted = result.forecasters[-1].forecast(timing.time[train], prepared.windows[train])
        errors[plan.task.case.lead] = pd.Series(
            (prepared.samples.observed[train] - fitted)[:, 0], timing.last_usable[train]
        )
    # A model that fits its training years exactly leaves no errors, and the widest seasons are then the safest.
    return pd.DataFrame(errors).corr().fillna(1)


def season_chances(months: Mapping[int, Month], correlation: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """By the lead of its last month: each season whose months are all given, and whose last is forecast.

    `months` are by lead, and the last one observed has lead 0. A season's mean is normal, as its months are.
    """
    rows = {}
    for last in sorted(lead for lead in months if lead > 0):
        leads = range(last + 1 - SEASON, last + 1)
        if any(lead not in months for lead in leads):
            continue
        ahead = [lead for lead in leads if lead > 0]
        spreads = np.array([months[lead].spread for lead in ahead])
        mean = np.mean([months[lead].mean for lead in leads])
        spread = np.sqrt(spreads @ correlation.loc[ahead, ahead].to_numpy() @ spreads) / SEASON
        below, not_above = ndtr((np.array([-threshold, threshold]) - mean) / spread)
        rows[last] = mean, spread, below, not_above - below, 1 - not_above, SEASON - len(ahead)
    columns = ["anomaly", "spread", "p_negative", "p_neutral", "p_positive", "months_observed"]
    return pd.DataFrame(list(rows.values()), list(rows), columns)
