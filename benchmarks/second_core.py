"""What `svr` and `xgboost` gain from a second core on many stations, and that a small job loses nothing.

Each job runs in a new process, so starting the workers is counted. Times are on the wall clock: run it on a quiet
machine. The stations are invented, with 57 years of which the later half are tested one by one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import require

from sstcast.data.simulated import SimulatedOcean

GOAL = 1.7
YEARS = np.arange(1964, 2021)
JOBS = [("svr", 10), ("svr", 800), ("xgboost", 80)]  # a model, and its stations

# Through the API, the clock starts once the libraries are imported.
CALL = """
import sys, time, sklearn.svm, xgboost
from sstcast import train
start = time.perf_counter()
run = train("rain.csv", "JJAS", field="sst.nc", model=sys.argv[1], threads=int(sys.argv[2]))
print(time.perf_counter() - start)
run.predictions.to_dataframe().to_csv("predictions.csv")
"""
COMMAND = "train data=seasonal data.target.path=rain.csv data.target.season=JJAS data.field.path=sst.nc"


def write_stations(count: int, nino: xr.DataArray) -> None:
    rng = np.random.default_rng(0)
    spring = nino.to_series()[[f"{year}-04-01" for year in YEARS]].to_numpy()
    rain = rng.gamma(8, 50 * np.exp(np.outer(spring, rng.uniform(-0.3, 0.3, count))))
    pd.DataFrame(rain, pd.Index(YEARS, name="year"), [f"S{number}" for number in range(count)]).melt(
        ignore_index=False, var_name="station", value_name="rain"
    ).to_csv("rain.csv")


def output_of(*words: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    return subprocess.run(words, env=environment, check=True, capture_output=True, text=True).stdout


def through_the_api(model: str, threads: int) -> tuple[float, bytes]:
    seconds = float(output_of(sys.executable, "-c", CALL, model, str(threads)).split()[-1])
    return seconds, Path("predictions.csv").read_bytes()


def through_the_command(model: str, threads: int) -> tuple[float, bytes]:
    folder = tempfile.mkdtemp(dir=".")
    settings = f"model={model}", f"threads={threads}", f"hydra.run.dir={folder}"
    start = time.perf_counter()
    output_of(str(Path(sys.executable).with_name("sstcast")), *COMMAND.split(), *settings)
    seconds = time.perf_counter() - start
    return seconds, xr.load_dataset(Path(folder, "predictions.nc")).forecast.to_numpy().tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", action="store_true", help="time the whole command, in place of sstcast.train")
    parser.add_argument("--times", type=int, default=1, help="as many stations")
    options = parser.parse_args()
    timed = through_the_command if options.command else through_the_api
    ocean = SimulatedOcean()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ocean.sst(ocean.sst_months()[-780:]).sel(lat=slice(-20, 20)).rename("sst").to_netcdf("sst.nc")
        print(f"Seconds with one core and with two. The goal on many stations is {GOAL} times.")
        for model, stations in JOBS:
            write_stations(stations * options.times, ocean.index("nino34"))
            (one, expected), (two, found) = timed(model, 1), timed(model, 2)
            print(f"  {model:8}{stations * options.times:6} stations {one:6.1f} {two:6.1f}  {one / two:.2f} times")
            require(found == expected, "the second core changed the predictions")


if __name__ == "__main__":
    main()
