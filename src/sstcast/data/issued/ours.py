"""An outlook of sstcast, from its Dataset, its forecast.nc or its forecast.csv."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import from_dates, months_of
from sstcast.climate.seasons import Season
from sstcast.data.issued.forecast import Issued, undated
from sstcast.data.record import Columns
from sstcast.data.tables.files import Sheet
from sstcast.errors import InputError

CHANCES = ["p_below", "p_normal", "p_above"]
TERCILES = ["tercile_lower", "tercile_upper"]
VARIABLES = [*CHANCES, *TERCILES, "normal", "skilful"]

Periods = Callable[[], list[tuple[int, int]]]  # the first and last months in the CPT files beside an outlook, in order


def from_dataset(dataset: xr.Dataset, source: str, season: Season | None, beside: Periods = list) -> list[Issued]:
    """`season` serves an outlook that does not say which months it forecasts."""
    if lacking := [name for name in (*VARIABLES, "time") if name not in dataset.variables]:
        raise InputError(
            f"{source} has no {lacking[0]}, so it is no outlook of sstcast; give one, or a CPT file of probabilities, "
            "first, and the observations last"
        )
    if "issued_p_below" in dataset:  # the plain names are the model's own chances
        dataset = dataset.assign({name: dataset[f"issued_{name}"] for name in CHANCES})
    if "time" not in dataset.dims:
        dataset = dataset.expand_dims("time")
    dataset = dataset.sortby("time")
    if "lon" in dataset.coords:
        dataset = dataset.assign_coords(lon=dataset.lon % 360)
    if "lat" in dataset.dims:
        dataset = dataset.sortby(["lat", "lon"]).transpose("time", "lat", "lon")
    is_lone = dataset.p_below.ndim == 1
    places = Columns(np.array([""])) if is_lone else Columns.of_map(dataset.p_below)
    title = str(dataset.attrs.get("title", ""))
    years = re.fullmatch(r"(\d{4})-(\d{4})", str(dataset.attrs.get("normal", "")))
    leads = dataset.lead.to_numpy().tolist() if "lead" in dataset.variables else [None] * dataset.sizes["time"]

    forecasts = []
    for row, (first, last) in enumerate(_periods(dataset, source, season, beside)):
        values = {name: dataset[name].isel(time=row).to_numpy().astype(float).ravel() for name in VARIABLES}
        forecast = Issued(
            source,
            last,
            last - first + 1,
            first - int(from_dates(dataset.attrs["as_of"])) if "as_of" in dataset.attrs else leads[row],
            places,
            np.array([values[name] for name in CHANCES]),
            called=title.partition(", from ")[0],
            simulated="(simulated" in title,
            terciles=np.array([values[name] for name in TERCILES]),
            normal=values["normal"],
            normal_years=(int(years[1]), int(years[2])) if years else None,
            units=str(dataset.tercile_lower.attrs.get("units", "")),
            quantity=dataset.attrs.get("quantity"),
            target=json.loads(dataset.attrs.get("target", "{}")) or {},
        )
        if "issued_basis" in dataset:
            forecast = _with_basis(forecast, dataset.issued_basis.isel(time=row))
        elif not is_lone and "first_month" not in dataset.variables:
            forecast = _masked(forecast, values["skilful"] == 1)
        forecasts.append(forecast.checked())
    return forecasts


def from_table(sheet: Sheet, source: str, season: Season | None, beside: Periods) -> list[Issued]:
    """Perhaps as a spreadsheet saved it."""
    separator = max(",;\t", key=sheet.lines[0].count)
    try:
        text = StringIO("\n".join(sheet.lines))
        table = pd.read_csv(text, sep=separator, dtype=str, keep_default_na=False).rename(columns=str.strip)
        dataset = _as_dataset(table[(table != "").any(axis=1)])
    except (ValueError, KeyError) as error:
        cause = f"no column {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise InputError(f"{source} is not as sstcast wrote it ({cause}); give its forecast.nc") from error
    return from_dataset(dataset, source, season, beside)


def _as_dataset(table: pd.DataFrame) -> xr.Dataset:
    if table.empty:
        raise ValueError("it has no rows")
    issued = [f"issued_{name}" for name in CHANCES] if table.columns.str.startswith("issued_").any() else []
    numbers = table.columns.intersection([*CHANCES, *issued, *TERCILES, "normal", "lead", "lat", "lon"])
    table = table.assign(
        **{
            name: pd.to_numeric(table[name].str.replace(",", ".").replace(r"(?i)^(nan|n/?a)$", "", regex=True))
            for name in numbers
        },
        skilful=table["skilful"].str.lower().isin(["true", "1", "1.0"]).astype(float),
        time=_times(table),
    )
    if "station" in table:  # an apostrophe kept a spreadsheet from running the name
        table["station"] = table.station.str.replace(r"^'(?=[-=+@])", "", regex=True)
    places = ["station"] if "station" in table else [name for name in ("lat", "lon") if name in table]
    dataset = table.set_index(["time", *places])[
        [*VARIABLES, *issued, *table.columns.intersection(["issued_basis"])]
    ].to_xarray()
    for dim, names in (("time", ["first_month", "last_month", "season", "lead"]), ("station", ["lat", "lon"])):
        if dim in table:
            rows = table.drop_duplicates(dim)
            labels = {name: (dim, rows[name].to_numpy()) for name in names if name in table}
            dataset = dataset.sel({dim: rows[dim].to_numpy()}).assign_coords(labels)
    if "units" in table:
        dataset.tercile_lower.attrs["units"] = table.units.iloc[0]
    return dataset.assign_attrs(title="(simulated)" if "source" in table else "")


def _times(table: pd.DataFrame) -> pd.Series:
    """A spreadsheet respells days, in an order that cannot be told, and may leave the months alone."""
    for name in table.columns.intersection(["time", "first_month"]):
        with suppress(ValueError):
            return pd.to_datetime(table[name], format="ISO8601")
    raise ValueError("not every time is a date such as 2024-06-01")


def _periods(dataset: xr.Dataset, source: str, season: Season | None, beside: Periods) -> list[tuple[int, int]]:
    """The first and last month of each time."""
    if "first_month" in dataset.variables:
        with suppress(ValueError):  # a spreadsheet may have respelled them
            firsts, lasts = (from_dates(dataset[name].to_numpy().astype(str)) for name in ("first_month", "last_month"))
            return list(zip(firsts.tolist(), lasts.tolist(), strict=True))
    times = months_of(dataset.time).tolist()
    periods = beside()
    if len(periods) == len(times) and all(time in period for time, period in zip(times, periods, strict=True)):
        return periods

    periods = []
    for row, first in enumerate(times):
        spelling = dataset.season.to_numpy()[row] if "season" in dataset.variables else dataset.attrs.get("title", "")
        stated = season
        with suppress(InputError):  # a title begins with the season, if it has one
            stated = Season.parse(str(spelling).partition(" ")[0], "season")
        if stated is None or stated.months[0] != first % 12:
            raise undated(source)
        periods.append((first, first + stated.length - 1))
    return periods


def _with_basis(forecast: Issued, basis: xr.DataArray) -> Issued:
    """`basis` says why each place has its chances: in words, or as CF's flags."""
    words = basis.to_numpy().ravel()
    if "flag_meanings" in basis.attrs:
        meanings = [meaning.replace("_", " ") for meaning in basis.attrs["flag_meanings"].split()]
        words = pd.Series(words).map(dict(zip(basis.attrs["flag_values"], meanings, strict=True))).to_numpy()
    assert forecast.terciles is not None
    return replace(
        forecast,
        terciles=np.where(words == "dry season", np.nan, forecast.terciles),
        without_skill=((words == "no skill") | (words == "untested")).astype(float),
    )


def _masked(forecast: Issued, is_skilful: np.ndarray) -> Issued:
    """Release 0.2.0 kept the model's chances where its map and its CPT file gave none."""
    if not np.isfinite(forecast.chances[:, ~is_skilful]).any():
        return forecast
    remark = "Places that an outlook left grey for want of skill had no forecast, and are not scored."
    return replace(forecast, chances=np.where(is_skilful, forecast.chances, np.nan), remarks=(remark,))
