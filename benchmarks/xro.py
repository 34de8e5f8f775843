"""Niño3.4 from XRO's ten indices, by the default model and by XRO (Zhao et al. 2024), on the same target months.

Both learn from the years before the test. XRO runs as in its cookbook, without noise, but is not smoothed over its
starts, which would mix in a later forecast. SSTCAST_SKILL_DATA is the folder that holds enso/XRO_indices_oras5.nc.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import one_core, require, timed
from XRO import XRO

import sstcast
from sstcast.data.own import Input, monthly
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcasts
from sstcast.models import Auto

TARGET, LEADS = "Nino34", list(range(1, 19))
JUNE, JUNE_LEADS = 6, {"December": 6, "March": 9}


def xro_forecasts(indices: xr.Dataset, first: int) -> xr.DataArray:
    """By lead and target month. It is started only in the months that those forecasts need."""
    trained = int((indices.time.dt.year < first).sum())
    model = XRO(ncycle=12, ac_order=2)
    fitted = model.fit_matrix(indices.isel(time=slice(trained)), maskb=["IOD"], maskNT=["T2", "TH"])
    starts = indices.isel(time=slice(trained - LEADS[-1], None))
    by_start = model.reforecast(fitted, starts, n_month=LEADS[-1], ncopy=1, noise_type="zero")[TARGET]
    by_target = xr.concat([by_start.sel(lead=lead).shift(init=lead) for lead in LEADS], "lead")
    return by_target.rename(init="time").isel(time=slice(LEADS[-1], None))


def report(indices: xr.Dataset, first: int) -> pd.DataFrame:
    """Prints the test from that year, and returns its scores by lead."""
    their_seconds, theirs = timed(lambda: xro_forecasts(indices, first), repeats=2)

    def seconds(*, probabilities: bool) -> float:
        def work() -> None:
            task = monthly(Input(indices, variable=TARGET), leads=LEADS)
            hindcasts(task, Lags(), Auto(threads=1), Holdout(first), probabilities=probabilities)

        return timed(work, repeats=2)[0]

    ours = sstcast.train(Input(indices, variable=TARGET), leads=LEADS, split_first=first).predictions
    observed = indices[TARGET].sel(time=theirs.time)
    require(bool((ours.time.values == observed.time.values).all()), "the target months differ")
    forecasts = {"sstcast": ours.forecast, "XRO": theirs}
    covered = ((ours.lower <= observed) & (observed <= ours.upper)).mean("time")
    columns = {f"R {name}": xr.corr(each, observed, "time") for name, each in forecasts.items()}
    columns |= {f"MSE {name}": ((each - observed) ** 2).mean("time") for name, each in forecasts.items()}
    table = pd.DataFrame({name: values.to_series() for name, values in (columns | {"in 80%": covered}).items()})

    print(f"\nTarget months {first}-{observed.time.dt.year.max().item()}\n{table.round(3)}")
    print(f"Over all leads, the 80% intervals hold {covered.mean().item():.1%}")
    for month, lead in JUNE_LEADS.items():
        is_wanted = observed.time.dt.month == (JUNE + lead - 1) % 12 + 1
        found = {name: xr.corr(each.sel(lead=lead)[is_wanted], observed[is_wanted]) for name, each in forecasts.items()}
        print(f"R for {month}, from June:", ", ".join(f"{name} {r.item():.2f}" for name, r in found.items()))
    print(f"The mean gain in MSE from lead 3, with its 90% interval: {gain(forecasts, observed)}")
    alone, with_chances = seconds(probabilities=False), seconds(probabilities=True)
    print(f"XRO takes {their_seconds:.2f} s; sstcast {alone:.2f} s, or {with_chances:.2f} s with probabilities")
    return table


def gain(forecasts: dict[str, xr.DataArray], observed: xr.DataArray) -> str:
    """Over XRO. The interval resamples pairs of years, since an event spans two."""
    squares = [((forecasts[name] - observed) ** 2).sel(lead=slice(3, None)).mean("lead") for name in ("sstcast", "XRO")]
    ours, theirs = (each.groupby(each.time.dt.year // 2).sum().values for each in squares)
    picks = np.random.default_rng(0).integers(len(ours), size=(2000, len(ours)))
    low, high = np.quantile(1 - ours[picks].sum(axis=1) / theirs[picks].sum(axis=1), [0.05, 0.95])
    return f"{1 - ours.sum() / theirs.sum():.0%} ({low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, nargs="+", default=[2002, 2012], help="the first year of each test")
    parser.add_argument("--last", type=int, default=2024, help="the last year that is read")
    arguments = parser.parse_args()
    path = Path(os.environ.get("SSTCAST_SKILL_DATA", "")) / "enso" / "XRO_indices_oras5.nc"
    require(path.exists(), f"{path} does not exist; set SSTCAST_SKILL_DATA")
    indices = xr.load_dataset(path).sel(time=slice(None, str(arguments.last)))
    with one_core():
        tables = [report(indices, first) for first in arguments.first]
    judged = tables[0].loc[3:]
    behind = judged.index[judged["MSE sstcast"] >= judged["MSE XRO"]].tolist()
    require(not behind, f"from {arguments.first[0]}, XRO has the lower mean squared error at leads {behind}")


if __name__ == "__main__":
    main()
