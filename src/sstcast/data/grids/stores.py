"""Where a grid is kept: in files, on a server or in memory."""

import glob
import hashlib
import re
import time
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import xarray as xr

from sstcast.data.grids import grib, servers, zarr_stores
from sstcast.data.grids.classic import stated_size
from sstcast.errors import InputError, UnavailableError
from sstcast.settings.providers import RETRIES

Grid = str | Path | xr.DataArray | xr.Dataset

_AS_STORED: dict[str, Any] = {"decode_times": False, "decode_timedelta": False, "cache": False}
_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
# The libraries raise all of these on malformed files, some only once they read values.
_DAMAGE = (
    OSError,
    RuntimeError,
    EOFError,
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    AttributeError,
    BadZipFile,
    zlib.error,
)


def sha256(path: Path) -> str:
    if path.is_dir():
        return zarr_stores.hash_of_folder(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def combined(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()


def provenance_of(files: list[Path]) -> dict[str, dict[str, str]]:
    if len(files) == 1:
        return {files[0].name: {"sha256": sha256(files[0])}}
    entry = {"sha256": combined(map(sha256, files)), "files": str(len(files))}
    return {f"{files[0].name} to {files[-1].name}": entry}


def exists(path: str | Path) -> bool:
    """Whether there is such a file, a file in such a folder, or a match of such a pattern. An address is taken to."""
    if _is_url(path):
        return True
    path = _expanded(path)
    if path.is_dir():
        return any(path.iterdir())
    return path.exists() or bool(glob.glob(str(path), recursive=True))  # noqa: PTH207


def is_grid(path: str | Path) -> bool:
    """A URL, a folder, a pattern of files, or a netCDF, GRIB or zipped Zarr file."""
    if _is_url(path):
        return True
    path = _expanded(path)
    if path.is_dir() or path.suffix.lower() in (".nc", ".nc4"):
        return True
    try:
        with path.open("rb") as file:
            return file.read(4) in _SIGNATURES or grib.is_grib(path) or zarr_stores.is_zarr(path)
    except OSError:
        return glob.has_magic(str(path))


def is_store(path: Path) -> bool:
    """One file of grids, or one Zarr folder. The index that cfgrib leaves beside a file is none."""
    return zarr_stores.is_zarr(path) if path.is_dir() else is_grid(path)


@dataclass(frozen=True, eq=False)
class Store:
    """One file, one address or one dataset."""

    label: str  # for messages
    place: Path | str | xr.Dataset
    origin: Path | None = None  # the file that a dataset was made from

    @property
    def remote(self) -> bool:
        return isinstance(self.place, str)

    @contextmanager
    def opened(self) -> Iterator[xr.Dataset]:
        """Lazy and unpacked, with times left as they are stored."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", xr.SerializationWarning)  # of odd fill values, which it handles
                if isinstance(self.place, xr.Dataset):
                    yield xr.decode_cf(_with_plain_dates(self.place), decode_times=False, decode_timedelta=False)
                elif isinstance(self.place, str):
                    with self._served(self.place) as dataset:
                        yield dataset
                elif zarr_stores.is_zarr(self.place):
                    with zarr_stores.opened_zarr(self.place, **_AS_STORED) as dataset:
                        yield dataset
                elif grib.is_grib(self.place):
                    yield grib.open_grib(self.place, **_AS_STORED)
                else:
                    self._check_size(self.place)
                    with xr.open_dataset(self.place, engine="netcdf4", **_AS_STORED) as dataset:
                        yield dataset
        except _DAMAGE as error:
            on_disk = isinstance(self.place, Path) and not isinstance(error, PermissionError | FileNotFoundError)
            fault = f"is cut off, damaged or not {self._format}" if on_disk else "cannot be read"
            raise InputError(f"{self.label} {fault} ({_cause_of(error)})") from error

    @property
    def _format(self) -> str:
        path = Path(str(self.place))
        return "Zarr" if zarr_stores.is_zarr(path) else "GRIB" if grib.is_grib(path) else "netCDF"

    def loaded(self, variable: xr.Variable) -> xr.Variable:
        """A server that fails is asked again, unless it took the whole time limit."""
        for _ in range(RETRIES if self.remote else 0):
            began = time.monotonic()
            try:
                return variable.load()
            except RuntimeError:
                if time.monotonic() - began >= servers.limit_opendap():
                    raise
                time.sleep(1)
        return variable.load()

    def _check_size(self, path: Path) -> None:
        with path.open("rb") as file:
            stated = stated_size(file)
        size = path.stat().st_size
        if size < stated:
            raise InputError(f"{self.label} is cut off: it has {size:,} bytes, and its header describes {stated:,}")

    @contextmanager
    def _served(self, url: str) -> Iterator[xr.Dataset]:
        try:
            servers.check_opendap(url)
        except UnavailableError as error:
            raise UnavailableError(f"{self.label} cannot be read: {error}") from error
        limit, began = servers.limit_opendap(), time.monotonic()
        try:
            store = xr.backends.NetCDF4DataStore.open(url)
            store.is_remote = False  # or xarray would try a request seven times, each for the whole limit
            with xr.open_dataset(store, **_AS_STORED) as dataset:
                if time.monotonic() - began >= limit and not any(each.attrs for each in dataset.variables.values()):
                    raise TimeoutError("its attributes did not come")  # which the library passes over
                yield dataset
        except _DAMAGE as error:
            cause = _cause_of(error)
            if time.monotonic() - began >= limit:
                cause += f"; a request is given up after {limit} s, and {servers.LIMIT_VARIABLE} sets another limit"
            raise UnavailableError(f"{self.label} cannot be read over OPeNDAP ({cause})") from error


def stores_of(source: Grid) -> list[Store]:
    if isinstance(source, xr.DataArray):
        name = "field" if source.name is None else str(source.name)
        return [Store(f"the array {name!r}", source.drop_vars(name, errors="ignore").to_dataset(name=name))]
    if isinstance(source, xr.Dataset):
        return [Store(label_of(source), source)]
    if not isinstance(source, str | Path) or source == "":
        raise InputError(f"{source!r} is not a path, an address or an xarray object")
    if _is_url(source):
        return [Store(label_of(source), str(source))]
    path = _expanded(source)
    if path.is_file() or zarr_stores.is_zarr(path):
        return [Store(str(source), path.absolute())]
    is_folder = path.is_dir()
    if not is_folder and not glob.has_magic(str(path)):
        raise InputError(f"{source} does not exist")
    pattern = f"{glob.escape(str(path))}/*" if is_folder else str(path)
    files = [Path(name) for name in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
    stores = [Store(str(file), file.absolute()) for file in files if is_store(file)]
    if not stores:
        raise InputError(f"{source} {'holds' if is_folder else 'matches'} no netCDF file, and no GRIB or Zarr")
    return stores


def label_of(source: Grid) -> str:
    if isinstance(source, xr.DataArray):
        return stores_of(source)[0].label
    if isinstance(source, xr.Dataset):
        return "the dataset"
    return re.sub(r"(?<=://)[^/]*@", "", str(source))  # without a password


def _cause_of(error: Exception) -> str:
    return " ".join(str(getattr(error, "strerror", None) or error).split())


def _with_plain_dates(dataset: xr.Dataset) -> xr.Dataset:
    """A shallow copy, without pandas' periods and time zones."""
    periods = {name: index.to_timestamp() for name, index in dataset.indexes.items() if "period" in index.dtype.name}
    local = {name: index.tz_localize(None) for name, index in dataset.indexes.items() if getattr(index, "tz", None)}
    return dataset.assign_coords(periods | local)


def _is_url(path: str | Path) -> bool:
    return str(path).lower().startswith(("http://", "https://"))


def _expanded(path: str | Path) -> Path:
    try:
        expanded = Path(path).expanduser()
        expanded.exists()
    except (OSError, RuntimeError) as error:  # a name too long, a closed folder, an unknown ~user
        raise InputError(f"{path} cannot be read ({getattr(error, 'strerror', error)})") from error
    return expanded
