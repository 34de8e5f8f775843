"""A small linear stochastic ocean whose drivers and best attainable skill are known."""

import hashlib

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from sstcast.climate.months import month_index, months_of, to_dates
from sstcast.climate.regions import Box
from sstcast.data.grids.field import cells_in
from sstcast.data.source import Gridded

MONTHS = np.arange(month_index(1850, 1), month_index(2024, 12) + 1)
SPIN_UP = 240  # months thrown away, so that the record starts in equilibrium
KUROSHIO_DELAY = 12  # months that Rossby waves take to carry the wind's signal west

LAT = np.arange(-68.0, 69.0, 4.0)
LON = np.arange(0.0, 360.0, 4.0)
LAND = (
    Box(42, 90, 0, 134), Box(22, 42, 36, 120), Box(10, 22, 74, 82), Box(4, 36, 346, 46), Box(-32, 4, 12, 38),
    Box(-34, -16, 116, 150), Box(52, 90, 230, 296), Box(30, 52, 238, 282), Box(14, 30, 254, 264),
    Box(-18, 10, 284, 316), Box(-50, -18, 288, 302),
)  # fmt: skip
WEATHER_MODES = 80
KUROSHIO_AXES = np.arange(30.0, 46.0, 1.5), np.arange(141.0, 171.0, 2.0)
DEPTHS = 5 + 2.0 * np.arange(20) ** 2  # metres


