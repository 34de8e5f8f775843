"""Each reader, extractor and model through the library, then at ten times the years, the cells and the stations.

A ratio near 10, or below, is growth no faster than the job. The folds are five blocks, so that their number stays.
"""

import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd
from commands import SIZES, write_files
from harness import timed

from sstcast.config.checks import checked_training
from sstcast.config.composing import composed
from sstcast.data.grids import open_field
from sstcast.data.own import Input, seasonal
from sstcast.data.tables import read_table
from sstcast.workflows.building import build_pipeline

BRIEF = "model.epochs=5 model.seeds=2 model.keep=2"
CHOICES = [
    *(f"extractor={name} model=ridge" for name in ("nino34", "zone", "eofp")),
    "extractor=zone extractor.contiguous=true model=ridge",
    *(f"model={name}" for name in ("lr", "lim", "cca", "blend", "svr")),
    "model=xgboost model.n_estimators=5",
    *(f"model={name} {BRIEF}" for name in ("nn_ensemble", "ann", "cnn", "lstm", "gru")),
]


def hindcast_of(choice: str) -> Callable[[], object]:
    """Up to its scores, from a task that has been read."""
    config = checked_training(composed(["data=seasonal", "split=blocked", *choice.split()]))
    pipeline = build_pipeline(config, seasonal(Input("rain.csv", "JJA"), Input("sst.nc")))
    return lambda: pipeline.run().predictions.scores()


def main() -> None:
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in ("warm-up", "seconds", *SIZES):
            write_files(**{key: size * (10 if key == name else 1) for key, size in SIZES.items()})
            readers = {"table": partial(read_table, Path("rain.csv")), "grid": lambda: open_field("sst.nc").read()}
            seconds[name] = {label: timed(read, wall=True)[0] for label, read in readers.items()}
            seconds[name] |= {choice: timed(hindcast_of(choice), wall=True)[0] for choice in CHOICES}
    table = pd.DataFrame(seconds)
    print(
        SIZES,
        table[["seconds"]].round(3).join(table[list(SIZES)].div(table.seconds, axis=0).round(1)).to_string(),
        sep="\n",
    )


if __name__ == "__main__":
    main()
