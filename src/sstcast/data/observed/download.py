"""Finding a catalog file on disk, or fetching it: whole, or the box that it holds of an OPeNDAP dataset."""

import json
import logging
import os
import shutil
import traceback
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

import pooch
import requests
from filelock import FileLock
from tqdm import tqdm

from sstcast.data.grids import open_field
from sstcast.data.grids.servers import LIMIT_VARIABLE, asked_wait, offline, reason_of, wait
from sstcast.data.grids.stores import sha256
from sstcast.data.observed.catalog import Entry
from sstcast.data.observed.earlier import how_shorter, keep_earlier, last_month
from sstcast.data.tables import read_monthly_table
from sstcast.errors import InputError, UnavailableError
from sstcast.settings.providers import RETRIES, TIMEOUT

log = logging.getLogger(__name__)


def data_folders() -> list[Path]:
    """Where files are looked for, in order."""
    cache = Path(pooch.os_cache("sstcast"))
    named = os.environ.get("SSTCAST_DATA")
    if not named:
        return [cache]
    folder = Path(named).expanduser().absolute()
    read_only = folder.is_dir() and not os.access(folder, os.W_OK)
    return [folder, cache] if read_only else [folder]


def find(entry: Entry) -> Path | None:
    paths = (folder / entry.file for folder in data_folders())
    return next((path for path in paths if path.is_file()), None)


def fetch(entry: Entry, *, refresh: bool = False) -> Path:
    """The file's path. `refresh` replaces a file that sstcast downloaded, and never any other."""
    path = data_folders()[-1] / entry.file
    found = find(entry)
    if found and not refresh:
        return found
    if found and not (found == path and _is_our_download(path)):
        log.info("Keeping %s: sstcast did not download it. Move it away to fetch a new one.", found)
        return found
    mirror = os.environ.get("SSTCAST_MIRROR")
    urls = [f"{mirror.rstrip('/')}/{entry.file}"] if mirror else [entry.url, *entry.other_urls]
    try:
        if offline():
            raise UnavailableError("SSTCAST_OFFLINE is set")
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            if found or not path.is_file():  # another process may have fetched it meanwhile
                _download_any(entry, urls, path)
    except (UnavailableError, OSError, ValueError) as error:
        if _is_of_the_disk(error):
            raise InputError(
                f"cannot write to {path} ({error.strerror}); make room there, or set SSTCAST_DATA to another folder"
            ) from error
        part = f"{entry.variable} in the box {list(entry.box)} of " if entry.box and not mirror else ""
        raise UnavailableError(
            f"cannot {'refresh' if found else 'fetch'} {entry.file} ({reason_of(error)}). "
            f"Download {part}{' or '.join(urls)} and save it as {path}"
        ) from error
    return path


def source_of(entry: Entry, path: Path) -> str:
    """The address that a file came from or, if sstcast did not download it from one of the catalog's, the first."""
    receipt = _receipt(path).read_text(encoding="utf-8") if _receipt(path).is_file() else ""
    return next((url for url in entry.other_urls if url in receipt), entry.url)


def _is_of_the_disk(error: Exception) -> TypeGuard[OSError]:
    return isinstance(error, OSError) and bool(error.errno) and not isinstance(error, requests.RequestException)


def _download_any(entry: Entry, urls: list[str], path: Path) -> None:
    for url in urls[:-1]:
        try:
            return _download(entry, url, path, has_others=True)
        except (UnavailableError, requests.RequestException, ValueError) as error:
            log.info("%s failed (%s); trying another address", url, reason_of(error))
    return _download(entry, urls[-1], path)