class SimulatedOcean:
    """A simulated ocean from 1850 to 2024, which stands in for `Observed` and needs no download.

    Parameters
    ----------
    seed : int, optional
        The same seed gives the same ocean.

    Attributes
    ----------
    series : dict of str to numpy.ndarray
        The hidden state, month by month.
    predictable : dict of str to xarray.DataArray
        For "pdo" and "ridge_line", the part that their drivers explain.

    Examples
    --------
    >>> ocean = SimulatedOcean(seed=0)
    >>> dict(ocean.index("pdo").sizes)
    {'time': 2100}
    >>> dict(ocean.sst(ocean.sst_months()[-12:], Box(-5, 5, 190, 240)).sizes)
    {'time': 12, 'lat': 3, 'lon': 13}
    """

    simulated = True

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        noise = iter(np.random.default_rng([seed, 0]).standard_normal((9, SPIN_UP + len(MONTHS))))
        enso = _recharge_oscillator(next(noise), next(noise))
        pressure = -0.35 * enso + 0.94 * _red(next(noise), 0.2)  # low values are a deep Aleutian Low
        kuroshio = _red(_delayed(pressure, KUROSHIO_DELAY), 0.85)
        forced_pdo = 0.45 * _red(0.12 * enso - pressure, 0.88) - 0.12 * kuroshio
        indian = 0.4 * _red(_delayed(enso, 3), 0.6) + 0.6 * _red(next(noise), 0.9)
        # June's ridge answers to the two oceans of December to February, 6 to 4 months earlier.
        tropics = -0.75 * enso - 0.6 * indian
        forced_ridge = np.mean([_delayed(tropics, lag) for lag in (4, 5, 6)], axis=0)
        series = {
            "enso": enso,
            "pressure": pressure,
            "kuroshio": kuroshio,
            "indian": indian,
            "pdo": forced_pdo + 0.62 * _red(next(noise), 0.88),
            "ridge_line": forced_ridge + 1.05 * next(noise),
            "ao": _red(next(noise), 0.3),
            "amo": _red(next(noise), 0.95),
        }
        self.series = {name: values[SPIN_UP:] for name, values in series.items()}
        self.predictable = {"pdo": _dated(forced_pdo[SPIN_UP:]), "ridge_line": _dated(forced_ridge[SPIN_UP:])}

    def index(self, name: str) -> xr.DataArray:
        state = self.series
        indices = {
            "pdo": state["pdo"],
            "nino34": 0.8 * state["enso"] + _warming(MONTHS),
            "npi": 1013 - 4 * _winter(MONTHS) + 2.3 * state["pressure"],
            "ao": state["ao"],
            "amo": 0.2 * state["amo"] + _warming(MONTHS),
        }
        return _dated(indices[name])

    def ridge_line(self, months: np.ndarray) -> xr.DataArray:
        return _dated(20 - 6 * _winter(MONTHS - 1) + self.series["ridge_line"])

    def sst_months(self) -> np.ndarray:
        return MONTHS

    def sst(self, months: np.ndarray, box: Box | None = None) -> xr.DataArray:
        grid = _Grid(LAT, LON)
        lat, blob = grid.lat, grid.blob
        modes = [
            (0.9 * blob(0, 225, 12, 55) - 0.2 * blob(4, 140, 14, 18), self.series["enso"]),
            (0.3 * blob(42, 228, 20, 14) - 0.6 * blob(36, 192, 9, 26), self.series["pdo"]),
            (0.25 * blob(38, 152, 5, 14), self.series["kuroshio"]),
            (0.5 * blob(-4, 76, 20, 30), self.series["indian"]),
            (0.35 * blob(36, 320, 26, 30), self.series["amo"]),
        ]
        weather = self._weather(1, WEATHER_MODES, Box(-66, 66, 0, 360), 0.7)
        modes += [(0.25 * blob(north, east, 10, 18), series) for north, east, series in weather]
        modes += [
            (28 - 29 * np.sin(np.deg2rad(lat)) ** 2, np.ones(len(MONTHS))),
            (-lat / 15, _winter(MONTHS - 1)),
            (np.ones_like(lat), _warming(MONTHS)),
        ]
        sst = grid.sum_of(modes, months)
        values = sst.to_numpy()
        for frame, month in zip(values, months_of(sst.time), strict=True):  # the same whichever months are asked for
            frame += 0.1 * np.random.default_rng([self.seed, 2, month]).standard_normal(lat.shape)
        values[:, np.any([land.holds(lat, grid.lon) for land in LAND], axis=0)] = np.nan
        return _cut(sst, box)

    def pressure(self, months: np.ndarray, box: Box | None = None) -> xr.DataArray:
        """At sea level north of 20°N, in hPa."""
        grid = _Grid(np.arange(20.0, 86.0, 5.0), np.arange(0.0, 360.0, 10.0))
        aleutian = 1.9 * grid.blob(47, 190, 16, 32)  # about 1 in the mean of the NPI's box
        modes = [
            (aleutian, 2.3 * self.series["pressure"] - 4 * _winter(MONTHS)),
            (3 * grid.blob(42, 340, 12, 40) - 7 * np.exp(-(((grid.lat - 90) / 20) ** 2)), self.series["ao"]),
            (np.full_like(grid.lat, 1013), np.ones(len(MONTHS))),
        ]
        weather = self._weather(3, 30, Box(20, 80, 0, 360), 0.2)
        modes += [(1.2 * grid.blob(north, east, 8, 16), series) for north, east, series in weather]
        return _cut(grid.sum_of(modes, months), box)

    def ssh(self, months: np.ndarray, box: Box | None = None) -> xr.DataArray:
        """Sea level of the Kuroshio Extension, in metres."""
        grid = _Grid(*KUROSHIO_AXES)
        modes = [
            (0.12 * grid.blob(36, 152, 5, 14), self.series["kuroshio"]),
            (0.5 * np.tanh((36 - grid.lat) / 3), np.ones(len(MONTHS))),
            (np.ones_like(grid.lat), 0.1 * _warming(MONTHS) - 0.05 * _winter(MONTHS - 2)),
        ]
        eddies = self._weather(4, 20, Box(30, 45, 140, 170), 0.6)
        modes += [(0.04 * grid.blob(north, east, 2, 3), series) for north, east, series in eddies]
        return _cut(grid.sum_of(modes, months), box)

    def temperature(self, months: np.ndarray, box: Box | None = None) -> xr.DataArray:
        """Under the Kuroshio Extension, in °C. The thermocline sinks where the sea stands high."""
        grid = _Grid(*KUROSHIO_AXES)
        modes = [
            (30 * grid.blob(37, 155, 8, 25), self.series["kuroshio"]),
            (300 - 12 * (grid.lat - 37) - 2 * (grid.lon - 155), np.ones(len(MONTHS))),
        ]
        eddies = self._weather(5, 6, Box(35, 40, 140, 170), 0.8)
        modes += [(18 * grid.blob(north, east, 6, 12), series) for north, east, series in eddies]
        thermocline = _cut(grid.sum_of(modes, months), box)
        depth = xr.DataArray(DEPTHS, coords={"level": DEPTHS})
        return (11 - 7 * np.tanh((depth - thermocline) / 120)).transpose("time", "level", "lat", "lon")

    def field(self, name: str) -> Gridded:
        readers = {"sst": self.sst, "pressure": self.pressure, "ssh": self.ssh, "temperature": self.temperature}
        return Gridded(f"the simulated ocean's {name}", MONTHS, readers[name])

    def _weather(self, stream: int, count: int, box: Box, memory: float) -> list[tuple[float, float, np.ndarray]]:
        """Random places, each with red noise of its own."""
        rng = np.random.default_rng([self.seed, stream])
        places = rng.uniform((box.south, box.west), (box.north, box.east), (count, 2))
        noise = _red(rng.standard_normal((count, SPIN_UP + len(MONTHS))), memory)[:, SPIN_UP:]
        return [(north, east, series) for (north, east), series in zip(places, noise, strict=True)]

    def provenance(self) -> dict[str, dict[str, str]]:
        # Rounded, since the last bits differ between processors.
        state = np.round(np.array(list(self.series.values())) * 1000).astype("<i4")
        return {"simulated ocean": {"sha256": hashlib.sha256(state.tobytes()).hexdigest(), "seed": str(self.seed)}}


