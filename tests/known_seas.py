"""Rain that answers to known seas, in an ocean of independent patches."""

import numpy as np
import pandas as pd
import xarray as xr

import sstcast

YEARS = np.arange(1961, 2021)
PACIFIC, ATLANTIC, INDIAN = np.linalg.qr(np.random.default_rng(0).normal(size=(60, 3)))[0].T * np.sqrt(60)


def sst():
    """Of March to May."""
    lat, lon = np.meshgrid(np.arange(-20, 21, 5), np.arange(40, 350, 10), indexing="ij")
    patches = [(abs(lat) < 8) & (lon >= 180) & (lon <= 280), (lat > 5) & (lon >= 300), lon <= 100]
    values = np.tensordot(np.column_stack([2 * PACIFIC, 2 * ATLANTIC, INDIAN]), patches, 1).repeat(3, axis=0)
    time = pd.to_datetime([f"{year}-{month}" for year in YEARS for month in (3, 4, 5)])
    values = 26 + 0.5 * values + np.random.default_rng(1).normal(0, 0.2, values.shape)
    return xr.DataArray(values, {"time": time, "lat": lat[:, 0], "lon": lon[0]}, name="sst", attrs={"units": "degC"})


def rain(*signals, names=None):
    """A station for each signal."""
    values = 300 + 40 * np.column_stack(signals) + np.random.default_rng(2).normal(0, 15, (60, len(signals)))
    stations = names or [f"S{number}" for number in range(len(signals))]
    return xr.DataArray(values, {"year": YEARS, "station": stations}, name="rain", attrs={"units": "mm"})


def trained(target, **options):
    usual = {"field": {"path": sst(), "season": "MAM"}, "split": "holdout", "probabilities": False, "threads": 1}
    return sstcast.train(target, "JJA", **usual | options)
