"""Corrupt every value after a forecast's last usable month. Under `strict` the forecast must not move."""

import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
import xarray as xr

import sstcast
from sstcast.climate.months import month_index, months_of
from sstcast.data.own import Input, monthly, seasonal
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, Pipeline, Strict
from sstcast.hindcast.outlook import outlook
from sstcast.models import Auto, Ridge
from sstcast.workflows.building import build_part, build_pipeline
from tests import toy_climate as toy
from tests.configs import config_of, options, run, shortened
from tests.weather import weather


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
    "enso": ("data.years=[1975,2003]", "split.first=2001", "data.leads=4", month_index(2002, 5)),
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
PAPER = config_of("protocol=paper")["protocol"]
PAIRS = [({"lags": "pdo", "eof_pacific": "pdo_forecast"}.get(name, "wpshrl"), name) for name in options("extractor")]


@cache
def tasks(data, cut):
    """Clean and corrupted."""
    return [build_part("data", json.loads(data), source=ocean) for ocean in (SimulatedOcean(), Corrupted(cut))]


def case(data, *overrides):
    *settings, cut = CASES[data]
    return config_of(f"data={data}", *overrides, *settings), cut


def movement(config, cut):
    """How far the forecasts that may use no month after the cut move, and how far the later ones do.

    Where they should stay, so must their probabilities and references.
    """
    clean, corrupted = (run(config, task=task) for task in tasks(json.dumps(config["data"]), cut))
    moved = {name: abs(each - corrupted.predictions.arrays[name]) for name, each in clean.predictions.arrays.items()}
    last_usable = clean.plan.samples.timing.last_usable[clean.plan.tested]
    assert cut in last_usable
    if config["protocol"]["name"] == "strict":
        for name in moved.keys() - {"observed", "crps", "baseline_crps", "climatology_crps"}:
            assert moved[name][last_usable <= cut].max() < 1e-5, name
    return moved["forecast"][last_usable <= cut].max(), moved["forecast"][last_usable > cut].max()


def every_combination():
    """`make test` has each model and each extractor in some; `make test-slow` has all the others."""
    for (data, extractor), model, split in product(PAIRS, options("model"), ("forward", "holdout")):
        is_quick = model in ("auto", "ridge") or (extractor, split) in (("lags", "holdout"), ("eofp", "forward"))
        yield pytest.param(data, extractor, model, split, marks=() if is_quick else pytest.mark.slow)


@pytest.mark.parametrize(("data", "extractor", "model", "split"), list(every_combination()))
def test_the_future_moves_a_forecast_under_paper_and_never_under_strict(data, extractor, model, split):
    overrides = ["source=simulated", f"extractor={extractor}", f"split={split}", *shortened(model)]
    config, cut = case(data, *overrides)
    earlier, later = movement(config | {"probabilities": True}, cut)
    assert earlier < 1e-5 < 1e-3 < later
    assert movement(config | {"protocol": PAPER}, cut)[0] > 1e-3


def test_the_ocean_model_does_not_leak():
    *settings, cut = (each for each in CASES["pdo_forecast"] if "extractor.box" not in str(each))
    config = config_of("data=pdo_forecast", "source=simulated", "split=forward", "model.mixes=16", *settings)
    assert "ocean_model_pdo" in run(config).forecasters[0].names
    earlier, later = movement(config | {"probabilities": True}, cut)
    assert earlier < 1e-5 < 1e-3 < later


@pytest.mark.parametrize("split", ["forward", "holdout"])
def test_the_patterns_of_indices_do_not_leak(split):
    earlier, later = movement(
        *case("pdo_full", "source=simulated", f"split={split}", "model=ridge", "probabilities=true")
    )
    assert earlier < 1e-5 < 1e-3 < later


@pytest.mark.parametrize(("model", "split"), [("auto", "forward"), ("ridge", "holdout")])
def test_an_sst_index_and_an_added_field_do_not_leak(model, split):
    boxes = "extractor.box=[-20,20,150,280]", "+data.more.north.box=[30,50,170,220]"
    # With that, the base period reaches past the cut, and each fold has to find its own.
    overrides = "source=simulated", f"split={split}", f"model={model}", "probabilities=true", "data.tested_from=2010"
    earlier, later = movement(*case("enso", *overrides, *boxes))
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
    earlier, later = movement(*case(data, "source=simulated", f"split={split}", *shortened(model), *tuning))
    assert earlier < 1e-5 < 1e-3 < later


