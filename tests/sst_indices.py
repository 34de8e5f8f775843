"""A tiny ocean whose Niño3.4 answers to a made-up heat content, so that the best forecast is known."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from sstcast.data.enso import enso
from sstcast.data.own import Input
from sstcast.data.simulated import SimulatedOcean

LEAD = 6
EFFECT = 0.8  # of the heat on the index, LEAD months later; the rest, of variance 0.36, is white noise
OCEAN = SimulatedOcean()
TIME = pd.date_range("1901-01", "2010-12", freq="MS")


def red(rng, memory=0.6):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(len(TIME)))


def world(seed=0):
    """Its SST and its heat."""
    rng = np.random.default_rng(seed)
    heat = red(rng)
    index = EFFECT * np.roll(heat, LEAD) + 0.6 * rng.standard_normal(len(TIME))
    values = 27 + np.cos(np.pi * TIME.month.to_numpy() / 6) + index
    return grid(values[:, None, None] + np.zeros((2, 2)), "sst"), pd.Series(20 + 3 * heat, TIME, name="heat")


def grid(values, name):
    coords = {"time": TIME, "lat": [-2.0, 2.0], "lon": [200.0, 220.0]}
    return xr.DataArray(values, coords, name=name, attrs={"units": "degC"})


def task_of(sst, heat=None, leads=LEAD, **settings):
    """With no field to read, so that it is quick."""
    return enso(OCEAN, leads=leads, field=Input(sst), indices=None if heat is None else Input(heat), **settings)
