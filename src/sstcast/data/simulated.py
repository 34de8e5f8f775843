"""A small linear stochastic ocean whose drivers and best attainable skill are known."""

import hashlib

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from sstcast.climate.months import month_index, to_dates
from sstcast.climate.regions import Box
from sstcast.data.grids.field import cells_in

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


class SimulatedOcean:
    """`series` holds the hidden state. `predictable` holds the part of each target that its drivers explain."""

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
        rng = np.random.default_rng([self.seed, 1])
        lat, lon = np.meshgrid(LAT, LON, indexing="ij")

        def blob(north: float, east: float, height: float, width: float) -> np.ndarray:
            return np.exp(-(((lat - north) / height) ** 2) - (((lon - east + 180) % 360 - 180) / width) ** 2)

        modes = [
            (0.9 * blob(0, 225, 12, 55) - 0.2 * blob(4, 140, 14, 18), self.series["enso"]),
            (0.3 * blob(42, 228, 20, 14) - 0.6 * blob(36, 192, 9, 26), self.series["pdo"]),
            (0.25 * blob(38, 152, 5, 14), self.series["kuroshio"]),
            (0.5 * blob(-4, 76, 20, 30), self.series["indian"]),
            (0.35 * blob(36, 320, 26, 30), self.series["amo"]),
        ]
        places = rng.uniform((-66, 0), (66, 360), (WEATHER_MODES, 2))
        weather = _red(rng.standard_normal((WEATHER_MODES, SPIN_UP + len(MONTHS))), 0.7)[:, SPIN_UP:]
        modes += [(0.25 * blob(north, east, 10, 18), w) for (north, east), w in zip(places, weather, strict=True)]
        modes += [
            (28 - 29 * np.sin(np.deg2rad(lat)) ** 2, np.ones(len(MONTHS))),
            (-lat / 15, _winter(MONTHS - 1)),
            (np.ones_like(lat), _warming(MONTHS)),
        ]
        patterns, amplitudes = (np.array(part) for part in zip(*modes, strict=True))
        wanted = np.isin(MONTHS, months)
        values = np.tensordot(amplitudes[:, wanted].T, patterns, axes=1)
        for frame, month in zip(values, MONTHS[wanted], strict=True):  # the same whichever months are asked for
            frame += 0.1 * np.random.default_rng([self.seed, 2, month]).standard_normal(lat.shape)
        values[:, np.any([land.holds(lat, lon) for land in LAND], axis=0)] = np.nan
        coords = {"time": to_dates(MONTHS[wanted]), "lat": LAT, "lon": LON}
        rows, columns = cells_in(box, LAT, LON, "the simulated ocean")
        sst = xr.DataArray(values, coords=coords, dims=list(coords))
        return sst if box is None else sst.isel(lat=rows, lon=columns)

    def provenance(self) -> dict[str, dict[str, str]]:
        # Rounded, since the last bits differ between processors.
        state = np.round(np.array(list(self.series.values())) * 1000).astype("<i4")
        return {"simulated ocean": {"sha256": hashlib.sha256(state.tobytes()).hexdigest(), "seed": str(self.seed)}}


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
