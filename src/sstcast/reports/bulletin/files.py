"""A bulletin's numbers as CSV, netCDF and CPT files."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import month_label, to_dates
from sstcast.data.cpt import write_cpt
from sstcast.reports.bulletin.bulletin import Bulletin, as_issued
from sstcast.reports.bulletin.issued import Basis, Issued
from sstcast.runs.tables import write_csv, write_netcdf
from sstcast.verify.distribution import CATEGORIES
from sstcast.verify.labelled import Places

SHARE_DECIMALS = 4  # of a chance or a score
POSITION_DECIMALS = 5


def write_files(bulletin: Bulletin, folder: Path) -> None:
    decimals = bulletin.wording.decimals + 2
    tables = {
        "forecast": _forecast_table(bulletin, decimals),
        "bulletin": _issued_table(bulletin, decimals - 1),
        "drivers": _with_units(bulletin.drivers.set_axis(bulletin.labels).round(decimals), bulletin, "time"),
    }
    if bulletin.wanted.thresholds:
        tables["exceedance"] = _exceedance_table(bulletin, decimals)
    if bulletin.phases:
        seasons = bulletin.phases.seasons
        rounded = seasons.select_dtypes(float).round(SHARE_DECIMALS)
        tables["phases"] = seasons.assign(**rounded, units=bulletin.units)
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv", simulated=bulletin.run.simulated)
    write_netcdf(bulletin.dataset, folder / "forecast.nc", bulletin.title)
    _write_cpt(bulletin, folder)


def exceedance_dataset(bulletin: Bulletin) -> xr.Dataset:
    """Along `exceed`, which has the thresholds as they were asked for."""
    parts = []
    for of_threshold in zip(*bulletin.exceedances, strict=True):
        arrays = np.array([[each.threshold, each.chance, each.usual_chance] for each in of_threshold]).swapaxes(0, 1)
        parts.append(
            bulletin.labelled(dict(zip(("threshold", "probability", "usual_probability"), arrays, strict=True)))
        )
    return xr.concat(parts, pd.Index(bulletin.wanted.thresholds, name="exceed"), coords="minimal", compat="override")


def _with_units(table: pd.DataFrame, bulletin: Bulletin, index: str) -> pd.DataFrame:
    named_apart = table.rename(columns={"units": "units (predictor)"})
    return named_apart.reset_index(names=index).assign(units=bulletin.units)


def _rows(bulletin: Bulletin, case: Issued, values: dict[str, np.ndarray]) -> pd.DataFrame:
    """One for each place: when, where, the values, and their units."""
    task = case.task
    when = {"time": to_dates(task.time[-1:])[0], **task.case.labels}
    where = task.target.columns.labels() if task.gridded else {}
    months = {"first_month": month_label(case.first_month), "last_month": month_label(case.last_month)}
    table = pd.DataFrame(when | where | values | {"units": bulletin.units} | months)
    return table.round(dict.fromkeys(("lat", "lon"), POSITION_DECIMALS))


def _as_on_the_page(tables: list[pd.DataFrame], bulletin: Bulletin) -> pd.DataFrame:
    """Joined, with the page's units, which tell a mean from a total."""
    return pd.concat(tables).assign(units=bulletin.wording.units or bulletin.units)


def _rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    return values.astype(float).round(decimals) + 0.0  # which leaves no -0


def _basis_in_words(case: Issued) -> np.ndarray:
    return np.array([basis.words for basis in Basis])[case.basis]


def _forecast_table(bulletin: Bulletin, decimals: int) -> pd.DataFrame:
    tables = []
    for number, case in enumerate(bulletin.cases):
        places: Places = case.task.target.columns if case.task.gridded else None
        values = {}
        for name, variable in bulletin.dataset.isel(time=number).data_vars.items():
            by_place = places.gathered(variable.to_numpy()) if places else variable.to_numpy()[None]
            values[str(name)] = _rounded(by_place, SHARE_DECIMALS if variable.attrs.get("units") == "1" else decimals)
        values["p_normal"] = _rounded(1 - values["p_below"] - values["p_above"], SHARE_DECIMALS).clip(min=0)
        values |= {"skilful": case.test.skilful, "issued_basis": _basis_in_words(case)}
        tables.append(_rows(bulletin, case, values))
    return pd.concat(tables)


