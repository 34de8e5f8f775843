"""Zarr stores of format 2 or 3, as folders or zipped."""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import xarray as xr

from sstcast.errors import InputError

_MARKS = (".zgroup", "zarr.json", ".zarray")


def is_zarr(path: Path) -> bool:
    if path.is_dir():
        return any((path / mark).is_file() for mark in _MARKS)
    return _group_in_zip(path) is not None


@contextmanager
def opened_zarr(path: Path, **options: Any) -> Iterator[xr.Dataset]:
    try:
        from zarr.storage import ZipStore
    except ImportError as error:
        raise InputError(f"{path.name} is Zarr, which needs zarr: pip install zarr") from error

    with ExitStack() as stack:
        store: Any = path if path.is_dir() else stack.enter_context(ZipStore(path, mode="r"))
        group = None if path.is_dir() else _group_in_zip(path) or None
        # Consolidated metadata may be absent, or older than the arrays.
        yield stack.enter_context(xr.open_dataset(store, engine="zarr", group=group, consolidated=False, **options))


def hash_of_folder(folder: Path) -> str:
    """Of its files and their names, less what a file manager leaves."""
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.is_file() and (file.name.startswith(".z") or not file.name.startswith(".")):
            digest.update(file.relative_to(folder).as_posix().encode())
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _group_in_zip(path: Path) -> str | None:
    """Empty if the store is at the top; its folder's name if that was zipped with it."""
    try:
        with zipfile.ZipFile(path) as archive:
            marks = [PurePosixPath(name) for name in archive.namelist() if name.rpartition("/")[2] in _MARKS]
    except (OSError, zipfile.BadZipFile):
        return None
    return "/".join(min(marks, key=lambda mark: len(mark.parts)).parts[:-1]) if marks else None
