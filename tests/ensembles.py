"""Made-up dynamical models whose skill is known, as the xarray objects that a user would pass."""

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.data.own import dynamical

YEARS = np.arange(1991, 2021)
MODEL_GRID = {"lat": np.arange(0.0, 12, 2), "lon": np.arange(30.0, 42, 2)}
FINE_GRID = {"lat": np.arange(0.5, 10, 1.5), "lon": np.arange(30.5, 40, 1.5)}


def fields(rng, years):
    """[year, lat, lon], of variance about 1: a swing of the whole region, two dipoles, and a little of each cell."""
    north, east = np.meshgrid(np.linspace(-1, 1, 6), np.linspace(-1, 1, 6), indexing="ij")
    patterns = np.array([np.full((6, 6), 0.75), 0.6 * north, 0.6 * east])
    values = np.tensordot(rng.normal(size=(len(years), 3)), patterns, 1) + 0.3 * rng.normal(size=(len(years), 6, 6))
    return xr.DataArray(values, {"year": years, **MODEL_GRID})


def world(noises, seed=0, years=YEARS, unforced=0.5, warming=0.0):
    """JJA's temperature, and for each name a May start's forecast of it with that much noise; None knows nothing."""
    rng = np.random.default_rng(seed)
    signal = fields(rng, years) + warming * xr.DataArray(years - years.mean(), {"year": years})
    truth = (signal + unforced * fields(rng, years)).interp(FINE_GRID) - 20
    months = (12 * years[:, None] + np.arange(5, 8)).ravel()
    observed = truth.isel(year=np.arange(len(years)).repeat(3)).rename(year="time").assign_coords(time=to_dates(months))
    models = {}
    for name, noise in noises.items():
        forecast = fields(rng, years) if noise is None else signal + noise * fields(rng, years)
        forecast = (2 * forecast - 17).rename(year="init").assign_coords(init=to_dates(12 * years + 4))
        models[name] = forecast.expand_dims(lead=np.arange(4)).rename("t").assign_attrs(units="degC").copy()
    return observed.rename("t").assign_attrs(units="degC"), models


def task_of(observed, models, **more):
    given = {name: model if isinstance(model, dict) else {"path": model} for name, model in models.items()}
    return dynamical({"path": observed, "season": "JJA"}, models=given, **more)