@pytest.mark.parametrize("model", ["ridge", "ann"])
def test_pretraining_does_not_leak(model):
    field, index, _ = toy.observations(years=16)
    cut = month_index(1974, 5)
    sizes = ["pretrain.hidden=4", "pretrain.epochs=1", "extractor.modes=2", "split.first=1974", "split=forward"]
    path = f"pretrain.path={toy.stacked('runs.nc', years=30)}"
    config = config_of("data=monthly", "data.field.path=sst", "extractor=eofg", path, *sizes, *shortened(model))

    def hindcast(index, field):
        task = monthly(Input(index), field=Input(field), leads=4)
        return build_pipeline(config, task, {"sst": field}).run()

    corrupted = [Corrupted(cut)._corrupt(array) for array in (index, field)]
    corrupted[1][-1, 0, 0] = np.nan
    clean, other = hindcast(index, field), hindcast(*corrupted)
    moved = abs(clean.predictions.forecast - other.predictions.forecast)
    is_earlier = clean.plan.samples.timing.last_usable[clean.plan.tested] <= cut
    assert clean.forecasters[0].model.amount_ > 0
    assert moved[is_earlier].max() < 1e-5 < 1e-3 < moved[~is_earlier].max()


def test_no_statistic_of_daily_rain_leaks_through_its_fit_or_the_days_that_it_looks_ahead_to():
    rain, index = weather(years=18, places=1)
    rain.loc["1984-10-01":"1984-12-24"] = 0
    rain.loc["1984-12-25":"1985-01-31"] = 10  # an onset that only January confirms
    cut = month_index(1984, 12)
    corrupted = rain.where(months_of(rain.time)[:, None] <= cut, rain.copy(data=rain.to_numpy()[::-1]))
    corrupted.loc["1985-01"] = 0

    def arrays(read, target, model, **settings):
        task = read(Input(target, **settings), indices=Input(index), leads=10 if read is seasonal else 1, outlook=True)
        pipeline = Pipeline(task, Lags(1), model, Holdout(1985), Strict(), probabilities=True)
        result = pipeline.run()
        assert result.plan.samples.timing.last_usable[result.plan.tested[0]] == cut
        issued = outlook(pipeline, as_of=cut)
        return result.predictions.arrays, issued.predictions.arrays

    for read, model, settings in [
        (seasonal, Auto(), {"season": "OND", "statistic": "onset"}),
        (seasonal, Ridge(), {"season": "OND", "statistic": "season_length"}),
        (seasonal, Auto(), {"season": "OND", "statistic": "spi"}),
        (monthly, Ridge(), {"statistic": "spi"}),
    ]:
        (clean, issued), (moved, reissued) = (arrays(read, each, model, **settings) for each in (rain, corrupted))
        for name in clean.keys() - {"observed", "crps", "baseline_crps", "climatology_crps"}:
            np.testing.assert_allclose(clean[name][0], moved[name][0], err_msg=f"{settings}: {name}")
            np.testing.assert_allclose(issued[name], reissued[name], err_msg=f"{settings}: {name}")
        assert (clean["observed"] != moved["observed"]).any()


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"statistic": "spi", "model": "svr", "tune": "bayes", "tune_trials": 3, "tune_folds": 2},
        {"statistic": "onset", "missing_days": 2},
    ],
    ids=lambda settings: settings["statistic"],
)
def test_missing_days_scattered_gaps_and_tuning_leak_into_no_hindcast_or_backdated_outlook(settings):
    rng = np.random.default_rng(0)
    rain, index = weather(years=24, places=2)
    grid = {"time": index.index, "lat": np.arange(-4.0, 5, 2), "lon": np.arange(190.0, 241, 10)}
    sst = xr.DataArray(27 + index.to_numpy()[:, None, None] + rng.normal(0, 0.5, (len(index), 5, 6)), grid, name="sst")
    rain, sst = rain.where(rng.random(rain.shape) > 0.002), sst.where(rng.random(sst.shape) > 0.3)

    def issued(rain, sst):
        found = sstcast.train(rain, "OND", field=sst, extractor="nino34", split_first=1990, threads=1, **settings)
        outcomes = ["observed", "crps", "baseline_crps", "climatology_crps"]
        known = found.predictions.drop_vars(outcomes).sel(time=slice(None, "1991"))
        return known, found.forecast(as_of="1991-09").predictions, found.predictions.forecast[-1]

    def with_another_future(array):
        return array.where(months_of(array.time).reshape(-1, *[1] * (array.ndim - 1)) <= cut, array.to_numpy()[::-1])

    cut = month_index(1991, 9)
    *clean, later = issued(rain, sst)
    *corrupted, moved = issued(with_another_future(rain), with_another_future(sst))
    for before, after in zip(clean, corrupted, strict=True):
        xr.testing.assert_allclose(before, after)
    assert abs(later - moved).max() > 1e-3
