"""Daily rain from a weather generator, whose rainy season depends on an index of the months before it."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

FIRST_YEAR = 1971


def weather(years=30, places=4, seed=0, signal=1.0, wetness=(0.45, 0.9)):
    """[time, station] mm, and the monthly index. The rains last from about October to February.

    A high index brings them earlier, keeps them longer, and makes more of their days wet. `wetness` is the chance of a
    wet day at their height, at the first place and at the last.
    """
    rng = np.random.default_rng(seed)
    days = pd.date_range(f"{FIRST_YEAR}-01-01", f"{FIRST_YEAR + years}-06-30")
    index = rng.normal(size=years + 2)  # of each July to June
    of_day = (days.year - FIRST_YEAR + (days.month >= 7)).to_numpy()
    anomaly = (0.7 * signal * index[:, None] + 0.7 * rng.normal(size=(len(index), places)))[of_day]
    since_july = ((days.day_of_year - 182) % 365).to_numpy()[:, None]
    in_rains = expit((since_july - 115 + 10 * anomaly) / 7) * expit((225 + 10 * anomaly - since_july) / 7)
    peak = np.linspace(*wetness, places)
    chance = 0.02 + in_rains * expit(np.log(peak / (1 - peak)) + 0.3 * anomaly) * 0.95
    is_wet = rng.random(chance.shape) < chance
    for day in np.arange(1, len(days)):  # a day repeats the one before it three times in ten
        is_wet[day] = np.where(rng.random(places) < 0.3, is_wet[day - 1], is_wet[day])
    rain = (is_wet * rng.gamma(0.8, 14, chance.shape)).round(1)
    stations = {"station": [f"s{number}" for number in range(places)]}
    months = pd.date_range(days[0], days[-1], freq="MS")
    monthly = index[months.year - FIRST_YEAR + (months.month >= 4)] + 0.1 * rng.normal(size=len(months))
    return (
        xr.DataArray(rain, {"time": days, **stations}, name="rain", attrs={"units": "mm"}),
        pd.Series(monthly, months, name="index"),
    )
