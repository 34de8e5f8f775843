"""A predictor that gives the target away stops the run; real persistence and real skill do not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from sstcast.data.observed import Observed
from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError
from sstcast.extractors import BoxMean, Eofs, Lags
from sstcast.hindcast import Holdout, hindcast, hindcasts
from sstcast.models import Ridge

TIME = pd.date_range("1971", "2010-12", freq="MS")


def noise(seed, name="y"):
    return xr.DataArray(np.random.default_rng(seed).normal(size=len(TIME)), {"time": TIME}, name=name)


TARGET = noise(0)
DISGUISES = {
    "a centred mean": TARGET.rolling(time=3, center=True).mean().round(2),
    "a long centred mean": TARGET.rolling(time=13, center=True).mean(),
    "dated a month early": 25.4 * TARGET.shift(time=-1) + 3,
    "dated a year early, with some noise": TARGET.shift(time=-12) + 0.1 * noise(1),
    "next month's change": TARGET.shift(time=-1) - TARGET,
}


def ahead(disguise, target=TARGET, **options):
    return monthly(
        Input(target), indices=Input(xr.Dataset({"honest": noise(2), "smooth": disguise})), leads=1, **options
    )


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_giveaway_is_named_whatever_the_window(disguise):
    with pytest.raises(InputError, match=r"the predictor 'smooth' of indices removes 9.*data.vouch=\[smooth\]"):
        hindcasts(ahead(DISGUISES[disguise]), Lags(1), Ridge(), Holdout())


def test_a_user_may_vouch_for_it():
    task = ahead(DISGUISES["a centred mean"], vouch="Smooth")
    assert hindcasts(task, Lags(3), Ridge(), Holdout())[0].predictions.msss() > 0.99


def test_one_station_of_many_is_enough():
    stations = xr.Dataset({f"s{seed}": noise(seed + 10) for seed in range(20)} | {"leaky": TARGET})
    with pytest.raises(InputError, match="leaves at leaky"):
        hindcasts(
            ahead(DISGUISES["a centred mean"], stations.to_dataarray("station", "y").T), Lags(1), Ridge(), Holdout()
        )


def test_predictors_that_give_it_away_together_are_named_by_their_file():
    years = {"year": np.arange(1971, 2011)}
    a, b, c = (xr.DataArray(each, years) for each in np.random.default_rng(0).normal(size=(3, 40)))
    task = seasonal(
        Input((a + b + c).rename("y"), "JJA"), indices=Input(xr.Dataset({"x1": a, "x2": b, "x3": c}), "MAM")
    )
    with pytest.raises(InputError, match="'indices', with its predictors together"):
        hindcast(task, Lags(), Ridge(), Holdout())


def test_so_are_those_of_two_files():
    first, second = TARGET.shift(time=-1) + noise(1), noise(1, "second")
    task = monthly(Input(TARGET), indices=Input(first.rename("first")), more={"other": Input(second)}, leads=1)
    with pytest.raises(InputError, match="'indices', together with 'other', removes 99"):
        hindcasts(task, Lags(1), Ridge(), Holdout())


def test_a_centred_mean_gives_a_season_away_with_the_months_before_it():
    task = seasonal(Input(TARGET, "jun"), indices=Input(DISGUISES["a centred mean"].rename("smooth"), "MAM"))
    with pytest.raises(InputError, match="the predictor 'smooth'"):
        hindcast(task, Lags(), Ridge(), Holdout())


def test_strong_skill_and_a_reconstruction_pass():
    strong = hindcasts(ahead(TARGET.shift(time=-1) + 0.4 * noise(1)), Lags(1), Ridge(), Holdout())[0]
    parts = xr.Dataset({"a": noise(1), "b": TARGET - noise(1)})
    rebuilt = hindcast(monthly(Input(TARGET), indices=Input(parts)), Lags(1), Ridge(), Holdout())
    assert strong.predictions.msss() > 0.8
    assert rebuilt.predictions.msss() > 0.99


def test_the_real_persistence_of_nino34_passes(real_data):
    ocean = Observed()
    index = ocean.index("nino34").rename("nino34").sel(time=slice("1980", "2020"))
    field = Input(box=[-5, 5, 190, 240])
    next_month = hindcasts(monthly(Input(index), field=field, source=ocean), Eofs(modes=3), Ridge(), Holdout())[0]
    januaries = index[::12].assign_coords(time=np.arange(1980, 2021)).rename(time="year")
    assert next_month.predictions.msss() > 0.85
    for target in (index, januaries):
        task = seasonal(Input(target, "jan"), replace(field, season="dec"), source=ocean)
        assert hindcast(task, BoxMean(), Ridge(), Holdout()).predictions.msss() > 0.85
