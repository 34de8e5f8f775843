"""Making the weights: a ridge regression on climate models' runs. It reads no observation."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import xarray as xr
from scipy.linalg import solve

from sstcast.climate.anomalies import trailing_mean
from sstcast.climate.months import months_of
from sstcast.climate.regions import NINO34
from sstcast.data.record import Columns
from sstcast.errors import InputError
from sstcast.ocean.model import LONGEST_LEAD, SPANS, OceanModel, summarised, waves

CREDIT = (
    "Fitted by sstcast on the historical runs of CMIP6 (Eyring et al. 2016, doi:10.5194/gmd-9-1937-2016), as reduced "
    "to EOFs in github.com/andr-groth/VAE-precip-predict (MIT licence). We thank the World Climate Research Programme, "
    "the modelling groups, and the Earth System Grid Federation."
)
# Chosen on held-out climate models and on observations up to 1981; see docs/ocean-model.md.
SPAN_PENALTIES = (0.3, 0.7, 0.7, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 0.2, 0.2)  # as variances of noise on the amplitudes
WAVE_PENALTIES = (1.0, 3.0, 3.0)  # factors on those
# El Niño peaks in December. A run counts by how far Niño3.4's spread then, over May's, exceeds the first figure.
NO_PEAK, LEAST_PEAK, MOST_PEAK = 0.9, 1.0, 1.5
MAY, DECEMBER = 4, 11
SPIN_UP = 120  # months of each run that are only history
LEAST_YEARS = 30
LAYOUT = {"pc": ("run", "time", "mode"), "eof": ("mode", "lat", "lon")}


class Examples(NamedTuple):
    """Of one run."""

    starts: np.ndarray
    history: np.ndarray  # [start, span and mode]
    departures: np.ndarray  # [start, lead, mode]: from the level at the start


@dataclass(frozen=True)
class Runs:
    names: np.ndarray
    months: np.ndarray
    amplitudes: np.ndarray  # [run, month, mode]
    maps: xr.DataArray  # of the patterns, by mode, lat and lon

    @classmethod
    def read(cls, path: Path) -> Self:
        """Of a file whose SST anomalies are the sum of `pc` times `eof`."""
        try:
            file = xr.open_dataset(path, engine="netcdf4")
        except OSError as error:
            raise InputError(f"{path} cannot be read as netCDF: {error.strerror}") from error
        with file:
            for name, dims in LAYOUT.items():
                if name not in file or set(file[name].dims) != set(dims):
                    raise InputError(f"{path} lacks {name}({', '.join(dims)}); docs/ocean-model.md has the layout")
            amplitudes, maps = (file[name].transpose(*dims).load() for name, dims in LAYOUT.items())
        months = months_of(amplitudes.time)
        if len(months) < 12 * LEAST_YEARS or (np.diff(months) != 1).any() or amplitudes.isnull().any():
            raise InputError(f"{path} needs every month of {LEAST_YEARS} years or more in each run")
        maps = maps.assign_coords(lon=maps.lon % 360).sortby(["lat", "lon"])
        runs = cls(amplitudes.run.to_numpy().astype(str), months, amplitudes.to_numpy().astype(np.float32), maps)
        if not np.allclose(runs.patterns @ runs.patterns.T, np.eye(len(maps)), atol=0.01) or not runs.nino34.any():
            raise InputError(f"{path} needs patterns in eof that are orthonormal, and that cover Niño3.4")
        return runs

    def take(self, chosen: np.ndarray) -> Self:
        return replace(self, names=self.names[chosen], amplitudes=self.amplitudes[chosen])

    def on_own_eofs(self) -> Self:
        """The same SST, on the EOFs of the departures as the fit weighs them. No forecast depends on the basis."""
        modes = len(self.maps)
        covariance = np.zeros((modes, modes))
        for run, (scale, share) in enumerate(zip(*self.scales_and_shares(), strict=True)):
            departures = self.examples(run).history[:, :modes].astype(float)
            covariance += share * scale**2 * departures.T @ departures
        axes = np.linalg.eigh(covariance)[1][:, ::-1]
        axes = (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(modes)])).astype(np.float32)
        maps = self.maps.copy(data=np.tensordot(axes.T, self.maps.to_numpy(), 1))
        return replace(self, amplitudes=self.amplitudes @ axes, maps=maps)

    @property
    def families(self) -> np.ndarray:
        """Related models share their faults: CESM2-WACCM_r1i1p1f1 is of the family CESM."""
        return np.array([re.split(r"\d*(?:[-_]|$)", name)[0] for name in self.names])

    @property
    def is_sea(self) -> np.ndarray:
        return np.isfinite(self.maps.to_numpy()).all(axis=0)

    @property
    def patterns(self) -> np.ndarray:
        return self.maps.to_numpy()[:, self.is_sea]

    @property
    def nino34(self) -> np.ndarray:
        """[mode]: each pattern's mean there."""
        squares = Columns.of_map(self.maps).take(np.flatnonzero(self.is_sea))
        inside = NINO34.holds(np.asarray(squares.lat), np.asarray(squares.lon))
        return self.patterns @ inside / max(inside.sum(), 1)

    def examples(self, run: int) -> Examples:
        amplitudes = self.amplitudes[run] - self.amplitudes[run].mean(axis=0)
        rows = np.arange(SPIN_UP, len(self.months) - LONGEST_LEAD)
        history, level = (part.astype(np.float32) for part in summarised(amplitudes, rows))
        later = amplitudes[rows[:, None] + np.arange(1, LONGEST_LEAD + 1)]
        return Examples(self.months[rows], history, later - level[:, None])

    def scales_and_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """For each run: the factor that gives its ENSO the median amplitude, and its share in the fit."""
        by_run = (self.amplitudes @ self.nino34).T
        nino34 = by_run - trailing_mean(by_run, SPIN_UP)  # without the warming
        nino34, calendar = nino34[SPIN_UP:], self.months[SPIN_UP:] % 12
        spread = nino34.std(axis=0)
        peak = nino34[calendar == DECEMBER].std(axis=0) / nino34[calendar == MAY].std(axis=0)
        relatives = (self.families[:, None] == self.families).sum(axis=1)
        shares = (peak.clip(LEAST_PEAK, MOST_PEAK) - NO_PEAK) / np.sqrt(relatives)
        return np.median(spread) / spread, shares / shares.sum()