def _download(entry: Entry, url: str, path: Path, *, has_others: bool = False) -> None:
    staging = path.with_name(f".{path.name}.part")
    shutil.rmtree(staging, ignore_errors=True)  # the lock is ours, so it is what a killed process left
    try:
        staging.mkdir()
        fetcher = pooch.create(
            staging, "", registry={entry.file: None}, urls={entry.file: url}, retry_if_failed=RETRIES
        )
        pooch.get_logger().setLevel(logging.WARNING)
        downloader = partial(_save_box, entry) if entry.box and url == entry.url else _CheckedDownloader(entry)
        new = Path(fetcher.fetch(entry.file, downloader=downloader))
        if has_others and (last_month(entry, new) or 0) // 12 < entry.reaches:
            raise UnavailableError(f"its record ends before {entry.reaches}")
        _put_in_place(entry, url, new, path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _put_in_place(entry: Entry, url: str, new: Path, path: Path) -> None:
    """In an order that leaves a whole file, which its receipt vouches for, wherever it is cut off."""
    receipt = {"url": url, "sha256": sha256(new), "downloaded": datetime.now(UTC).isoformat()}
    old_hash = sha256(path) if path.is_file() else None
    if old_hash and old_hash != receipt["sha256"]:
        if loss := how_shorter(entry, path, new):
            log.warning("Keeping %s: the provider's file %s.", path, loss)
            return
        kept = keep_earlier(path, old_hash, staging=new.parent)
        log.info("The earlier %s stays in %s, for the runs that read it.", entry.file, kept.parent)
        receipt["replaces"] = old_hash
    draft = new.with_name("receipt")
    draft.write_text(json.dumps(receipt, indent=2), encoding="utf-8")
    draft.replace(_receipt(path))
    new.chmod(0o644)  # pooch leaves it private, and data folders are often shared
    new.replace(path)


def _save_box(entry: Entry, url: str, output: str, _: pooch.Pooch) -> None:
    log.info("Downloading %s, one box of %s, from %s", entry.file, entry.variable, url)
    try:
        field = open_field(url, entry.variable, entry.level)
    except InputError as error:
        raise UnavailableError(str(error).removeprefix(f"{url} ")) from error
    try:
        values = field.read(box=entry.box)
    except InputError as error:
        # The server is there, so pooch tries again, unless that would take the whole time limit again.
        kind = UnavailableError if LIMIT_VARIABLE in str(error) else ValueError
        raise kind(str(error).removeprefix(f"{url} ")) from error
    Path(output).write_bytes(values.to_netcdf(engine="scipy"))  # HDF5 would hide a full disk behind an error of its own


class _CheckedDownloader:
    """pooch tries again after a ValueError or a requests error, and keeps nothing from that try."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.answered = False
        self.end_is_marked = False
        self.retry_after: int | None = None

    def __call__(self, url: str, output: str, fetcher: pooch.Pooch) -> None:
        wait(self.retry_after)
        self.retry_after = None
        download = pooch.HTTPDownloader(
            progressbar=True, chunk_size=2**16, timeout=TIMEOUT, hooks={"response": self._announce}
        )
        try:
            download(url, output, fetcher)
        except OSError as error:
            traceback.clear_frames(error.__traceback__)  # closes pooch's progress bar, which would print over our line
            if isinstance(error, requests.ConnectTimeout | requests.exceptions.SSLError) and not self.answered:
                # A network that swallows packets, or a bad certificate: more tries would only add waiting.
                raise UnavailableError(reason_of(error)) from error
            if isinstance(error, requests.HTTPError) and error.response is not None:
                self.retry_after = asked_wait(error.response)
            raise
        self._check(Path(output))

    def _announce(self, response: requests.Response, **_: Any) -> None:
        self.answered = True
        if response.status_code != requests.codes.ok:
            return
        length = response.headers.get("Content-Length")
        self.end_is_marked = length is not None or "chunked" in response.headers.get("Transfer-Encoding", "")
        size = tqdm.format_sizeof(int(length), "B") if length else "size not stated"
        log.info("Downloading %s (%s) from %s", self.entry.file, size, response.url)

    def _check(self, path: Path) -> None:
        try:
            if self.entry.variable:
                field = open_field(path, self.entry.variable, self.entry.level)
                last = field.read(field.months[-1:]).time[-1]
            else:
                last = read_monthly_table(path, self.entry.column).time[-1]
        except InputError as error:
            raise ValueError("the server sent an error page or a damaged file") from error
        # Where only the closing of the connection ends the file, a cut between two rows shows no other way.
        if not self.end_is_marked and last.dt.year < self.entry.reaches:
            raise ValueError("the download was cut off")


def _receipt(path: Path) -> Path:
    return path.with_name(f"{path.name}.download.json")


def _is_our_download(path: Path) -> bool:
    return _receipt(path).is_file() and sha256(path) in _receipt(path).read_text(encoding="utf-8")
