"""What `tune=bayes` gains in test-year `msss`: over the defaults, and over defaults that are wrong on purpose.

The countries' rain.nc and temperature.nc are read from $SSTCAST_SKILL_DATA/countries/, and their SST is ERSST. A task
is one country's season, with each year from 1985 forecast from those since 1950. The limit on luck was chosen on other
oceans and countries than are scored here; `--choosing` takes those, and `--luck` tries another limit.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
from optuna.storages import InMemoryStorage

from sstcast.config.checks import checked_training
from sstcast.config.composing import composed
from sstcast.hindcast.pipeline import Pipeline, Settings
from sstcast.tuning import choice
from sstcast.tuning.search import tune
from sstcast.workflows.searching import search_of
from sstcast.workflows.training import build_job

SEARCH = ["tune=bayes", "tune.trials=16", "tune.batch=8", "probabilities=false"]
OCEANS = {
    "pdo": ["data=pdo", "extractor=lags"],
    "short pdo": ["data=pdo", "extractor=lags", "extractor.window=12", "data.years=[1930,2010]"],
    "wpshrl": ["data=wpshrl", "extractor=eofp", "data.years=[1871,2022]", "split=holdout", "split.first=1961"],
}
COUNTRY = ["data=seasonal", "extractor=eofp", "data.years=[1950,2018]", "split=forward", "split.first=1985"]
FIRST_CHOOSING_OCEAN = 100
LEAST_RAIN = 10  # mm a month; a drier season is no task
SMALL_NETWORK = ("model.seeds=2", "model.blocks=2", "model.epochs=30")
UNTRAINED = {"model.linear_start": False, "model.learning_rate": 1e-4}


class Entry(NamedTuple):
    data: str  # of the oceans
    oceans: int
    tasks: int
    wrong: Settings
    wrong_on: str = "pdo"  # the oceans' data on which those settings do harm
    words: tuple[str, ...] = ()


MODELS = {
    "auto": Entry("wpshrl", 16, 60, {"model.strength": 0.001}, "wpshrl", ("extractor=oceans",)),
    "ridge": Entry("pdo", 24, 100, {"model.mode_decay": 6.0, "model.lag_decay": 6.0}),
    "lr": Entry("pdo", 24, 100, {"model.p_enter": 1e-12}, "wpshrl"),
    "cca": Entry("wpshrl", 24, 100, {"model.x_modes": 1}),
    "lim": Entry("wpshrl", 24, 100, {"model.penalty": 1.0}, "wpshrl"),
    "blend": Entry("wpshrl", 16, 40, {"model.pull": 1000.0}, "wpshrl"),
    "svr": Entry("pdo", 24, 100, {"model.gamma": 1.0}),
    "xgboost": Entry("pdo", 8, 40, {"model.learning_rate": 1.0}, "wpshrl"),
    **{
        name: Entry("short pdo", 8, 20, UNTRAINED, "short pdo", SMALL_NETWORK) for name in ("ann", "cnn", "lstm", "gru")
    },
    "nn_ensemble": Entry("wpshrl", 8, 20, {"model.weight_decay": 30.0}, "wpshrl", ("model.seeds=20", "model.keep=4")),
}


class Scores(NamedTuple):
    defaults: float
    tuned: float
    best_trial: float  # tune.winner=best
    left_the_defaults: bool


def oceans(data: str, count: int, *, choosing: bool) -> list[list[str]]:
    first = FIRST_CHOOSING_OCEAN if choosing else 0
    return [[*OCEANS[data], "source=simulated", f"source.seed={seed}"] for seed in range(first, first + count)]


def tasks(folder: Path, count: int, *, choosing: bool) -> list[list[str]]:
    """Drawn from every second country. A smaller sample is a part of a larger one."""
    found = []
    for name in ("rain", "temperature"):
        path = folder / f"{name}.nc"
        record = xr.load_dataarray(path).sel(time=slice("1950", "2018"))
        means = record.groupby("time.season").mean()
        for country in record.station.values[0 if choosing else 1 :: 2]:
            for season in means.season.values:
                if name != "rain" or means.sel(station=country, season=season) >= LEAST_RAIN:
                    target = {"path": path, "column": country, "season": season}
                    found.append([*COUNTRY, *(f"data.target.{key}='{value}'" for key, value in target.items())])
    order = np.random.default_rng(0).permutation(len(found))
    return [found[number] for number in order[:count]]


def scores(words: list[str], start: Settings) -> Scores:
    """Of a search that begins with the `start` settings in the place of the shipped ones."""
    config = checked_training(composed([*words, *SEARCH]))
    defaults = build_job(config).pipeline.with_settings(start)
    search = search_of(config)
    search = replace(search, defaults={key: start.get(key, value) for key, value in search.defaults.items()})
    storage = InMemoryStorage()  # so that both rules choose among the same trials
    tuned, (study,) = tune(defaults, search, storage=storage)
    left_the_defaults = choice.Choice.of(study).trial is not None
    best_trial, _ = tune(defaults, replace(search, winner="best"), storage=storage)
    known: dict[str, float] = {}

    def msss(pipeline: Pipeline) -> float:
        key = str(pipeline.changed)
        if key not in known:
            known[key] = pipeline.run().predictions.msss()
        return known[key]

    return Scores(msss(defaults), msss(tuned), msss(best_trial), left_the_defaults)


def row(model: str, where: str, found: list[Scores]) -> str:
    defaults, tuned, best_trial, left = np.transpose(found)
    gains = [
        f"{gain.mean():+.3f} ± {gain.std(ddof=1) / np.sqrt(len(found)):.3f}"
        for gain in (tuned - defaults, best_trial - defaults)
    ]
    cells = [f"`{model}`", where, f"{defaults.mean():.3f}", *gains, f"{left.sum():.0f} of {len(found)}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--oceans", type=int, help="how many; by default fewer for a slower model")
    parser.add_argument("--tasks", type=int, help="the same, of the countries' seasons")
    parser.add_argument("--wrong", action="store_true", help="begin with wrong settings")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a further override")
    parser.add_argument("--choosing", action="store_true")
    parser.add_argument("--luck", type=float, default=choice.MOST_LUCK)
    arguments = parser.parse_args()
    choice.MOST_LUCK = arguments.luck
    skill_data = os.environ.get("SSTCAST_SKILL_DATA")
    if not skill_data:
        print("The countries are left out, since SSTCAST_SKILL_DATA is not set.")

    print("| Model | Data | Defaults | Gain | Gain of the best trial | Left the defaults |\n|---|---|---|---|---|---|")
    for model in arguments.models:
        entry = MODELS[model]
        count = entry.oceans if arguments.oceans is None else arguments.oceans
        data = entry.wrong_on if arguments.wrong else entry.data
        samples = {data: oceans(data, count, choosing=arguments.choosing)}
        if skill_data:
            count = entry.tasks if arguments.tasks is None else arguments.tasks
            samples["countries"] = tasks(Path(skill_data, "countries"), count, choosing=arguments.choosing)
        of_model = [f"model={model}", *entry.words, *arguments.set]
        start = entry.wrong if arguments.wrong else {}
        for where, sample in samples.items():
            if sample:
                found = [scores([*words, *of_model], start) for words in sample]
                print(row(model, where, found), flush=True)


if __name__ == "__main__":
    main()
