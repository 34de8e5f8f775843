"""The real ocean: the catalog's files, read on demand."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, months_of, to_dates
from sstcast.climate.regions import Box, cell_areas
from sstcast.climate.ridge_line import SECTOR, ridge_latitude
from sstcast.data.grids import Field, open_field
from sstcast.data.grids.stores import sha256
from sstcast.data.observed import download
from sstcast.data.observed.catalog import CATALOG, ERSST, NPI_PRESSURE, STAND_INS, Entry
from sstcast.data.observed.earlier import find_earlier
from sstcast.data.observed.versions import latest_on_disk, version_read
from sstcast.data.record import at_months
from sstcast.data.source import Gridded
from sstcast.data.tables import read_monthly_table
from sstcast.errors import UnavailableError
from sstcast.settings import data as settings
from sstcast.settings.providers import CURRENT_ERSST, PAPERS_ERSST, Ersst

log = logging.getLogger(__name__)


class Observed:
    """The real ocean. A file is looked for, and downloaded if need be, only when its values are first asked for.

    Parameters
    ----------
    refresh : bool, optional
        Download again each file that is read, if sstcast downloaded it. The file that it replaces is kept.
    ersst : "auto", "v5" or "v6"
        The version of all that comes from ERSST: the SST, the PDO and the AMO. `auto` is v5 for the papers' datasets;
        for others, the version on disk that reaches furthest or, if there is none, v6.
    recorded : mapping of str to str, optional
        The SHA-256 of each file that a stored run read, by the file's name, so as to read those files again.

    Examples
    --------
    >>> ocean = Observed()
    >>> ocean.provenance()  # nothing has been read yet
    {}
    >>> pdo = ocean.index("pdo")  # doctest: +SKIP
    """

    simulated = False

    def __init__(
        self, *, refresh: bool = False, ersst: Ersst = "auto", recorded: Mapping[str, str] | None = None
    ) -> None:
        settings.Observed(refresh, ersst)
        self._refresh = refresh
        self._ersst = (version_read(recorded or ()) or ersst) if ersst == "auto" else ersst
        self._is_chosen = self._ersst != "auto"
        self._recorded = recorded
        self._paths: dict[Entry, Path] = {}
        self._fields: dict[Entry, Field] = {}

    def as_in_the_papers(self) -> Self:
        """On their version of ERSST, unless one has been chosen. What it reads joins this one's `provenance`."""
        pinned = copy(self)
        pinned._ersst = self._ersst if self._is_chosen else PAPERS_ERSST
        return pinned

    def index(self, name: str) -> xr.DataArray:
        if name == "npi" and not self._has_npi_table():
            pressure = self._field(NPI_PRESSURE).read(box=NPI_PRESSURE.box)
            return pressure.weighted(pressure.lat.copy(data=cell_areas(pressure.lat.values))).mean(["lat", "lon"])
        entry = self._entry(name)
        return read_monthly_table(self._path(entry), entry.column)

    def sst(self, months: np.ndarray, box: Box | None = None) -> xr.DataArray:
        return self._field(self._entry("sst")).read(months, box)

    def sst_months(self) -> np.ndarray:
        return self._field(self._entry("sst")).months

    def field(self, name: str) -> Gridded:
        entry = self._entry(name)
        stand_in = STAND_INS.get(name)
        if stand_in and not self._at_hand(entry) and self._use_at_hand(stand_in):
            label = f"{stand_in.file} (in place of {entry.file}, which is not on disk)"
            return Gridded.of(self._field(stand_in), label)
        return Gridded.of(self._field(entry), entry.file)

    def ridge_line_at_hand(self, months: np.ndarray) -> xr.DataArray:
        """With the reanalysis only if that is on disk."""
        return self.ridge_line(months) if self._use_at_hand(CATALOG["height"]) else self.index("ridge_line")

    def ridge_line(self, months: np.ndarray) -> xr.DataArray:
        """NCC's table; the reanalysis is read, and downloaded, only if the table lacks one of `months`."""
        table = self.index("ridge_line")
        lacking = months[np.isnan(at_months(table, months))]
        if not len(lacking):
            return table
        every = np.arange(min(months[0], months_of(table.time)[0]), months[-1] + 1)
        every = every[np.isin(every % 12, lacking % 12)]
        height = self._field(CATALOG["height"]).read(every, SECTOR)
        # The wind's file is the larger and adds little, so it is used only where it is on disk already.
        wind = None
        if self._use_at_hand(CATALOG["wind"]):
            wind = self._field(CATALOG["wind"]).read(every, SECTOR).reindex(time=height.time)
        published = at_months(table, every)
        computed = at_months(ridge_latitude(height, wind), every)
        joined = join_to(published, computed, every)
        filled = every[np.isin(every, lacking) & np.isfinite(joined)]
        if len(filled):
            log.info("Ridge line from reanalysis in %s", ", ".join(map(month_label, filled)))
        return table.combine_first(xr.DataArray(joined, coords={"time": to_dates(every)}, dims="time"))

    def provenance(self) -> dict[str, dict[str, str]]:
        return {
            path.name: {"sha256": sha256(path), "url": download.source_of(entry, path)}
            for entry, path in self._paths.items()
        }

    def _entry(self, name: str) -> Entry:
        """The first file of ERSST that is asked for settles the version of them all."""
        if name not in ERSST[CURRENT_ERSST]:
            return CATALOG[name]
        if self._ersst == "auto":
            self._ersst = (
                version_read(entry.file for entry in self._paths) or latest_on_disk(name) or self._fetched_version(name)
            )
        return ERSST[self._ersst][name]

    def _fetched_version(self, name: str) -> Ersst:
        """A mirror may hold only the earlier one."""
        try:
            self._path(ERSST[CURRENT_ERSST][name])
        except UnavailableError as error:
            with suppress(UnavailableError):
                self._path(ERSST[PAPERS_ERSST][name])
                log.warning("Reading ERSST %s: %s", PAPERS_ERSST, error)
                return PAPERS_ERSST
            raise UnavailableError(f"{error}; {ERSST[PAPERS_ERSST][name].file} there would do too") from error
        return CURRENT_ERSST

    def _has_npi_table(self) -> bool:
        """If not, it has the pressure that the index is made of."""
        if not self._at_hand(CATALOG["npi"]) and self._use_at_hand(NPI_PRESSURE):
            return False
        try:
            self._path(CATALOG["npi"])
        except UnavailableError as error:
            with suppress(UnavailableError):
                self._path(NPI_PRESSURE)
                log.warning("Computing the NPI from 20CR's pressure: %s", error)
                return False
            raise
        return True

    def _field(self, entry: Entry) -> Field:
        if entry not in self._fields:
            self._fields[entry] = open_field(self._path(entry), entry.variable, entry.level)
        return self._fields[entry]

    def _path(self, entry: Entry) -> Path:
        if entry not in self._paths:
            self._paths[entry] = self._earlier(entry) or download.fetch(entry, refresh=self._refresh)
        return self._paths[entry]

    def _use_at_hand(self, entry: Entry) -> bool:
        """Whether it is on disk. If so, it is read as it is, and not refreshed."""
        if entry not in self._paths and (path := self._at_hand(entry)):
            self._paths[entry] = path
        return entry in self._paths

    def _at_hand(self, entry: Entry) -> Path | None:
        """A file that came after a stored run is not at hand for that run."""
        if self._recorded is not None and entry.file not in self._recorded:
            return None
        return self._earlier(entry) or download.find(entry)

    def _earlier(self, entry: Entry) -> Path | None:
        if self._recorded is None or entry.file not in self._recorded:
            return None
        hashes = [self._recorded[entry.file]]
        kept = (find_earlier(folder / entry.file, hashes) for folder in download.data_folders())
        return next(filter(None, kept), None)


def join_to(published: np.ndarray, computed: np.ndarray, months: np.ndarray) -> np.ndarray:
    """Fill the gaps of `published` from `computed`, less the two series' mean difference.

    The difference comes from the same calendar month of earlier years only, so no value depends on a later one.
    """
    difference = computed - published
    joined = published.copy()
    for gap in np.flatnonzero(np.isnan(published)):
        shared = np.isfinite(difference) & (months < months[gap]) & (months % 12 == months[gap] % 12)
        joined[gap] = computed[gap] - (difference[shared].mean() if shared.any() else 0)
    return joined
