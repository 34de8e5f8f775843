"""The outlook of an SST index by three-month season: the chances of its phases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from scipy.special import ndtri

from sstcast.climate.months import to_dates
from sstcast.climate.phases import SstIndex
from sstcast.climate.seasons import Season
from sstcast.hindcast.outlook import Outlook
from sstcast.hindcast.phases import SEASON, Month, error_correlation, observed_anomalies, season_chances
from sstcast.plots.phases import CHANCES, phases_figure
from sstcast.verify.distribution import INTERVAL

RECENT_MONTHS = 18  # in the plume


@dataclass(frozen=True)
class Phases:
    index: SstIndex
    recent: pd.Series  # the latest anomalies, by date
    monthly: xr.Dataset  # the outlook's, in anomalies from its normal
    seasons: pd.DataFrame  # as in phases.csv

    @classmethod
    def of(cls, index: SstIndex, outlook: Outlook, monthly: xr.Dataset) -> Self:
        observed = observed_anomalies(outlook.results[0], outlook.normal_years).iloc[-RECENT_MONTHS:]
        months = {int(month) - outlook.as_of: Month(value) for month, value in observed.items()}
        leads = monthly.lead.to_numpy()
        for lead, mean, spread in zip(
            leads.tolist(), monthly.distribution_mean.values, monthly.distribution_spread.values, strict=True
        ):
            months[lead] = Month(mean, spread)
        table = season_chances(months, error_correlation(outlook.results), index.threshold)

        lasts = outlook.as_of + table.index.to_numpy(int)
        half_width = ndtri((1 + INTERVAL) / 2) * table.spread
        skill = [monthly.hindcast_msss.values[(leads > last - SEASON) & (leads <= last)].mean() for last in table.index]
        seasons = table.assign(
            time=to_dates(lasts + 1 - SEASON),
            season=[Season(last % 12, SEASON).of_year(last // 12) for last in lasts.tolist()],
            lower=table.anomaly - half_width,
            upper=table.anomaly + half_width,
            hindcast_msss=np.array(skill),
            skilful=np.array(skill) > 0,
        )
        order = ["time", "season", *CHANCES, "anomaly", "lower", "upper", "spread", "months_observed"]
        seasons = seasons[[*order, "hindcast_msss", "skilful"]].reset_index(drop=True)
        return cls(index, observed.set_axis(to_dates(observed.index.to_numpy())), monthly, seasons)

    @property
    def table(self) -> pd.DataFrame:
        """As text."""
        seasons = self.seasons
        percents = _whole_percents(seasons[list(CHANCES)].to_numpy(float))
        return pd.DataFrame(
            {
                "season": seasons.season,
                **{
                    name: list(map(_percent_in_words, row))
                    for name, row in zip(self.index.phases, percents.T, strict=True)
                },
                **_anomalies_in_words(seasons),
            }
        )

    @property
    def monthly_table(self) -> pd.DataFrame:
        """As text."""
        months = pd.DataFrame({name: variable.values for name, variable in self.monthly.data_vars.items()})
        labels = {"month": self.monthly.time.dt.strftime("%Y-%m").values, "lead": self.monthly.lead.values}
        return pd.DataFrame(labels | _anomalies_in_words(months))

    @property
    def latest(self) -> str:
        return f"{self.index.title} was {self.recent.iloc[-1]:+z.2f} °C in {self.recent.index[-1]:%Y-%m}."

    @property
    def meaning(self) -> str:
        if self.seasons.empty:
            return "No three-month season has all its months; train with more leads, as in data.leads=[1,2,3]."
        negative, _, positive = self.index.phases
        limit = self.index.threshold
        return f"A three-month mean under -{limit} °C counts as {negative}, and one over +{limit} °C as {positive}."

    def figure(self) -> Figure:
        return phases_figure(self.recent, self.monthly, self.seasons, self.index)


def _anomalies_in_words(rows: pd.DataFrame) -> dict[str, list[str]]:
    spans = zip(rows.lower, rows.upper, strict=True)
    return {
        "anomaly (°C)": [f"{anomaly:+z.2f}" for anomaly in rows.anomaly],
        f"{INTERVAL:.0%} interval": [f"{lower:+z.2f} to {upper:+z.2f}" for lower, upper in spans],
        "hindcast msss": [_skill_in_words(msss) for msss in rows.hindcast_msss],
    }


def _whole_percents(chances: np.ndarray) -> np.ndarray:
    """[season, phase]. Each row adds up to 100: those that lose most by rounding down are rounded up."""
    percents = np.floor(100 * chances).astype(int)
    rank = (percents - 100 * chances).argsort(axis=1).argsort(axis=1)
    return percents + (rank < 100 - percents.sum(axis=1, keepdims=True))


def _percent_in_words(percent: int) -> str:
    return {0: "<1%", 100: ">99%"}.get(percent, f"{percent}%")


def _skill_in_words(msss: float) -> str:
    if np.isnan(msss):
        return "UNTESTED"
    return f"{msss:z.2f}" if msss > 0 else f"{msss:z.2f}: NO SKILL"
