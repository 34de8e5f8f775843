"""Seasons of rain and temperature in some 80 countries, by `model=auto` and by what users would run instead.

A task is one country's DJF, MAM, JJA or SON mean. Each test year is forecast from the years before it, and nothing is
read after the month before the season. A score is a mean over the tasks; its 90% interval resamples blocks of years,
the same for all countries and seasons. SSTCAST_SKILL_DATA is the folder that holds countries/.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import sstcast
from sstcast.climate.months import to_dates
from sstcast.data.observed import Observed
from sstcast.models import TrainingSet
from sstcast.models.linear import Linear

LAST_YEAR = 2018
FIRST_TESTED = {1950: 1985, 1979: 1999, 1989: 2004}  # by the first year of a record: all of it, 40 years, and 30
MONTH_BEFORE = {"DJF": 11, "MAM": 2, "JJA": 5, "SON": 8}
REFERENCES = {"rain": "climatology", "temperature": "trend"}
DRY = 10  # mm a month
RESAMPLES, BLOCK_YEARS = 1000, 3


class PrincipalComponents(Linear):
    """CPT's regression on the first 1 to 8 modes. Each place has the number that does best with 5 years left out."""

    def coefficients(self, features: np.ndarray, training: TrainingSet) -> np.ndarray:
        y, rows = training.y, np.arange(len(features))
        coef = np.zeros((features.shape[1], y.shape[1]))
        features = features[:, : max(len(rows) - 7, 1)]  # a short inner fold can fit no more
        errors = np.zeros((features.shape[1], y.shape[1]))
        for row in rows:
            kept = (rows - row + 2) % len(rows) > 4
            centre, usual = features[kept].mean(axis=0), y[kept].mean(axis=0)
            basis, triangle = np.linalg.qr(features[kept] - centre)
            terms = np.linalg.solve(triangle.T, features[row] - centre)[:, None] * (basis.T @ y[kept])
            errors += (usual + terms.cumsum(axis=0) - y[row]) ** 2
        basis, triangle = np.linalg.qr(features)
        is_chosen = np.arange(features.shape[1])[:, None] <= errors.argmin(axis=0)
        coef[: len(triangle)] = np.linalg.solve(triangle, is_chosen * (basis.T @ y))
        return coef


def _as_a_peer_would(variable: str, season: str) -> dict[str, Any]:
    """With the baseline that suits the variable, and the last month's SST."""
    return {"baseline": "flat" if variable == "rain" else "trend", "field_season": MONTH_BEFORE[season]}


@cache
def _coming_sst() -> xr.DataArray:
    """The ocean model's forecast of the next three months' mean, dated by its start. Its base ends at the first."""
    forecast = sstcast.forecast_sst(start=to_dates(np.arange(12 * 1949, 12 * (LAST_YEAR + 1))))
    return forecast.sel(lead=[1, 2, 3]).mean("lead", keep_attrs=True).reset_coords(drop=True).rename(start="time")


def _with_coming_nino34(variable: str, season: str) -> dict[str, Any]:
    nino34 = _coming_sst().sel(lat=slice(-5, 5), lon=slice(190, 240)).mean(["lat", "lon"]).rename("coming_nino34")
    return {"indices": nino34, "indices_season": MONTH_BEFORE[season]}


METHODS: dict[str, Callable[[str, str], dict[str, Any]]] = {
    "auto": lambda *_: {},
    "alone": lambda *_: {"model_sharing": 0},
    "ocean": lambda _, season: {"more": {"coming": sstcast.Input(_coming_sst(), season=MONTH_BEFORE[season])}},
    "ocean-nino34": _with_coming_nino34,
    "ridge": lambda *_: {"model": "ridge"},
    "ridge-0.2.0": lambda *_: {"model": "ridge", "baseline": "trend"},
    "nino34": lambda *task: {"model": "mlr", "extractor": "nino34", **_as_a_peer_would(*task)},
    "cpt-pcr": lambda *task: {
        "model": PrincipalComponents(),
        "extractor": {"name": "eofg", "box": [-30, 30, 0, 360], "modes": 8},
        **_as_a_peer_would(*task),
    },
}


