"""Issued forecasts and their observations, written as their makers write them."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

YEARS = np.arange(1981, 2022)
STATIONS = {"007": (10.0, -5.0), "São Tomé": (11.0, 1.0), "=b": (12.0, 3.0), "dry": (20.0, 2.0)}
CHANCES = np.array([[0.5, 0.3, 0.2], [0.1, 0.3, 0.6], [1 / 3, 1 / 3, 1 / 3], [np.nan] * 3]).T  # [category, station]


@cache
def monthly_rain():
    """In mm, to February 2022. The last station has no rain in most years."""
    time = pd.date_range("1981-01", "2022-02", freq="MS")
    values = np.random.default_rng(0).gamma(6, 20, (len(time), len(STATIONS))).round(1)
    values[:, -1] *= time.year % 5 == 0
    lat, lon = np.transpose(list(STATIONS.values()))
    coords = {"time": time, "station": list(STATIONS), "lat": ("station", lat), "lon": ("station", lon)}
    return xr.DataArray(values, coords, ("time", "station"), "rain", {"units": "mm"})


def winters():
    """[year, station] totals of DJF, by the year of its December."""
    return monthly_rain().values[11:].reshape(-1, len(STATIONS))[12 * np.arange(len(YEARS))[:, None] + [0, 1, 2]].sum(1)


def outlook(total=True, **attrs):
    """Of DJF 2021/22, as forecast.nc holds it. The model had no skill at the third station."""
    past = winters()[:-1] / (1 if total else 3)
    lower, upper = np.where([True, True, True, False], np.quantile(past, [1 / 3, 2 / 3], axis=0), np.nan)
    values = {"tercile_lower": lower, "tercile_upper": upper, "normal": past.mean(axis=0), "skilful": [1.0, 1, 0, 0]}
    for name, issued, of_model in zip(("p_below", "p_normal", "p_above"), CHANCES, (0.8, 0.1, 0.1), strict=True):
        values |= {f"issued_{name}": issued, name: np.where([0, 0, 1, 0], of_model, issued)}
    dataset = xr.Dataset({name: (("time", "station"), [row], {"units": "mm"}) for name, row in values.items()})
    months = {"first_month": ("time", ["2021-12"]), "last_month": ("time", ["2022-02"])}
    places = monthly_rain().isel(time=0, drop=True).coords
    usual = {"as_of": "2021-11", "normal": "1981-2020", "quantity": "rain", "target": json.dumps({"total": total})}
    return dataset.assign_coords(time=pd.to_datetime(["2021-12"]), **months, **places).assign_attrs(usual | attrs)


def earlier_outlook(total=True):
    """As release 0.2.0 wrote it."""
    dataset = outlook(total)
    dataset = dataset.drop_vars(["first_month", "last_month", *(name for name in dataset if "issued" in name)])
    dataset.attrs = {"as_of": "2021-11", "normal": "1981-2020", "title": "DJF rain at 4 stations, from rain.csv"}
    return dataset


def cpt_stations(path, chances, names, *, tags="", shares=(0.33, 0.34, 0.33), places=None):
    """`chances` are [category, station] by period. As in CPT's own files, later blocks state only what changes."""
    lines = ["xmlns:cpt=http://iri.columbia.edu/CPT/v10/", "cpt:ncats=3"]
    for number, share in enumerate(shares):
        lines.append(f"cpt:C={number + 1}, cpt:clim_prob={share}")
        if number == 0:
            kind = "index" if places is None else "station"
            shape = f"cpt:nrow={len(chances)}, cpt:ncol={len(names)}, cpt:row=T, cpt:col={kind}"
            lines[-1] = f"cpt:field=prcp, {lines[-1]}, {tags}{shape}, cpt:units=probability (%), cpt:missing=-1.00"
        lines.append(_row("", names))
        if places is not None:
            lines += [_row(label, axis) for label, axis in zip(("cpt:Y", "cpt:X"), np.transpose(places), strict=True)]
        lines += [_row(period, np.nan_to_num(rows[number], nan=-1)) for period, rows in chances.items()]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def cpt_grid(path, maps, lat, lon):
    """`maps` are [category, lat, lon] percents, by the tags that date them."""
    lines = ["xmlns:cpt=http://iri.columbia.edu/CPT/v10/", "cpt:ncat=3"]
    shape = f"cpt:nrow={len(lat)}, cpt:ncol={len(lon)}, cpt:row=Y, cpt:col=X, cpt:missing=-9"
    for tags, categories in maps.items():
        for number, values in enumerate(categories, 1):
            lines += [f"cpt:C={number}, {tags}, {shape}" if number == 1 else f"cpt:C={number}", _row("", lon)]
            lines += [_row(north, row) for north, row in zip(lat, values, strict=True)]
    Path(path).write_text("\n".join(lines) + "\n")
    return path


def _row(label, cells):
    return "\t".join(map(str, [label, *cells]))
