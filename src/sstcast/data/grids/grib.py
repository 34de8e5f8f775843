"""GRIB files of either edition, by way of cfgrib: records of any variables, and C3S's monthly forecasts."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import xarray as xr

from sstcast.data.grids.grib_records import record_in, with_true_axes
from sstcast.errors import InputError

_SIGNATURE = b"GRIB"
_SUFFIXES = (".grib", ".grib1", ".grib2", ".grb", ".grb1", ".grb2")
_LONGEST_HEADING = 4096  # bytes of a bulletin's, before the first message


def is_grib(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_LONGEST_HEADING)
    return head.startswith(_SIGNATURE) or (path.suffix.lower() in _SUFFIXES and _SIGNATURE in head)


def open_grib(path: Path, **options: Any) -> xr.Dataset:
    """Lazy. It holds no file open, and writes no index."""
    status = path.stat()
    return _indexed(path, (status.st_mtime_ns, status.st_size), **options)


@lru_cache(maxsize=1024)
def _indexed(path: Path, _stamp: tuple[int, int], **options: Any) -> xr.Dataset:
    """Once for each version of a file, since cfgrib must go through all its messages."""
    try:
        from cfgrib import DatasetBuildError, FileStream
        from eccodes import GribInternalError
    except (ImportError, RuntimeError) as error:  # the second, without the ecCodes library
        raise InputError(
            f"{path.name} is GRIB, which needs cfgrib: pip install cfgrib eccodes, or fetch it as netCDF"
        ) from error

    options |= {"engine": "cfgrib", "errors": "raise"}
    try:
        messages = FileStream(str(path), errors="raise")
        if not messages[None].get("forecastMonth"):
            return record_in(messages, path.name, options)
        # Only a lagged ensemble has the first.
        start = "indexing_time" if messages[None].get("indexingDate") else "time"
        forecasts = xr.open_dataset(path, time_dims=("forecastMonth", start), indexpath="", **options)
        return with_true_axes(forecasts, messages[None], path.name)
    except DatasetBuildError as error:
        raise InputError(
            f"{path.name} mixes kinds of level, of product or of grid; fetch each as a file of its own"
        ) from error
    except (GribInternalError, EOFError) as error:
        raise InputError(f"{path.name} is cut off or damaged ({error})") from error
