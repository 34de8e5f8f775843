"""Users' files, made from the simulated ocean, and the examples in the docs."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from sstcast.climate.months import month_index
from sstcast.data.simulated import SimulatedOcean

YEARS = np.arange(1961, 2011)
MONTHS = np.arange(month_index(1960, 1), month_index(2013, 1))


@cache
def sst():
    """The tropical Pacific and Indian Oceans, to the end of 2012."""
    return SimulatedOcean().sst(MONTHS).sel(lat=slice(-20, 20), lon=slice(40, 290))[:, ::2, ::2].rename("sst")


def spring_nino():
    box = sst().sel(lat=slice(-5, 5), lon=slice(190, 240)).mean(["lat", "lon"]).to_series()
    spring = box[box.index.month.isin([3, 4, 5])]
    spring = spring.groupby(spring.index.year).mean()[YEARS]
    return ((spring - spring.mean()) / spring.std()).to_numpy()


def stations():
    """Long rows of summer rain. The first three follow ENSO, two are noise, and the last is a desert."""
    rng = np.random.default_rng(0)
    wetness = np.outer(spring_nino(), [0.5, 0.4, -0.4, 0, 0, 0]) + 0.25 * rng.normal(size=(len(YEARS), 6))
    rain = (100 * np.exp(wetness)).round(1)
    rain[:, 5] *= rng.random(len(YEARS)) < 0.2
    places = pd.DataFrame({"station": ["007", "=b", "c", "d", "e", "dry"], "lat": np.arange(10, 16.0), "lon": 100.0})
    places["lon"] += [0, 3, 1, 5, 2, 7]
    return pd.concat(places.assign(year=year, rain=own) for year, own in zip(YEARS, rain, strict=True))


def indices():
    ocean = SimulatedOcean()
    table = pd.DataFrame({name: ocean.index(name).to_series() for name in ("pdo", "nino34", "npi")})
    return table.loc["1961":"2010"].rename_axis("date")


def blocks(page, language):
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