def hindcasts(target: xr.DataArray, sst: xr.DataArray, method: str, first_year: int) -> xr.Dataset:
    """The predictions of every task, by year and task."""
    by_season = []
    for season in MONTH_BEFORE:
        run = sstcast.train(
            target,
            season,
            field=sst,
            years=[first_year, LAST_YEAR],
            split_first=FIRST_TESTED[first_year],
            **METHODS[method](str(target.name), season),
        )
        found = run.predictions.assign_coords(time=run.predictions.time.dt.year)
        if target.name == "rain":
            months = (MONTH_BEFORE[season] + np.arange(3)) % 12 + 1
            in_season = target.sel(time=slice("1950", str(LAST_YEAR))).where(target.time.dt.month.isin(months))
            found = found.isel(station=(in_season.mean("time").sel(station=found.station) >= DRY).values)
        by_season.append(found)
    return xr.concat(by_season, "station", compat="override", coords="minimal").transpose("time", "station")


def skills(found: xr.Dataset, reference: str, weights: np.ndarray) -> dict[str, np.ndarray]:
    """For each row of [resample, year] weights."""
    below, above = found.observed < found.tercile_lower, found.observed > found.tercile_upper
    has_terciles = found.p_below.notnull()
    errors = {
        "skill": ((found.forecast - found.observed) ** 2, (found[reference] - found.observed) ** 2),
        "rpss": (
            ((found.p_below - below) ** 2 + (found.p_above - above) ** 2).fillna(0),
            ((1 / 3 - below) ** 2 + (1 / 3 - above) ** 2) * has_terciles,
        ),
    }
    return {
        name: np.mean(1 - (weights @ ours.values) / (weights @ theirs.values), axis=1)
        for name, (ours, theirs) in errors.items()
    }


def year_weights(years: int) -> np.ndarray:
    """[resample, year]: how often each is drawn. The first row is the test as it was."""
    starts = np.random.default_rng(0).integers(years, size=(RESAMPLES, -(-years // BLOCK_YEARS), 1))
    drawn = ((starts + np.arange(BLOCK_YEARS)) % years).reshape(RESAMPLES, -1)[:, :years]
    return np.vstack([np.ones(years), (drawn[..., None] == np.arange(years)).sum(axis=1)])


def with_interval(values: np.ndarray) -> str:
    """A ratio of errors is biased in a resample, so the interval keeps only the resamples' spread."""
    low, high = values[0] + np.quantile(values[1:] - values[1:].mean(), [0.05, 0.95])
    return f"{values[0]:z.3f} ({low:z.3f} to {high:z.3f})"


def reliability(found: xr.Dataset) -> dict[str, str]:
    """How often the outer terciles came true that had a chance within 5 points of each level."""
    chances = np.array([found.p_below, found.p_above])
    happened = np.array([found.observed < found.tercile_lower, found.observed > found.tercile_upper])
    shares = {}
    for level in (0.5, 0.6, 0.7):
        near = np.abs(chances - level) < 0.05
        shares[f"{level:.0%} came true"] = f"{happened[near].mean():.0%} of {near.sum()}" if near.any() else ""
    held = (found.lower <= found.observed) & (found.observed <= found.upper)
    return shares | {"80% held": f"{float(held.mean()):.1%}"}


def table(target: xr.DataArray, sst: xr.DataArray, methods: list[str], first_year: int) -> str:
    rows, first_skill = {}, None
    for method in methods:
        start = time.perf_counter()
        found = hindcasts(target, sst, method, first_year)
        scores = skills(found, REFERENCES[str(target.name)], year_weights(found.sizes["time"]))
        rows[method] = {name: with_interval(values) for name, values in scores.items()}
        if first_skill is None:
            first_skill = scores["skill"]
        rows[method][f"behind {methods[0]}"] = with_interval(first_skill - scores["skill"]) if len(rows) > 1 else ""
        rows[method] |= reliability(found) | {"seconds": f"{time.perf_counter() - start:.0f}"}
    heading = (
        f"{target.name}, {first_year}-{LAST_YEAR}, tested from {FIRST_TESTED[first_year]}: "
        f"{found.sizes['station']} tasks; skill is against the training {REFERENCES[str(target.name)]}"
    )
    return f"{heading}\n{pd.DataFrame(rows).T.to_string()}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--records", nargs="+", type=int, choices=FIRST_TESTED, default=list(FIRST_TESTED))
    arguments = parser.parse_args()
    folder = Path(os.environ.get("SSTCAST_SKILL_DATA", ""), "countries")
    if not folder.is_dir():
        sys.exit("set SSTCAST_SKILL_DATA to the folder that holds countries/rain.nc and countries/temperature.nc")
    sst = Observed().sst(np.arange(12 * 1949, 12 * (LAST_YEAR + 1)))
    for first_year in arguments.records:
        for variable in REFERENCES:
            target = xr.load_dataarray(folder / f"{variable}.nc")
            print(table(target, sst, arguments.methods, first_year), flush=True)


if __name__ == "__main__":
    main()
