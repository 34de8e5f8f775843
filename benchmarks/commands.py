"""Whole commands as processes, against the imports that they cannot avoid; then at ten times each size.

The first two parts read the observations. The last makes its own files. All work in a
scratch folder. Times are on the wall clock, so run it on a quiet machine.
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

SSTCAST = str(Path(sys.executable).with_name("sstcast"))
QUICK = "train data=wpshrl model=lr shap=false probabilities=false"
SIZES = {"years": 57, "cells": 5200, "stations": 170}
AT_THE_PAPERS_SIZES = [
    *(f"train data=wpshrl model=lr extractor={name}" for name in ("nino34", "zone", "eofg")),
    *(f"train data=wpshrl model={name}" for name in ("auto", "cca", "ridge", "lim", "blend", "nn_ensemble")),
    *(f"train data=pdo model={name}" for name in ("lr", "svr", "xgboost", "ann", "cnn", "lstm", "gru")),
    "evaluate",
    "explain",
    "train data=pdo_forecast",
    "evaluate",
    "forecast",
    "train data=pdo_cells model=gru",
]


def measure(*command: str, repeats: int = 1) -> tuple[float, float]:
    """The least seconds, and the peak memory in GB."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        if status and "model.hidden=0" not in command:
            sys.exit(f"failed: {' '.join(command)}")
    return min(times), usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def run(words: str, repeats: int = 1) -> tuple[float, float]:
    return measure(SSTCAST, *words.split(), repeats=repeats)


def against_imports() -> None:
    hydra = measure(sys.executable, "-c", "import hydra", repeats=7)[0]
    libraries = measure(sys.executable, "-c", "import mlflow, xarray, sklearn, matplotlib", repeats=3)[0]
    one_run = run(QUICK, 3)[0]
    for label, seconds, peer, name in (
        ("train --help", run("train --help", 7)[0], hydra, "importing Hydra"),
        ("a config error", run("train model.hidden=0", 7)[0], hydra, "importing Hydra"),
        (QUICK, one_run, libraries, "importing mlflow, xarray, scikit-learn and matplotlib"),
        ("its audit, with 200 surrogates", run("evaluate audit=true")[0], one_run, "that run"),
    ):
        print(f"{label:60} {seconds:6.2f} s  {seconds / peer:.1f} times {name}", flush=True)
    for words in AT_THE_PAPERS_SIZES:
        print("{:60} {:6.1f} s  {:.1f} GB".format(words, *run(words)), flush=True)


def write_files(years: int, cells: int, stations: int) -> None:
    rng, rows = np.random.default_rng(0), round((cells / 2) ** 0.5)
    dates = xr.date_range(f"{2020 - years}-01-01", periods=12 * years, freq="MS", calendar="noleap")
    axes = {"time": dates, "lat": np.linspace(-45, 25, rows), "lon": np.linspace(45, 285, 2 * rows)}
    amplitudes, patterns = (rng.normal(size=shape).astype("f4") for shape in ((len(dates), 30), (30, 2 * rows * rows)))
    xr.DataArray((amplitudes @ patterns / 9 + 20).reshape(-1, rows, 2 * rows), axes, name="sst").to_netcdf("sst.nc")
    places = pd.DataFrame({"station": [f"s{number}" for number in range(stations)]})
    places[["lat", "lon"]] = rng.uniform((20, 80), (50, 130), (stations, 2)).round(2)
    table = places.merge(pd.Series(range(2020 - years, 2020), name="year"), "cross")
    table.assign(rain=rng.gamma(4, 30, len(table)).round(1)).to_csv("rain.csv", index=False)


def auto_against_ridge() -> None:
    """On the observed SST, and 70 years of 150 stations that have every month."""
    rng, dates = np.random.default_rng(0), xr.date_range("1951-01-01", "2020-12-01", freq="MS")
    position = {"lat": ("station", rng.uniform(5, 30, 150)), "lon": ("station", rng.uniform(70, 95, 150))}
    axes = {"time": dates, "station": np.arange(150).astype(str), **position}
    xr.DataArray(rng.gamma(4, 30, (len(dates), 150)), axes, ("time", "station"), name="rain").to_netcdf("rain.nc")
    train = "train data=seasonal data.target.path=rain.nc data.target.season=JJAS"
    (ridge, ridge_audit), (auto, auto_audit) = (
        (run(f"{train} model={name}", 2), run("evaluate audit=true")) for name in ("ridge", "auto")
    )
    for label, ours, peer in (("auto on 150 stations", auto, ridge), ("its audit", auto_audit, ridge_audit)):
        print(f"{label:60} {ours[0]:6.1f} s  {ours[1]:.1f} GB  {ours[0] / peer[0]:.1f} times ridge's", flush=True)


def at_ten_times() -> None:
    train = "train data=seasonal data.target.path=rain.csv data.target.season=JJA data.field.path=sst.nc split=blocked"
    for name in (None, *SIZES):
        write_files(**{key: size * (10 if key == name else 1) for key, size in SIZES.items()})
        for words in (train, "evaluate", "explain", "forecast forecast.as_of=2019-05", "inspect rain.csv sst.nc"):
            label = f"{words.split()[0]}, {f'ten times the {name}' if name else 'at first'}"
            print("{:60} {:6.1f} s  {:.1f} GB".format(label, *run(words)), flush=True)
    for trials in (30, 300):
        words = f"train source=simulated model=ridge shap=false tune=bayes tune.trials={trials}"
        print("{:60} {:6.1f} s  {:.1f} GB".format(f"train, {trials} trials of ridge", *run(words)), flush=True)
    for runs in (6, 60):
        own = f"tracking.experiment=runs{runs}"
        sweep = f"train -m source=simulated model=lr shap=false {own} extractor.window=range(1,{runs + 1})"
        for label, words in (("train -m", sweep), ("evaluate", f"evaluate run=all {own}")):
            print("{:60} {:6.1f} s  {:.1f} GB".format(f"{label}, {runs} runs", *run(words)), flush=True)


def main() -> None:
    parts = {"papers": against_imports, "auto": auto_against_ridge, "larger": at_ten_times}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    if data := os.environ.get("SSTCAST_DATA"):
        os.environ["SSTCAST_DATA"] = str(Path(data).absolute())
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    for name, part in parts.items():
        if only in (None, name):
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                part()


if __name__ == "__main__":
    main()
