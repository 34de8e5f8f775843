"""Four scores of 10,000 cells and 30 years, each with the interval of its mean over the cells, on one core.

Both sides score the same 1,000 block resamples of the years, and must agree on each. xskillscore gets them in batches,
of the size that is fastest for it, and is timed on a tenth of them. sstcast's time also holds the choice of the blocks,
and every cell's other scores.
"""

from functools import partial

import numpy as np
import xarray as xr
import xskillscore as xs
from harness import Side, compare, one_core, require, timed

from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import RESAMPLES, intervals

YEARS, CELLS, SCORES = 30, 10_000, ("msss", "cor", "rmse", "mae")
TIMED_RESAMPLES, BATCHES = 100, (2, 10, 50)


def main() -> None:
    signal, noise = np.random.default_rng(0).normal(size=(2, YEARS, CELLS))
    observed, forecast, normal = signal + noise, 0.8 * signal, np.zeros((YEARS, CELLS))

    def ours() -> Predictions:
        found = Predictions(12 * np.arange(YEARS), observed, forecast, normal, {"climatology": normal, "trend": normal})
        intervals(found, SCORES)
        return found

    def theirs(drawn: np.ndarray, batch: int) -> xr.Dataset:
        """`drawn` has the [resample, year] years."""
        parts = []
        for first in range(0, len(drawn), batch):
            years = xr.DataArray(drawn[first : first + batch], dims=("resample", "year"))
            happened, called, usual = (
                xr.DataArray(values, dims=("time", "cell")).isel(time=years) for values in (observed, forecast, normal)
            )
            error = xs.mse(happened, called, dim="year")
            by_cell = {
                "msss": 1 - error / xs.mse(happened, usual, dim="year"),
                "cor": xs.pearson_r(happened, called, dim="year"),
                "rmse": np.sqrt(error),
                "mae": xs.mae(happened, called, dim="year"),
            }
            parts.append(xr.Dataset(by_cell).mean("cell"))
        return xr.concat(parts, "resample")

    with one_core():
        seconds, found = timed(ours, repeats=3)
        counts = np.rint(YEARS * found.resampled["bootstrap"].weights[:TIMED_RESAMPLES]).astype(int)
        drawn = np.array([np.repeat(np.arange(YEARS), of_resample) for of_resample in counts])
        tries = [timed(partial(theirs, drawn, batch)) for batch in BATCHES]
    peer_seconds, resampled = min(tries, key=lambda tried: tried[0])
    for name in SCORES:
        require(np.allclose(resampled[name], found.resampled[name][:TIMED_RESAMPLES]), f"{name} differs")
    ours_side = Side("sstcast", seconds, found.resampled["msss"][:TIMED_RESAMPLES].mean())
    peer = Side("xskillscore", peer_seconds * RESAMPLES / TIMED_RESAMPLES, float(resampled.msss.mean()))
    compare(f"Scores with intervals on {CELLS:,} cells", ours_side, [peer], skill="msss", tolerance=1e-9)


if __name__ == "__main__":
    main()
