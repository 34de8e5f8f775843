"""The statistics of daily rain against xclim's and accord-deepscale's on one core, and how true their chances come.

The rain is that of the tests' weather generator, whose rainy season follows a known index.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import xclim.compute
from deepscale.aggregations import onset
from harness import Side, compare, one_core, timed

import sstcast
from sstcast.climate.seasons import Season
from sstcast.climate.spi import spi
from sstcast.data.own import Input
from sstcast.data.own.opening import open_target
from sstcast.data.own.rain_statistics import statistic_of
from sstcast.settings.rain import RULES_READ

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.weather import FIRST_YEAR, weather

YEARS, PLACES = 40, 500
NETWORKS, STATIONS, FIRST_SEED = 12, 20, 100  # the distribution's constants were chosen on the seeds 0 to 7


def against_peers() -> None:
    rain = weather(YEARS, PLACES)[0].assign_attrs(units="mm/day")

    def ours(statistic: str, last_months: Sequence[int]) -> np.ndarray:
        """[year and season, place]"""
        opened = replace(daily, given=replace(daily.given, statistic=statistic))
        found = []
        for last in last_months:
            ends = 12 * np.arange(FIRST_YEAR, FIRST_YEAR + YEARS) + last
            values = statistic_of(opened, Season(last, 3)).read(ends).values
            found.append(spi(ends, values) if statistic == "spi" else values)
        return np.stack(found, axis=1).reshape(-1, PLACES)

    def their_onset() -> np.ndarray:
        """It gives the wet spell's first day, rainy or not; and to it a day of exactly 1 mm is dry."""
        spell = onset(rain, "OND", dry_spell_mm=0.999, accum_mm=19.999).step.transpose("year", ...)
        spell = spell.sel(year=range(FIRST_YEAR, FIRST_YEAR + YEARS)).to_numpy()
        first = np.flatnonzero((rain.time.dt.month == 10) & (rain.time.dt.day == 1))[:, None]
        days = first + np.nan_to_num(spell).astype(int) + np.arange(3)[:, None, None]
        return np.fmin(spell + (rain.to_numpy()[days, np.arange(PLACES)] >= 1).argmax(axis=0), 92)

    def their_spi() -> np.ndarray:
        totals = whole_years.resample(time="QS").sum().assign_attrs(units="mm/day")
        totals = totals.resample(time="MS").asfreq()  # it fits each calendar month, and skips those that are empty
        index = xclim.compute.standardized_precipitation_index(totals, None, 1, "gamma", "APP", {"floc": 0})
        return index.transpose("time", ...).to_numpy()[::3].clip(-3.09, 3.09)

    daily = open_target(Input(rain))
    whole_years = rain.sel(time=slice(None, str(FIRST_YEAR + YEARS - 1)))
    peers: dict[str, Callable[[], Any]] = {
        "rainy_days": lambda: xclim.compute.wetdays(whole_years, "1 mm/day", "QS"),
        "days_above": lambda: xclim.compute.wetdays(whole_years, "20 mm/day", "QS"),
        "dry_spell": lambda: xclim.compute.maximum_consecutive_dry_days(whole_years, freq="QS").transpose("time", ...),
        "spi": their_spi,
        "onset": their_onset,
    }
    for statistic, theirs in peers.items():
        peer, last_months = ("accord-deepscale", [11]) if statistic == "onset" else ("xclim", [2, 5, 8, 11])
        seconds, found = timed(partial(ours, statistic, last_months), repeats=2)
        their_seconds, expected = timed(theirs, repeats=2)
        agreement = np.isclose(found, expected, rtol=0, atol=1e-6, equal_nan=True).mean()
        job = f"{statistic}: {len(found)} seasons at {PLACES} stations"
        sides = Side("sstcast", seconds, agreement), [Side(peer, their_seconds, 1)]
        compare(job, *sides, skill="agreement", tolerance=0)


def calibration() -> None:
    """Each pair is the mean chance that was given, and the share that came true."""
    networks = [weather(YEARS, STATIONS, FIRST_SEED + number, wetness=(0.3, 0.9)) for number in range(NETWORKS)]
    print("\nstatistic      rpss  80% held  tercile <20%   tercile >50%   above, 5-15%   above, 85-95%  none")
    for statistic in RULES_READ:
        season = "ONDJFM" if statistic in ("cessation", "season_length") else "OND"
        settings = {"extractor": "lags", "statistic": statistic, "threads": 1}
        runs = [sstcast.train(rain, season, indices=index, **settings) for rain, index in networks]
        found = xr.concat([run.predictions for run in runs], "network")
        levels = np.linspace(float(found.observed.min()), float(found.observed.max()), 25)
        thresholds = xr.DataArray(levels, dims="threshold")
        above = xr.concat([run.chance_above(thresholds) for run in runs], "network")
        outer = xr.concat([found.p_below, found.p_above], "side")
        in_outer = xr.concat([found.observed < found.tercile_lower, found.observed > found.tercile_upper], "side")
        pairs = [came_true(outer, in_outer, 0, 0.2), came_true(outer, in_outer, 0.5, 1)]
        pairs += [came_true(above, found.observed > thresholds, *chances) for chances in ((0.05, 0.15), (0.85, 0.95))]
        if bound := {"onset": "ceiling", "cessation": "ceiling", "season_length": "floor"}.get(statistic):
            pairs.append(came_true(found[f"at_{bound}"], found.observed == found[bound], 0, 1))
        rpss, held = (np.mean([run.scores[name].mean() for run in runs]) for name in ("rpss", "coverage"))
        print(f"{statistic:14} {rpss:.2f}  {held:<9.1%} {' '.join(f'{pair:14}' for pair in pairs)}", flush=True)


def came_true(chance: xr.DataArray, happened: xr.DataArray, least: float, most: float) -> str:
    among = (chance >= least) & (chance <= most)
    return f"{float(chance.where(among).mean()):.1%}, {float(happened.where(among).mean()):.1%}"


if __name__ == "__main__":
    with one_core():
        against_peers()
        calibration()
