"""The real hindcasts that two benchmarks read. SSTCAST_SKILL_DATA is the folder that holds dynamical/."""

import os
import sys
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.data.record import Record

# The folder, the observations, and a pattern for the models' files.
REGIONS = {
    "Tanzania": ("tanzania_ond", "chirps_hindcast.nc", "*_hindcast.nc"),
    "Bangladesh": ("bangladesh_djf", "obs_PRCP_Dec-Feb.tsv", "*iniNov.tsv"),
    "South Asia": ("southasia_jja", "UCSB.PRCP.nc", "*.PRCP.nc"),
}


def hindcast_folder() -> Path:
    folder = Path(os.environ.get("SSTCAST_SKILL_DATA", ""), "dynamical")
    if not folder.is_dir():
        sys.exit("set SSTCAST_SKILL_DATA to the folder that holds dynamical/tanzania_ond and the other regions")
    return folder


def files_of(region: str) -> tuple[Path, dict[str, Path]]:
    """The observations, and each model's hindcast."""
    name, observed, pattern = REGIONS[region]
    folder = hindcast_folder() / name
    paths = sorted(path for path in folder.glob(pattern) if path.name != observed)
    return folder / observed, {path.stem.replace(".", "_"): path for path in paths}


def for_deepscale(record: Record, *, is_model: bool) -> xr.DataArray:
    maps = record.columns.placed(record.values, "year").assign_coords(year=2000 + np.arange(len(record.values)))
    return maps.expand_dims(member=[0], axis=1) if is_model else maps
