"""Corrupt every value after a forecast's last usable month. Under `strict` the forecast must not move."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from sstcast.climate.months import month_index, months_of
from sstcast.data.simulated import SimulatedOcean
from tests.configs import config_of, options, run, shortened


class Corrupted(SimulatedOcean):
    def __init__(self, after):
        super().__init__()
        self.after = after

    def index(self, name):
        return self._corrupt(super().index(name))

    def ridge_line(self, months):
        return self._corrupt(super().ridge_line(months))

    def sst(self, months, box=None):
        sst = self._corrupt(super().sst(months, box))
        sst[-1, 15:20, 50:55] = np.nan  # the mask of missing cells is fitted state too
        return sst

    def field(self, name):
        field = super().field(name)
        return field if name == "sst" else replace(field, read=lambda *where: self._corrupt(field.read(*where)))

    def _corrupt(self, array):
        future = xr.DataArray(months_of(array.time) > self.after, dims="time")
        return array.where(~future, array + np.random.default_rng(0).normal(5, 20, array.shape))


# The years, the first year tested, and a last usable month inside the test period.
CASES = {
    "wpshrl": ("data.years=[1975,2004]", "split.first=2000", month_index(2002, 2)),
    "pdo": ("data.years=[1975,2003]", "split.first=2001", month_index(2002, 5)),
    "pdo_full": ("data.years=[1980,2003]", "split.first=2001", month_index(2002, 5)),
    "pdo_forecast": (
        "data.years=[1975,2003]",
        "split.first=2001",
        "data.leads=4",
        "extractor.box=[0,50,150,220]",
        "extractor.modes=5",
        "extractor.window=3",
        month_index(2002, 5),
    ),
}
PAIRS = [({"lags": "pdo", "eof_pacific": "pdo_forecast"}.get(name, "wpshrl"), name) for name in options("extractor")]


def movement(data, *overrides):
    """How far the forecasts, probabilities and references that may use no month after the cut move, and the later."""
    *settings, cut = CASES[data]
    config = config_of(f"data={data}", *overrides, *settings)
    clean, corrupted = run(config), run(config, Corrupted(cut))
    issued = [name for name in clean.predictions.arrays if name != "observed" and not name.endswith("crps")]
    moved = np.max(
        [abs(clean.predictions.arrays[name] - corrupted.predictions.arrays[name])[:, 0] for name in issued], 0
    )
    last_usable = np.concatenate([clean.plan.samples.timing.last_usable[fold.test] for fold in clean.plan.folds])
    assert cut in last_usable
    return moved[last_usable <= cut].max(), moved[last_usable > cut].max()


@pytest.mark.parametrize("split", ["forward", "holdout"])
@pytest.mark.parametrize("model", options("model"))
@pytest.mark.parametrize(("data", "extractor"), PAIRS)
def test_the_future_moves_a_forecast_under_paper_and_never_under_strict(data, extractor, model, split):
    overrides = ["source=simulated", f"extractor={extractor}", f"split={split}", *shortened(model)]
    earlier, later = movement(data, *overrides, "probabilities=true")
    assert earlier < 1e-5 < 1e-3 < later
    assert movement(data, *overrides, "protocol=paper")[0] > 1e-3


@pytest.mark.parametrize("split", ["forward", "holdout"])
def test_the_patterns_of_indices_do_not_leak(split):
    earlier, later = movement("pdo_full", "source=simulated", f"split={split}", "model=ridge", "probabilities=true")
    assert earlier < 1e-5 < 1e-3 < later


def test_a_reconstruction_never_reads_the_target_that_it_is_tested_on():
    class OtherTarget(SimulatedOcean):
        def index(self, name):
            series = super().index(name)
            return series.where((name != "pdo") | (months_of(series.time) < month_index(1981, 8)), 50)

    config = config_of("data=pdo", "model=lr")
    honest, other = (run(config, ocean).predictions for ocean in (SimulatedOcean(), OtherTarget()))
    np.testing.assert_array_equal(honest.forecast, other.forecast)
    assert (other.observed == 50).all()


@pytest.mark.parametrize("split", ["forward", "holdout"])
@pytest.mark.parametrize(
    ("data", "model", "space"),
    [
        ("pdo", "gru", "extractor.space.window=[3,12]"),
        ("pdo", "svr", "extractor.space.window=[3,12]"),
        ("wpshrl", "lr", "extractor.space.modes=[2,5,10]"),
        ("wpshrl", "nn_ensemble", "extractor.space.modes=[5,10]"),
    ],
)
def test_tuning_does_not_leak(data, model, space, split):
    tuning = ["tune=bayes", "tune.trials=6", "tune.batch=3", "tune.folds=2", space]
    earlier, later = movement(data, "source=simulated", f"split={split}", *shortened(model), *tuning)
    assert earlier < 1e-5 < 1e-3 < later
