"""What each `baseline` costs on noise and gains on real temperatures, with `data=seasonal model=ridge`.

Give the folder that holds the countries' rain.nc and temperature.nc. The SST is ERSST.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.regions import INDO_PACIFIC
from sstcast.data.observed import Observed
from sstcast.data.own import Input, seasonal
from sstcast.data.task import Task
from sstcast.extractors import Eofs
from sstcast.hindcast import Forward, Pipeline, Strict
from sstcast.models import Ridge

SERIES, YEARS = 3000, np.arange(1991, 2021)
FIELD, OCEAN = Input(box=INDO_PACIFIC), Observed()


def scores(task: Task, first: int | None = None) -> pd.DataFrame:
    rows = {}
    for baseline in ("auto", "flat", "trend"):
        parts = Eofs(INDO_PACIFIC), Ridge(), Forward(first), Strict()
        found = Pipeline(task, *parts, probabilities=True, baseline=baseline).run().predictions
        outer = np.fmax(found.odds["p_below"], found.odds["p_above"])
        rows[baseline] = {name: found.own_scores()[name] for name in ("msss", "rpss", "coverage")} | {
            "msss of the baseline alone": replace(found, forecast=found.baseline).msss(),
            "an outer chance of 50%": (outer[np.isfinite(outer)] >= 0.5).mean(),
        }
    return pd.DataFrame(rows).T


def noise(size: int, shared: float) -> Task:
    """Networks of `size` stations, which have that share of their variance in common."""
    rng = np.random.default_rng(0)
    common = rng.normal(size=(len(YEARS), SERIES // size)).repeat(size, axis=1)
    values = np.sqrt(shared) * common + np.sqrt(1 - shared) * rng.normal(size=common.shape)
    target = xr.DataArray(values, {"year": YEARS, "station": np.arange(SERIES).astype(str)}, name="noise")
    return seasonal(Input(target, "JJAS"), FIELD, source=OCEAN).with_target(networks=SERIES // size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("countries", type=Path)
    folder = parser.parse_args().countries
    tables = {f"noise: {size} stations": scores(noise(size, 0)) for size in (1, 5, 30)}
    tables["noise: 30 that correlate 0.5"] = scores(noise(30, 0.5))
    for name, alone in (("rain", False), ("temperature", False), ("temperature", True)):
        by_season = []
        for season in ("DJF", "MAM", "JJA", "SON"):
            task = seasonal(Input(folder / f"{name}.nc", season), FIELD, years=[1950, 2018], source=OCEAN)
            by_season.append(scores(task.with_target(networks=task.target.values.shape[1] if alone else 1), 1985))
        tables[f"{name}, each country alone" if alone else name] = sum(by_season) / len(by_season)
    print(pd.concat(tables).round(3).to_string())


if __name__ == "__main__":
    main()
