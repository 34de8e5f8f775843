"""The outlook of an SST index by three-month season: the chances of its phases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from scipy.special import ndtri

from sstcast.climate.months import from_dates, months_of, to_dates
from sstcast.climate.phases import SstIndex
from sstcast.climate.seasons import Season
from sstcast.hindcast.outlook import Outlook
from sstcast.hindcast.phases import SEASON, Month, error_correlation, observed_anomalies, season_chances
from sstcast.plots.phases import CHANCES, phases_figure
from sstcast.reports.bulletin.summary import grade
from sstcast.reports.bulletin.wording import months_in_words, percent_in_words
from sstcast.reports.words import capitalised, counted, listed
from sstcast.verify.distribution import INTERVAL
from sstcast.verify.predictions import Predictions
from sstcast.verify.probabilistic import whole_percents

RECENT_MONTHS = 18  # in the plume


@dataclass(frozen=True)
class Phases:
    index: SstIndex
    recent: pd.Series  # the latest anomalies, by date
    monthly: xr.Dataset  # the outlook's, in anomalies from its normal
    seasons: pd.DataFrame  # as in phases.csv
    issued: pd.DataFrame  # the same, with climatology in the seasons that have no skill
    tested: Predictions | None  # of the first lead

    @classmethod
    def of(cls, index: SstIndex, outlook: Outlook, monthly: xr.Dataset, tested: Predictions | None) -> Self:
        record = observed_anomalies(outlook.results[0], outlook.normal_years)
        observed = record.iloc[-RECENT_MONTHS:]
        months = {int(month) - outlook.as_of: Month(value) for month, value in observed.items()}
        leads = monthly.lead.to_numpy()
        for lead, mean, spread in zip(
            leads.tolist(), monthly.distribution_mean.values, monthly.distribution_spread.values, strict=True
        ):
            months[lead] = Month(mean, spread)
        table = season_chances(months, error_correlation(outlook.results), index.threshold)

        lasts = outlook.as_of + table.index.to_numpy(int)
        half_width = ndtri((1 + INTERVAL) / 2) * table.spread
        of_seasons = [(leads > last - SEASON) & (leads <= last) for last in table.index]
        seasons = table.assign(
            time=to_dates(lasts + 1 - SEASON),
            season=[Season(last % 12, SEASON).of_year(last // 12) for last in lasts.tolist()],
            lower=table.anomaly - half_width,
            upper=table.anomaly + half_width,
            hindcast_msss=np.array([monthly.hindcast_msss.values[months].mean() for months in of_seasons]),
            skilful=np.array([monthly.skilful.values[months].mean() > 0.5 for months in of_seasons], bool),
        )
        order = ["time", "season", *CHANCES, "anomaly", "lower", "upper", "spread", "months_observed"]
        seasons = seasons[[*order, "hindcast_msss", "skilful"]].reset_index(drop=True)
        issued = seasons.copy()
        for row in np.flatnonzero(~seasons.skilful):
            usual = _climatology(record, int(lasts[row]) % 12, outlook.normal_years, index.threshold)
            issued.loc[row, list(usual)] = list(usual.values())
        return cls(index, observed.set_axis(to_dates(observed.index.to_numpy())), monthly, seasons, issued, tested)

    @property
    def has_forecast(self) -> bool:
        return bool(self.monthly.skilful.any())

    @property
    def table(self) -> pd.DataFrame:
        """As text."""
        seasons = self.issued
        percents = whole_percents(seasons[list(CHANCES)].to_numpy(float))
        phases = zip(self.index.phases, percents.T, strict=True)
        return pd.DataFrame(
            {
                "Months": [self._months(row, short=True) for row in seasons.index],
                **{capitalised(name): list(map(percent_in_words, row)) for name, row in phases},
                **_anomalies_in_words(seasons),
            }
        )

    @property
    def monthly_table(self) -> pd.DataFrame:
        """As text."""
        months = pd.DataFrame({name: variable.values for name, variable in self.monthly.data_vars.items()})
        months = months.assign(anomaly=months.issued_forecast, lower=months.issued_lower, upper=months.issued_upper)
        labels = [months_in_words(month, month, short=True) for month in months_of(self.monthly.time)]
        return pd.DataFrame({"Month": labels} | _anomalies_in_words(months))

    @property
    def sentences(self) -> list[str]:
        """The first is the headline."""
        last_read = int(from_dates(self.recent.index[-1:])[0])
        latest = f"{self.index.title} was {self.recent.iloc[-1]:+z.2f} °C in {months_in_words(last_read, last_read)}."
        if self.seasons.empty:
            return [
                latest,
                "No three-month season has all its months; train more leads, as in data.leads=[1,2,3].",
            ]
        negative, _, positive = self.index.phases
        limit = self.index.threshold
        meaning = f"A three-month mean under -{limit} °C counts as {negative}, and one over +{limit} °C as {positive}."
        skilful = self.seasons[self.seasons.skilful]
        if skilful.empty:
            return ["No skill, so this shows climatology: how often each phase came in past years.", latest, meaning]
        percents = pd.DataFrame(whole_percents(skilful[list(CHANCES)].to_numpy(float)), skilful.index)
        likeliest = percents.idxmax(axis=1)
        turns: list[str] = []
        for _, spell in likeliest.groupby(likeliest.diff().ne(0).cumsum()):
            phase, first = int(spell.iloc[0]), spell.index[0]
            chance = f"{self._months(first)} ({percent_in_words(percents.loc[first, phase])})"
            if len(spell) > 1:
                last = spell.index[-1]
                chance += f", and until {self._months(last)} ({percent_in_words(percents.loc[last, phase])})"
            turns.append(f"{capitalised(self.index.phases[phase])} is {'then ' * bool(turns)}likeliest in {chance}.")
        return [*turns, latest, meaning]

    @property
    def trust(self) -> str:
        if self.tested is None:
            return "It has not been tested on past years, so do not rely on it."
        opening = f"Tested on {self.tested.time[0] // 12} to {self.tested.time[-1] // 12}, this method"
        skilful = self.monthly.isel(time=self.monthly.skilful.values == 1)
        if not skilful.sizes["time"]:
            return f"{opening} did not beat climatology by more than luck explains."
        furthest = {grade(msss): int(lead) for msss, lead in zip(skilful.hindcast_msss, skilful.lead, strict=True)}
        reaches = listed([f"{word} up to {counted(lead, 'month')} ahead" for word, lead in furthest.items()])
        rest = "" if self.monthly.skilful.all() else " Where it had none, the numbers are climatology's."
        return f"{opening} beat climatology by more than luck explains. Its skill was {reaches}.{rest}"

    def figure(self) -> Figure:
        return phases_figure(self.recent, self.monthly, self.issued, self.index)

    def _months(self, row: int, *, short: bool = False) -> str:
        first = int(from_dates([self.seasons.time[row]])[0])
        return months_in_words(first, first + SEASON - 1, short=short)


def _climatology(anomalies: pd.Series, last: int, years: tuple[int, int], threshold: float) -> dict[str, float]:
    """Of the normal years' seasons that end in that calendar month."""
    means = anomalies.reindex(range(anomalies.index[0], anomalies.index[-1] + 1)).rolling(SEASON).mean()
    usual = means.reindex(12 * np.arange(years[0], years[1] + 1) + last).dropna()
    shares = (usual < -threshold).mean(), (usual.abs() <= threshold).mean(), (usual > threshold).mean()
    lower, upper = usual.quantile([(1 - INTERVAL) / 2, (1 + INTERVAL) / 2])
    return dict(zip(CHANCES, shares, strict=True)) | {"anomaly": 0.0, "lower": lower, "upper": upper}


def _anomalies_in_words(rows: pd.DataFrame) -> dict[str, list[str]]:
    spans, skills = zip(rows.lower, rows.upper, strict=True), zip(rows.hindcast_msss, rows.skilful, strict=True)
    return {
        "Anomaly (°C)": [f"{anomaly:+z.2f}" for anomaly in rows.anomaly],
        "Range (°C)": [f"{lower:+z.2f} to {upper:+z.2f}" for lower, upper in spans],
        "Skill": [grade(msss) if has else "untested" if np.isnan(msss) else "no skill" for msss, has in skills],
    }