def fit(runs: Runs) -> OceanModel:
    modes = runs.amplitudes.shape[2]
    terms = len(SPANS) * modes
    # Mean products for each calendar month of the start: of the history with itself, and with what follows.
    with_itself, with_later = np.zeros((12, terms, terms)), np.zeros((12, terms, LONGEST_LEAD * modes))
    for run, (scale, share) in enumerate(zip(*runs.scales_and_shares(), strict=True)):
        starts, history, departures = runs.examples(run)
        for month in range(12):
            rows = starts % 12 == month
            weighted = history[rows].T * np.float32(share * scale**2 / len(starts))
            with_itself[month] += weighted @ history[rows]
            with_later[month] += weighted @ departures[rows].reshape(rows.sum(), -1)

    wave = waves(np.arange(12))
    size = terms * wave.shape[1]
    products = np.einsum("cv,cw,cgh->gvhw", wave, wave, with_itself, optimize=True).reshape(size, size)
    penalties = np.outer(np.repeat(SPAN_PENALTIES, modes), WAVE_PENALTIES).ravel()
    with_later = np.einsum("cw,chl->hwl", wave, with_later).reshape(size, -1)
    weights = solve(products + np.diag(penalties), with_later, assume_a="pos")
    covariance = with_itself.sum(axis=0)[:modes, :modes]  # of the first span, which is the start alone
    return OceanModel(
        lat=runs.maps.lat.to_numpy().astype(float),
        lon=runs.maps.lon.to_numpy().astype(float),
        is_sea=runs.is_sea,
        patterns=runs.patterns,
        covariance=(covariance + covariance.T) / 2,
        weights=weights.reshape(terms, -1, LONGEST_LEAD, modes).transpose(2, 0, 1, 3).astype(np.float16),
        credit=CREDIT,
    )
