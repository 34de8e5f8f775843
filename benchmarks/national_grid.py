"""The four commands on a country's grid of rain: their time, their peak memory and their pages' size.

The rain is made here. It varies smoothly in space, follows the observed Niño3.4, and has a coast of NaN and a dry
corner. The field is ERSST, from SSTCAST_DATA or the cache. Memory counts a command's child processes too.
Further words go to `train`, as in `model=ridge`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import xarray as xr
from scipy.ndimage import zoom

from sstcast.data.observed import Observed

SSTCAST = str(Path(sys.executable).with_name("sstcast"))
LAST_YEAR, SEASON = 2023, (10, 11, 12)
SEA_SHARE = 0.08
TRAIN = "train data=seasonal data.target.path=rain.nc data.target.season=OND"
MODELS = ("sharp", "blunt", "useless")
TRAIN_ON_MODELS = TRAIN.replace("seasonal", "dynamical") + "".join(
    f" +data.models.{name}.path={name}.nc" for name in MODELS
)
AFTER_TRAINING = ("evaluate", "explain", "forecast forecast.exceed=[60,120]")
IN_PYTHON = """
import sstcast
run = sstcast.train("rain.nc", season="OND")
run.report("report.html")
run.explain().report("explanation.html")
run.forecast(exceed=[60, 120]).report("outlook.html")
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float


def write_rain(path: str, cells: int, years: int, *, every_month: bool) -> None:
    """Of that many cells with values. A seasonal file has one value a year, dated in the season's middle."""
    rng, side = np.random.default_rng(0), round((cells / (1 - SEA_SHARE)) ** 0.5)
    first = LAST_YEAR - years + 1
    dates = xr.date_range(f"{first}-01-01", periods=12 * years, freq="MS")
    dates = dates if every_month else dates[dates.month.isin(SEASON)]
    nino = Observed().index("nino34").shift(time=3).sel(time=dates).to_numpy()
    nino = (nino - nino.mean()) / nino.std()

    def smooth(knots: int) -> np.ndarray:
        return zoom(rng.normal(size=(knots, knots)).astype("f4"), side / knots, order=1)

    south_to_north, west_to_east = np.meshgrid(*[np.linspace(0, 1, side, dtype="f4")] * 2, indexing="ij")
    usual = 110 * (1.15 - south_to_north * (1.2 - west_to_east)).clip(0.02) * np.exp(0.2 * smooth(12))
    response = 0.25 * west_to_east + 0.05 * smooth(5)
    shore = west_to_east + 0.03 * smooth(15)
    is_land = shore <= np.quantile(shore, cells / side**2)
    rain = np.empty((len(dates), side, side), "f4")
    for month, index in zip(rain, nino, strict=True):
        weather = 0.4 * smooth(6) + 0.3 * smooth(30) + 0.1 * rng.standard_normal((side, side), "f4")
        month[:] = np.where(is_land, (usual * np.exp(response * index + weather) - 12).clip(0), np.nan)
    axes = {"time": dates, "lat": np.linspace(-11, 0, side), "lon": np.linspace(29, 40, side)}
    xr.DataArray(rain, axes, name="rain", attrs={"units": "mm"}).to_netcdf(path)


def write_models(rain: xr.DataArray) -> None:
    """September starts of each of `MODELS` on about 1°, for the rain's years and one more."""
    rng, stride = np.random.default_rng(1), len(rain.lat) // 11
    seasons = rain[rain.time.dt.month.isin(SEASON), ::stride, ::stride].groupby("time.year").mean()
    seasons = seasons.reindex(year=[*seasons.year.to_numpy(), LAST_YEAR + 1]).rename(year="S")
    seasons = seasons.fillna(seasons.mean()).expand_dims(L=np.arange(4) + 0.5)
    seasons["S"] = "S", 12 * (seasons.S.to_numpy() - 1960) + 8, {"units": "months since 1960-01-01", "calendar": "360"}
    seasons["L"].attrs["units"] = "months"
    for name, noise in zip(MODELS, (30, 90, 900), strict=True):
        model = abs(seasons + rng.normal(0, noise, seasons.shape))
        (model * seasons.mean() / model.mean() / 30).rename("prec").assign_attrs(units="mm/day").to_netcdf(f"{name}.nc")


def measure(*command: str) -> Cost:
    """Memory is the most that the process and its children held at once; pages that they share count once."""
    start, together = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            if children := process.children(recursive=True):
                held = (each.memory_full_info() for each in (process, *children))
                together = max(together, sum(getattr(each, "pss", each.uss) for each in held))
        time.sleep(0.2)
    _, status, usage = ended
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    alone = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, max(alone, together) / 1e9)


def show(label: str, cost: Cost, of_training: Cost) -> None:
    times = f"{cost.seconds:6.1f} s  {cost.cpu_seconds:6.1f} s of CPU"
    ratio = cost.cpu_seconds / of_training.cpu_seconds
    print(f"{label:28} {times}  {ratio:.2f} times train's  {cost.gigabytes:.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=50_000)
    parser.add_argument("--years", type=int, default=40)
    parser.add_argument("--every-month", action="store_true", help="the file has all months, not only the season's")
    parser.add_argument("--dynamical", action="store_true", help="calibrate three made-up dynamical models")
    parser.add_argument("--python", action="store_true", help="also all four through the API, in one process")
    parser.add_argument("overrides", nargs="*")
    arguments = parser.parse_args()
    if data := os.environ.get("SSTCAST_DATA"):
        os.environ["SSTCAST_DATA"] = str(Path(data).absolute())
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_rain("rain.nc", arguments.cells, arguments.years, every_month=arguments.every_month)
        print(f"{arguments.cells:,} cells and {arguments.years} years")
        if arguments.dynamical:
            write_models(xr.load_dataarray("rain.nc"))
        train = TRAIN_ON_MODELS if arguments.dynamical else TRAIN
        training = measure(SSTCAST, *train.split(), *arguments.overrides)
        show("train", training, training)
        for words in AFTER_TRAINING:
            show(words.split()[0], measure(SSTCAST, *words.split()), training)
        if arguments.python:
            show("all four in Python", measure(sys.executable, "-c", IN_PYTHON), training)
        for page in sorted(Path().rglob("*.html")):
            if "mlruns" not in page.parts:
                print(f"{page.name:28} {page.stat().st_size / 1e6:6.1f} MB")


if __name__ == "__main__":
    main()
