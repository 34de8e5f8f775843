"""A climate of three modes whose best forecast is known, as observations and as climate models' runs."""

import numpy as np
import xarray as xr

from sstcast.climate.months import months_of, to_dates

LAT, LON = np.array([-7.5, -2.5, 2.5, 7.5]), np.arange(182.5, 212, 5)
PATTERNS = np.linalg.qr(np.random.default_rng(0).normal(size=(len(LAT) * len(LON), 3)))[0].T.reshape(3, len(LAT), -1)
OPERATOR = np.array([[0.85, 0.35, 0], [-0.35, 0.85, 0], [0, 0, 0.5]])  # a month's step: state @ OPERATOR


def states(seed, years, operator=OPERATOR):
    values = np.random.default_rng(seed).normal(size=(12 * years, 3))
    for month in range(1, len(values)):
        values[month] += values[month - 1] @ operator
    return values


def dates(years, first=1960):
    return to_dates(12 * first + np.arange(12 * years))


def field_of(series, first=1960):
    """With a mean and an annual cycle."""
    cycle = 25 + 3 * np.cos(np.arange(len(series)) * np.pi / 6)[:, None, None]
    coords = {"time": dates(len(series) // 12, first), "lat": LAT, "lon": LON}
    return xr.DataArray(cycle + np.tensordot(series, PATTERNS, 1), coords, name="sst", attrs={"units": "degC"})


def observations(years=24, seed=99):
    """The field, the first mode as an index, and the state."""
    series = states(seed, years)
    return field_of(series), xr.DataArray(series[:, 0], {"time": dates(years)}, name="index"), series


def reader(field):
    return lambda months: field.isel(time=np.isin(months_of(field.time), months))


def stacked(path, operator=OPERATOR, years=60, change=lambda series: series):
    """Six runs of three families of models."""
    names = [f"{model}_r{run}i1p1f1" for model in ("A-1", "B2", "C") for run in (1, 2)]
    series = np.array([change(states(seed, years, operator)) for seed in range(len(names))])
    variables = {"pc": (("run", "time", "mode"), series), "eof": (("mode", "lat", "lon"), PATTERNS)}
    xr.Dataset(variables, {"run": names, "time": dates(years, 1900), "lat": LAT, "lon": LON - 360}).to_netcdf(path)
    return str(path)