class _Grid:
    def __init__(self, lat: np.ndarray, lon: np.ndarray) -> None:
        self.lat, self.lon = np.meshgrid(lat, lon, indexing="ij")

    def blob(self, north: float, east: float, height: float, width: float) -> np.ndarray:
        return np.exp(-(((self.lat - north) / height) ** 2) - (((self.lon - east + 180) % 360 - 180) / width) ** 2)

    def sum_of(self, modes: list[tuple[np.ndarray, np.ndarray]], months: np.ndarray) -> xr.DataArray:
        """Each mode is a map, and its amplitude in all of `MONTHS`."""
        patterns, amplitudes = (np.array(part) for part in zip(*modes, strict=True))
        wanted = np.isin(MONTHS, months)
        coords = {"time": to_dates(MONTHS[wanted]), "lat": self.lat[:, 0], "lon": self.lon[0]}
        return xr.DataArray(np.tensordot(amplitudes[:, wanted].T, patterns, axes=1), coords=coords, dims=list(coords))


def _cut(field: xr.DataArray, box: Box | None) -> xr.DataArray:
    rows, columns = cells_in(box, field.lat.to_numpy(), field.lon.to_numpy(), "the simulated ocean")
    return field if box is None else field.isel(lat=rows, lon=columns)


def _recharge_oscillator(surface_noise: np.ndarray, depth_noise: np.ndarray) -> np.ndarray:
    """ENSO of about unit variance: warm water volume charges the SST, which discharges it. Period: four years."""
    turn = 2 * np.pi / 48
    sst, volume = 0.0, 0.0
    states = []
    for surface, depth in zip(0.35 * surface_noise, 0.12 * depth_noise, strict=True):
        sst += -0.13 * sst + turn * volume + surface
        volume += -0.01 * volume - turn * sst + depth
        states.append(sst)
    return 1.35 * np.array(states)


def _red(forcing: np.ndarray, memory: float) -> np.ndarray:
    """A first-order response, scaled so that white forcing keeps its variance."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], forcing)


def _delayed(values: np.ndarray, months: int) -> np.ndarray:
    return np.concatenate([np.zeros(months), values[:-months]])


def _winter(months: np.ndarray) -> np.ndarray:
    """The annual cycle: 1 in January, -1 in July."""
    return np.cos(2 * np.pi * (months % 12) / 12)


def _warming(months: np.ndarray) -> np.ndarray:
    return 0.6 * (months - month_index(1950, 1)) / 1200  # °C; 0.6 a century


def _dated(values: np.ndarray) -> xr.DataArray:
    return xr.DataArray(values, coords={"time": to_dates(MONTHS)}, dims="time")
