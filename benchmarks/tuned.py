"""Test-year `msss` of the default settings and of `tune=bayes`, over several simulated oceans."""

import argparse

import numpy as np

from sstcast.config.checks import checked_training
from sstcast.config.composing import composed
from sstcast.tuning.search import tune
from sstcast.workflows.searching import search_of
from sstcast.workflows.training import build_job

TRIALS = 16
CASES = {name: ["data=pdo"] for name in ("lr", "ann", "svr", "xgboost", "cnn", "lstm", "gru")} | {
    "nn_ensemble": ["data=wpshrl", "data.years=[1871,2022]", "split=holdout", "split.first=1961"]
}


def scores(model: str, ocean: int) -> tuple[float, float]:
    words = [*CASES[model], f"model={model}", "source=simulated", f"source.seed={ocean}", "tune=bayes"]
    config = checked_training(composed([*words, f"tune.trials={TRIALS}", "tune.batch=8"]))
    default = build_job(config).pipeline
    tuned, _ = tune(default, search_of(config))
    return default.run().predictions.scores()["msss"], tuned.run().predictions.scores()["msss"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(CASES))
    parser.add_argument("--oceans", type=int, default=8)
    arguments = parser.parse_args()
    for model in arguments.models:
        default, tuned = np.transpose([scores(model, ocean) for ocean in range(arguments.oceans)])
        error = np.std(tuned - default, ddof=1) / np.sqrt(arguments.oceans)
        gain = f"{np.mean(tuned - default):+.3f} ± {error:.3f}"
        print(f"{model:12} default {default.mean():.3f}  tuned {tuned.mean():.3f}  gain {gain}", flush=True)


if __name__ == "__main__":
    main()
