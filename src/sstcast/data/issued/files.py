"""Finding the files of forecasts, and reading each by what it holds."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from sstcast.climate.seasons import Season
from sstcast.data.grids import is_grid
from sstcast.data.issued.cpt import read_probabilities
from sstcast.data.issued.forecast import Issued
from sstcast.data.issued.ours import VARIABLES, from_dataset, from_table
from sstcast.data.tables.files import read_sheets
from sstcast.data.tables.formats.cpt import is_cpt
from sstcast.errors import InputError

OUTLOOK = "forecast.nc"
_PROBABILITIES = "forecast_probabilities*_cpt.tsv"
_ONLY_FOR_READERS = ("forecast.html", "bulletin.csv")
_HEAD = 2**16  # bytes, by which a folder's files are told apart


def files_in(paths: Sequence[str | Path]) -> list[Path]:
    """Files, patterns, and the forecasts in folders and below."""
    files = []
    for given in paths:
        path = Path(given).expanduser()
        if path.name in _ONLY_FOR_READERS and path.with_name(OUTLOOK).is_file():
            path = path.with_name(OUTLOOK)
        if path.is_file():
            files.append(path)
            continue
        matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not matches:
            raise InputError(f"{given}: no such file or folder")
        inside = [file for match in matches for file in (sorted(match.rglob("*")) if match.is_dir() else [match])]
        found = [file for file in inside if file.is_file() and not _has_outlook_beside(file, inside)]
        if not (found := [file for file in found if _holds_a_forecast(file)]):
            raise InputError(f"{given} has no outlook of sstcast, and no CPT file of probabilities")
        files += found
    return files


def short_names(files: Sequence[Path]) -> list[str]:
    """Without the folders that they all share."""
    whole = [Path(os.path.normpath(file.absolute())) for file in files]
    shared = os.path.commonpath([file.parent for file in whole]) if len({file.anchor for file in whole}) == 1 else ""
    return [file.relative_to(shared).as_posix() if shared else str(file) for file in whole]


def outlook_beside(file: Path) -> Path | None:
    """The forecast.nc that was written with this file. It has the terciles, and says how the target was read."""
    outlook = file.with_name(OUTLOOK)
    return outlook if (file.name == "forecast.csv" or file.match(_PROBABILITIES)) and outlook.is_file() else None


def read_file(file: Path, source: str, season: Season | None) -> list[Issued]:
    def periods_beside() -> list[tuple[int, int]]:
        beside = [read_file(path, path.name, season) for path in file.parent.glob(_PROBABILITIES)]
        return sorted((forecast.first, forecast.last) for forecasts in beside for forecast in forecasts)

    if is_grid(file):
        with _opened(file) as dataset:
            return from_dataset(dataset, source, season, periods_beside)
    sheet = read_sheets(file)[0]
    if is_cpt(sheet):
        return read_probabilities(sheet, source, season)
    if "p_below" in sheet.lines[0]:
        return from_table(sheet, source, season, periods_beside)
    raise InputError(
        f"{file} is no outlook of sstcast, and no CPT file of probabilities; give the forecasts first, and the "
        "observations last, as one file, folder or quoted pattern"
    )


def _has_outlook_beside(file: Path, files: list[Path]) -> bool:
    return (outlook := outlook_beside(file)) is not None and outlook in files


def _holds_a_forecast(file: Path) -> bool:
    if file.suffix.lower() == ".nc":
        with _opened(file) as dataset:
            return set(VARIABLES) <= set(dataset.variables)
    with file.open("rb") as stream:
        head = stream.read(_HEAD).replace(b"\0", b"").lower()
    if re.search(rb"cpt:c ?=", head):  # CPT writes the odds in the same layout
        return b"xmlns:cpt" in head[:1000] and not re.search(rb"cpt:units ?= ?odds", head)
    return all(name.encode() in head.partition(b"\n")[0] for name in VARIABLES)


def _opened(file: Path) -> xr.Dataset:
    try:
        return xr.open_dataset(file, engine="netcdf4", decode_timedelta=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is cut off, damaged or not netCDF") from error
