"""C3S's monthly forecasts in GRIB, by way of cfgrib."""

from functools import lru_cache
from pathlib import Path

import xarray as xr

from sstcast.errors import InputError

SIGNATURE = b"GRIB"


def is_grib(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def open_grib(path: Path) -> xr.Dataset:
    """Lazy, on its starts and forecastMonth. It holds no file open, and writes no index beside the file."""
    status = path.stat()
    return _indexed(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=64)
def _indexed(path: Path, _stamp: tuple[int, int]) -> xr.Dataset:
    """Once for each version of a file, since cfgrib must go through all its messages."""
    try:
        from cfgrib import DatasetBuildError
        from eccodes import GribInternalError
    except (ImportError, RuntimeError) as error:  # the second, without the ecCodes library
        raise InputError(
            f"{path.name} is GRIB, which needs cfgrib: pip install cfgrib eccodes, or fetch it as netCDF"
        ) from error

    for start in ("indexing_time", "time"):  # only a lagged ensemble has the first
        try:
            dataset = xr.open_dataset(
                path,
                engine="cfgrib",
                time_dims=("forecastMonth", start),
                indexpath="",
                errors="raise",
                decode_times=False,
                decode_timedelta=False,
                cache=False,
            )
        except DatasetBuildError as error:
            raise InputError(
                f"{path.name} mixes kinds of level, of product or of grid; fetch each as a file of its own"
            ) from error
        except (GribInternalError, EOFError) as error:
            raise InputError(f"{path.name} is cut off or damaged ({error})") from error
        if {"forecastMonth", start} <= set(dataset.variables):
            return dataset
    raise InputError(
        f"{path.name} has no forecastMonth, and only monthly seasonal forecasts are read from GRIB; "
        "convert it, for example: cdo -f nc copy in.grib out.nc"
    )
