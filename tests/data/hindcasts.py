"""Hindcasts whose every value is the month that it is about, so that being a month out shows."""

import numpy as np
import xarray as xr

from sstcast.climate.months import month_index, to_dates

YEARS = np.arange(1991, 2007)
ORIGIN = month_index(1960, 1)
GRID = {"lat": [-5.0, 5.0], "lon": [10.0, 350.0]}
BY_CELL = np.array([[0.01, 0.02], [0.03, 0.04]])


def starts_in(*months, years=YEARS):
    return np.array([month_index(year, month) for year in years for month in months])


def hindcast(months=(5,), years=YEARS, leads=6, members=3):
    """In climpred's layout. The members' mean is the months since 1960, plus `BY_CELL`."""
    starts = starts_in(*months, years=years)
    about = xr.DataArray(starts[:, None] + np.arange(leads) - ORIGIN, dims=("init", "lead"))
    spread = xr.DataArray(np.arange(members) - (members - 1) / 2, dims="member")
    array = about + spread + xr.DataArray(BY_CELL, GRID)
    return array.assign_coords(init=to_dates(starts), lead=np.arange(leads)).rename("x")


def expected(*months, years=YEARS):
    """[year, cell]: the mean of those months."""
    return (starts_in(months[0], years=years) + (len(months) - 1) / 2 - ORIGIN)[:, None] + BY_CELL.ravel()


def observed(units="", last=2006):
    months = np.arange(month_index(1985, 1), month_index(last + 1, 1))
    values = np.random.default_rng(0).gamma(9, 0.5, len(months))
    return xr.DataArray(values, {"time": to_dates(months)}, name="y", attrs={"units": units} if units else {})


def as_iri(array, span=1):
    starts = 12 * array.init.dt.year.values + array.init.dt.month.values - 1 - ORIGIN
    array = array.rename(init="S", lead="L", member="M", lat="Y", lon="X")
    return array.assign_coords(
        S=("S", starts, {"units": "months since 1960-01-01", "calendar": "360"}),
        L=("L", array.L.values + span / 2, {"units": "months", "pointwidth": span}),
    )


def as_cpt(blocks):
    """From (tags, [lat, lon] values)."""
    lines = ["xmlns:cpt=http://iri.columbia.edu/CPT/v10/"]
    for tags, values in blocks:
        lines += [f"{tags}, cpt:nrow=2, cpt:ncol=2, cpt:row=Y, cpt:col=X, cpt:missing=-999", "\t10\t-10"]
        lines += [f"{lat}\t{row[0]}\t{row[1]}" for lat, row in zip((5, -5), values[::-1], strict=True)]
    return "\n".join(lines) + "\n"
