"""What pre-training on CMIP6 does: for ocean indices, and for rain in southern Africa.

SSTCAST_SKILL_DATA is the folder that holds climate_models/ and countries/. `ocean` reads no observation after 1981,
and `ocean --test` scores the test years. Networks leave checkpoints, so only the first run pays for pre-training.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from skill import DRY, LAST_YEAR, MONTH_BEFORE, skills, with_interval, year_weights

import sstcast
from sstcast.config.checks import checked_training
from sstcast.config.composing import composed
from sstcast.data.observed import Observed
from sstcast.hindcast import Pipeline
from sstcast.hindcast.pipeline import run_cases
from sstcast.hindcast.pretraining.regression import linear_teacher
from sstcast.workflows.training import build_job

FOLDER = Path(os.environ.get("SSTCAST_SKILL_DATA", ""))
SST = FOLDER / "climate_models/cmip6_sst_40eofs_5deg.nc"
RAIN = FOLDER / "climate_models/cmip6_southern_africa_lograin_40eofs.nc"
LAST_TESTED = {"pdo_forecast": 2010, "enso": 2022}
SOUTHERN, EQUATORIAL = ["MOZ", "MWI", "NAM", "ZMB"], ["BDI", "COG", "GAB", "KEN", "UGA"]


def on_unseen_models(pipeline: Pipeline) -> float:
    """The teacher's correlation with the simulated target, in climate models that it was not fitted to."""
    pretraining, plan, lead = pipeline.pretraining, pipeline.plan(), pipeline.task.case.lead
    assert pretraining
    course, maps = pretraining.course(plan, 0), pretraining.maps(plan, 0)
    if pipeline.pretrains_a_network:
        teacher = pretraining.network(plan, 0, pipeline.model).teacher(maps, lead)[0]
    else:
        teacher = linear_teacher(course, maps, lead, on_all=False)[0]
    rows, steps = course.samples[1][::5], course.layout.steps
    x = np.zeros((len(rows), steps, len(maps.shift)))
    x[..., maps.read] = course.layout.windows(course.field.series, rows) @ maps.to_predictors
    x[..., maps.calendar] = course.waves[rows[:, None] + np.arange(1 - steps, 1)] / maps.wave_scale
    simulated = course.targets[rows + lead] @ maps.to_targets
    return float(np.corrcoef(teacher.predict(x - maps.shift)[:, 0], simulated[:, 0])[0, 1])


def ocean(models: list[str], *, test: bool) -> None:
    print("Each pair is for leads of 6 and 12 months.")
    for data, last in LAST_TESTED.items():
        years = [f"data.years=[1900,{last if test else 1981}]", f"split.first={1982 if test else 1952}"]
        for model in models:
            name, _, amount = model.partition(":")
            words = [f"data={data}", f"model={name}", "extractor=eof_pacific", "data.leads=[6,12]", *years]
            words += ["probabilities=false", f"pretrain.path={SST}", f"pretrain.amount={amount or 'auto'}"]
            start = time.process_time()
            pipeline = build_job(checked_training(composed(words))).pipeline
            results = run_cases(pipeline)
            found = {score: [result.predictions.scores()[score] for result in results] for score in ("cor", "msss")}
            seconds = time.process_time() - start
            if pipeline.pretraining:
                found["amount"] = [result.forecasters[0].model.amount_[0] for result in results]
                found["cor on unseen models"] = list(map(on_unseen_models, pipeline.by_case()))
            pairs = "; ".join(f"{score} {near:.3f} {far:.3f}" for score, (near, far) in found.items())
            print(f"{data} {model}: {pairs}; {seconds:.0f} s", flush=True)


def rain_hindcasts(target: xr.DataArray, sst: xr.DataArray, **options: Any) -> xr.Dataset:
    """As in skill.py: by year and task, without the dry seasons."""
    by_season = []
    for season in MONTH_BEFORE:
        found = sstcast.train(
            target, season, field=sst, years=[1950, LAST_YEAR], split_first=1985, **options
        ).predictions
        found = found.assign_coords(time=found.time.dt.year)
        months = (MONTH_BEFORE[season] + np.arange(3)) % 12 + 1
        usual = target.sel(time=slice("1950", str(LAST_YEAR))).where(target.time.dt.month.isin(months)).mean("time")
        by_season.append(found.isel(station=(usual.sel(station=found.station) >= DRY).values))
    return xr.concat(by_season, "station", compat="override", coords="minimal").transpose("time", "station")


def rain(models: list[str]) -> None:
    target = xr.load_dataarray(FOLDER / "countries/rain.nc").sel(station=SOUTHERN + EQUATORIAL)
    sst = Observed().sst(np.arange(12 * 1949, 12 * (LAST_YEAR + 1)))
    groups = {"all": SOUTHERN + EQUATORIAL, "southern": SOUTHERN, "equatorial": EQUATORIAL}
    groups |= {country: [country] for country in SOUTHERN}
    without: dict[tuple[str, str], np.ndarray] = {}
    for model in models:
        name, _, amount = model.partition(":")
        start = time.process_time()
        pretrain = {"path": SST, "target": RAIN, "amount": amount or "auto"}
        found, rows = rain_hindcasts(target, sst, model=name, pretrain=pretrain), {}
        for group, countries in groups.items():
            tasks = found.isel(station=found.station.isin(countries).values)
            scores = skills(tasks, "climatology", year_weights(found.sizes["time"]))
            rows[group] = {
                "tasks": tasks.sizes["station"],
                **{key: with_interval(each) for key, each in scores.items()},
            }
            if amount == "none":
                without[name, group] = scores["skill"]
            elif (name, group) in without:
                rows[group]["gain"] = with_interval(scores["skill"] - without[name, group])
        print(f"{model}, {time.process_time() - start:.0f} s\n{pd.DataFrame(rows).T.to_string()}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["ocean", "rain"])
    parser.add_argument("--models", nargs="+", help="each a model, or MODEL:AMOUNT")
    parser.add_argument("--test", action="store_true")
    arguments = parser.parse_args()
    if not SST.is_file():
        sys.exit("set SSTCAST_SKILL_DATA to the folder that holds climate_models/ and countries/")
    if arguments.part == "rain":
        rain(arguments.models or ["auto:none", "auto", "ridge:none", "ridge", "ridge:all"])
    else:
        ocean(arguments.models or ["ridge:none", "ridge", "ann:none", "ann", "gru:none", "gru"], test=arguments.test)


if __name__ == "__main__":
    main()
