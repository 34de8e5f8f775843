"""The chances of El Niño, neutral and La Niña in three-month seasons."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import sstcast
from sstcast.data.enso import enso
from sstcast.data.observed import Observed
from sstcast.data.own import Input
from sstcast.explain.precursors import precursors
from sstcast.extractors import BoxMean, Lags
from sstcast.hindcast import Holdout, hindcast, hindcasts
from sstcast.hindcast.phases import Month, error_correlation, season_chances
from sstcast.models import Ridge
from sstcast.verify.cases import by_target_month
from tests.sst_indices import OCEAN, TIME, grid, red, task_of, world


def test_a_season_is_distributed_as_the_mean_of_its_months():
    means, spreads = np.array([0.5, 0.4, 0.1]), np.array([0.3, 0.6, 0.8])
    correlation = pd.DataFrame([[1, 0.7, 0.4], [0.7, 1, 0.8], [0.4, 0.8, 1]], [1, 2, 3], [1, 2, 3])
    months = {-1: Month(0.2), 0: Month(0.9), 5: Month(0, 1)} | dict(enumerate(map(Month, means, spreads), 1))
    found = season_chances(months, correlation, 0.5)
    assert found.months_observed.to_dict() == {1: 2, 2: 1, 3: 0}

    draws = np.random.default_rng(0).multivariate_normal(means, correlation * np.outer(spreads, spreads), 100_000)
    paths = np.hstack([np.tile([0.2, 0.9], (len(draws), 1)), draws])
    seasons = np.array([paths[:, first : first + 3].mean(axis=1) for first in range(3)])
    assert_allclose(found.p_positive, (seasons > 0.5).mean(axis=1), atol=0.005)
    assert_allclose(found.p_negative, (seasons < -0.5).mean(axis=1), atol=0.005)
    assert_allclose(found.spread, seasons.std(axis=1), rtol=0.01)


@pytest.fixture(scope="module")
def red_hindcasts():
    sst = grid(red(np.random.default_rng(0), 0.8)[:, None, None] + np.zeros((2, 2)), "sst")
    return hindcasts(task_of(sst, leads=[1, 2]), Lags(1), Ridge(1), Holdout(2001))


def test_the_errors_of_red_noise_correlate_between_leads_as_theory_says(red_hindcasts):
    assert error_correlation(red_hindcasts).loc[1, 2] == pytest.approx(0.8 / np.sqrt(1 + 0.8**2), abs=0.04)


def test_the_start_month_is_the_last_one_read(red_hindcasts):
    table = by_target_month({result.plan.task.case: result.predictions for result in red_hindcasts})
    assert table.set_index(["lead", "month"]).start_month[[(1, 1), (2, 1), (2, 7)]].tolist() == [12, 11, 5]


def test_precursors_show_what_came_before_the_forecast():
    noise = np.random.default_rng(0).standard_normal((len(TIME), 2, 2))
    index = red(np.random.default_rng(1))
    noise[:, :, 1], noise[:, 0, 0] = index[:, None], np.roll(index, -6)  # the west's southern cell is half a year early
    sst = grid(noise, "sst").assign_coords(lon=[150.0, 220.0])
    task = enso(OCEAN, leads=1, field=Input(sst, box=(-5, 5, 0, 360)))
    found = precursors(hindcast(task, BoxMean(), Ridge(1), Holdout(1961)), task.field)
    assert_allclose(found.sel(months_before=0, lon=220), 1, atol=0.15)
    assert_allclose(found.sel(months_before=6, lon=150), [1, 0], atol=0.15)
    assert abs(found.sel(months_before=12)).max() < 0.15


@pytest.mark.usefixtures("undrawn")
def test_an_outlook_gives_the_phases_from_the_latest_thirty_years():
    sst, heat = world()
    sst = sst + xr.DataArray(np.linspace(0, 2, len(TIME)), {"time": TIME})
    settings = {"extractor": "lags", "extractor_window": 2, "model": "ridge", "model_alpha": 1, "leads": [1, 2, 3]}
    run = sstcast.train(data="enso", field=sst[:-7], indices=heat["1980":], **settings)
    assert "it needs 10 training years, and has 1" in repr(run)
    outlook = run.forecast()
    assert "It reads indices, which had no part in the run's test" in repr(outlook)
    assert outlook.predictions.normal.max() == 0 and outlook.predictions.attrs["normal"] == "1980-2009"

    index = sst[:, 0, 0].to_series()
    observed = [index[f"2010-{month}"].item() - index["1980":"2009"][month - 1 :: 12].mean() for month in (4, 5)]
    months = pd.Series([*observed, *outlook.predictions.distribution_mean.values])
    assert outlook.phases.index.tolist() == ["AMJ 2010", "MJJ 2010", "JJA 2010"]
    assert_allclose(outlook.phases.anomaly, months.rolling(3).mean()[2:], atol=1e-5)

    outlook.report("issued")
    assert_allclose(pd.read_csv("issued/phases.csv").p_positive, outlook.phases.p_positive, atol=1e-4)
    assert "<th>El Niño</th>" in Path("issued/forecast.html").read_text(encoding="utf-8")
    bars = outlook.plot().axes[1].patches
    assert_allclose([bar.get_height() for bar in bars[-3:]], 100 * outlook.phases.p_positive)


@pytest.mark.slow
@pytest.mark.usefixtures("ready_store", "undrawn")
def test_the_commands_take_the_dipole_from_training_to_its_precursors(sstcast):
    world()[1]["1961":].rename_axis("time").to_csv("heat.csv")
    data = ["data=enso", "data.index=iod", "source=simulated", "data.years=[1951,2000]", "data.leads=[1,2]"]
    sstcast("train", *data, "data.indices.path=heat.csv", "extractor=eoft", "shap=false")
    sstcast("forecast", "run=enso-iod-eoft-auto-simulated", "forecast.as_of=1999-05", "hydra.run.dir=outlook")
    page = Path("outlook/forecast.html").read_text(encoding="utf-8")
    assert "Positive dipole" in page and "It reads heat.csv." in page
    sstcast("explain", "lead=2", "shap.samples=10", "hydra.run.dir=why")
    assert xr.load_dataarray("why/precursors.nc").months_before.values.tolist() == [12, 6, 3, 0]
    assert "heat" in pd.read_csv("why/shap.csv")


@pytest.mark.slow
def test_the_chances_were_reliable_before_1982(real_data):
    task = enso(Observed(), leads=range(1, 7), years=(1871, 1981), field={}, tested_from=1921)
    results = hindcasts(task, Lags(12), Ridge(), Holdout(1921), probabilities=True)
    correlation, observed = error_correlation(results), task.target.values[-len(results[0].predictions.time) :, 0]
    issued = [result.predictions.distribution for result in results]
    chances, happened = [], []
    for start in range(1, len(observed) - 6):
        months = {lead: Month(observed[start + lead]) for lead in (-1, 0)}
        for lead, found in enumerate(issued, 1):
            months[lead] = Month(found.mean[start + lead, 0], found.spread[start + lead, 0])
        seasons = season_chances(months, correlation, 0.5)
        means = np.array([observed[start + lead - 2 : start + lead + 1].mean() for lead in seasons.index])
        chances += [*seasons.p_negative, *seasons.p_neutral, *seasons.p_positive]
        happened += [*(means < -0.5), *(abs(means) <= 0.5), *(means > 0.5)]
    bins = pd.DataFrame({"chance": chances, "happened": happened}).groupby(np.digitize(chances, [0.2, 0.4, 0.6, 0.8]))
    assert_allclose(bins.happened.mean(), bins.chance.mean(), atol=0.06)