def _issued_table(bulletin: Bulletin, decimals: int) -> pd.DataFrame:
    """What the page's table has, for every place shown."""
    tables = []
    for case in bulletin.cases:
        values = {"forecast": case.amount, "normal": case.usual} | as_issued(case)
        values = {
            name: _rounded(each, SHARE_DECIMALS - 1 if name in CATEGORIES else decimals)
            for name, each in values.items()
        }
        if case.failure_chance is not None:
            values[f"p_{case.quantity.failure}".replace(" ", "_")] = _rounded(case.failure_chance, SHARE_DECIMALS - 1)
        if bulletin.wording.quantity.is_date:
            days = {"date": case.amount} | {f"{name}_date": values[name] for name in ("normal", "lower", "upper")}
            values |= {name: np.array([bulletin.wording.outcome(day, case) for day in days[name]]) for name in days}
        tables.append(_rows(bulletin, case, values | {"basis": _basis_in_words(case)})[case.shown])
    table = _as_on_the_page(tables, bulletin)
    return table.replace({"station": dict(bulletin.wording.names)}) if bulletin.wording.names else table


def _exceedance_table(bulletin: Bulletin, decimals: int) -> pd.DataFrame:
    tables = []
    for case, exceedances in zip(bulletin.cases, bulletin.exceedances, strict=True):
        for each in exceedances:
            values = {
                "threshold": each.threshold if each.percentile is None else _rounded(each.threshold, decimals),
                "probability": _rounded(each.chance, SHARE_DECIMALS),
                "usual_probability": _rounded(each.usual_chance, SHARE_DECIMALS),
                "percentile": np.full(len(each.chance), np.nan if each.percentile is None else each.percentile),
                "basis": _basis_in_words(case),
            }
            if bulletin.wording.quantity.is_date:
                values["date"] = np.array([bulletin.wording.number(day, case) for day in each.threshold])
            tables.append(_rows(bulletin, case, values))
    table = _as_on_the_page(tables, bulletin)
    return table if table.percentile.notna().any() else table.drop(columns="percentile")


def _write_cpt(bulletin: Bulletin, folder: Path) -> None:
    """As issued. CPT has no flag for skill, so a map's places without any are missing.

    A file has seasons of one length.
    """
    cases, tasks = bulletin.cases, [case.task for case in bulletin.cases]
    issued = bulletin.dataset[[f"issued_{name}" for name in ("forecast", *CATEGORIES)]]
    issued = issued.drop_vars(["season", "lead", "first_month", "last_month"], errors="ignore")
    if bulletin.task.gridded:
        issued = issued.where(bulletin.dataset.issued_basis.variable <= Basis.TREND_ONLY)
    issued = issued.assign_coords(time=to_dates([case.first_month for case in cases]))
    spans = np.array([task.target.span for task in tasks])
    starts = np.array(
        [task.last_usable[-1] + 1 - min(each.gap for each in task.models or task.predictors) for task in tasks]
    )
    name = "simulated" if bulletin.run.simulated else bulletin.task.target.quantity or "forecast"
    for span in np.unique(spans).tolist():
        ending = "_cpt.tsv" if span == spans[0] else f"_{span}_months_cpt.tsv"
        part = issued.isel(time=spans == span)
        write = partial(write_cpt, span=span, start=starts[spans == span])
        write(folder / f"forecast{ending}", part.issued_forecast.rename(name), units=bulletin.units)
        chances = part.drop_vars("issued_forecast").to_dataarray("category", name)
        write(folder / f"forecast_probabilities{ending}", chances.assign_coords(category=list(CATEGORIES)), units="%")
