"""Predictions as files, both ways, and the one place that writes CSV."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import from_dates, to_dates
from sstcast.data.record import Columns
from sstcast.data.task import Case
from sstcast.runs.result import Result
from sstcast.upgrade import upgraded_maps
from sstcast.verify.distribution import CATEGORIES
from sstcast.verify.labelled import of_case, predictions_of
from sstcast.verify.predictions import REFERENCES, SERIES, Predictions, Scoring

ISSUED = (*SERIES, *CATEGORIES, "lower", "upper")  # in predictions.csv; the rest is in references.csv
MAPPED = ("cor", "msss", "rmse", "rpss")
CF_UNITS = {"°C": "degC", "°N": "degrees_north", "standard deviations": "1"}


def write_csv(table: pd.DataFrame, path: Path, *, simulated: bool, append: bool = False) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell

    table = table.assign(**{name: table[name].map(inert) for name in table.select_dtypes(["object", "string"])})
    table = (table.assign(source="simulated") if simulated else table).rename(columns=inert)
    table.to_csv(path, index=False, mode="a" if append else "w", header=not append)


def write_netcdf(dataset: xr.Dataset, path: Path, title: str) -> None:
    dataset = dataset.drop_indexes(set(dataset.xindexes) - set(dataset.dims)).copy()
    for variable in dataset.data_vars.values():
        if "units" in variable.attrs:
            variable.attrs["units"] = CF_UNITS.get(variable.units, variable.units)
    fields = [name for name, array in dataset.data_vars.items() if "lat" in array.dims and array.dtype.kind == "f"]
    packed = {name: {"zlib": True, "complevel": 1, "dtype": "float32"} for name in fields}
    axes = {name: {"_FillValue": None} for name in ("lat", "lon") if name in dataset}
    with _small_chunk_cache():
        dataset.assign_attrs(title=title, Conventions="CF-1.10").to_netcdf(path, encoding=packed | axes)


@contextmanager
def _small_chunk_cache() -> Iterator[None]:
    """netCDF keeps tens of MB of each variable until its file is closed, which is no help with whole variables."""
    import netCDF4

    usual = netCDF4.get_chunk_cache()
    netCDF4.set_chunk_cache(2**20)
    try:
        yield
    finally:
        netCDF4.set_chunk_cache(*usual)


def dated(months: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([pd.DataFrame({"time": to_dates(months)}), table.reset_index(drop=True)], axis=1)


def one_below_another(tables: Mapping[Case, pd.DataFrame]) -> pd.DataFrame:
    """With the `season` and the `lead`, where there are any, after the time or the place."""
    table = pd.concat([table.assign(**case.labels) for case, table in tables.items()], ignore_index=True)
    labels = list(next(iter(tables)).labels)
    others = table.columns.drop(labels).tolist()
    leading = others.index("lon") + 1 if others[:2] == ["lat", "lon"] else 1
    return table[[*others[:leading], *labels, *others[leading:]]]


def table_by_place(dataset: xr.Dataset, places: Columns) -> pd.DataFrame:
    """A row for each place that is forecast, from a Dataset that has no other dimension."""
    values = {str(name): places.gathered(variable.to_numpy()) for name, variable in dataset.data_vars.items()}
    return pd.DataFrame(places.labels() | values)


def write_predictions(folder: Path, run: Result) -> None:
    """Two CSV files for one target. For stations or cells, one netCDF file, and each one's scores."""
    predictions, places = run.contents.predictions, run.places
    if places is None:
        tables = {case: of_case(predictions, case).to_dataframe().dropna(subset="observed") for case in run.cases}
        table = one_below_another({case: table.reset_index() for case, table in tables.items()})
        issued = table.columns.intersection(ISSUED, sort=False)
        labels = ["time", *run.case.labels]
        write_csv(table[[*labels, *issued]], folder / "predictions.csv", simulated=run.simulated)
        write_csv(table.drop(columns=issued), folder / "references.csv", simulated=run.simulated)
        return

    scores = run.contents.scores
    maps = scores[[name for name in MAPPED if name in scores]]
    if "season" in maps.dims:  # that name labels the times
        maps = maps.rename(season="scored_season")
    target = places.placed(np.ones(run.predictions.observed.shape[1])).assign_attrs(long_name="1 where it is forecast")
    write_netcdf(predictions.assign({**maps.data_vars, "target": target}), folder / "predictions.nc", run.heading)

    names = {name.replace("/", "_"): name for name in run.predictions.all_scores_by_place}
    names = {plain: name for plain, name in names.items() if not name.startswith(REFERENCES) or name.endswith("rps")}
    tables = {case: table_by_place(of_case(scores[list(names)], case), places) for case in run.cases}
    write_csv(one_below_another(tables).rename(columns=names), folder / "skill.csv", simulated=run.simulated)


def read_series(issued: Path, references: Path, cases: Sequence[Case], scoring: Scoring) -> list[Predictions]:
    """Of each case, from the two CSV files."""
    table = pd.read_csv(issued).merge(pd.read_csv(references))
    found = []
    for case in cases:
        rows = table
        for name, label in case.labels.items():
            rows = rows[rows[name] == label]
        numbers = rows.drop(columns=["time", "source", *case.labels], errors="ignore")
        arrays = {name: numbers[[name]].to_numpy(float) for name in numbers}
        found.append(Predictions.of(from_dates(rows.time.to_numpy(str)), arrays, scoring))
    return found


def read_maps(path: Path, cases: Sequence[Case], scoring: Scoring) -> tuple[list[Predictions], Columns]:
    """Of each case, from predictions.nc; and the places that were forecast."""
    with _small_chunk_cache(), xr.open_dataset(path, decode_timedelta=False) as stored:
        target = upgraded_maps(stored).target
        places = Columns.of_map(target).take(np.flatnonzero(target.to_numpy() == 1))
        series = stored[[name for name, variable in stored.data_vars.items() if "time" in variable.dims]]
        return [predictions_of(series, case, places, scoring) for case in cases], places
