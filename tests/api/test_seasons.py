"""Several target seasons and leads in one job."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import sstcast
from sstcast import InputError
from sstcast.climate.months import month_index, months_of
from sstcast.data.record import Columns, Record
from sstcast.data.tables import read_table
from sstcast.data.task import Driver, Task
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcast
from sstcast.models import MultipleRegression
from tests import files

SST, INDICES = files.sst(), files.indices()
QUICK = {"field": SST, "extractor_modes": 3, "split": "holdout"}


def stations():
    """The last is always dry in winter."""
    rng = np.random.default_rng(0)
    rain = rng.gamma(8, 10 * np.exp(0.3 * INDICES.nino34.to_numpy())[:, None], (600, 4))
    rain[INDICES.index.month.isin([12, 1, 2]), 3] = 0
    return pd.DataFrame(rain, INDICES.index, list("abcd"))


def test_each_case_is_the_hindcast_that_it_would_be_alone():
    job = sstcast.train(stations(), seasons=["DJF", [6, 7, 8, 9]], leads=[1, 3], column="all", **QUICK)
    assert job.scores.msss.dims == ("season", "lead", "station")
    for season, lead, read in (("DJF", 1, "SON"), ("DJF", 3, "JAS"), ("JJAS", 1, "MAM"), ("JJAS", 3, "JFM")):
        alone = sstcast.train(stations(), season, field_season=read, **QUICK)
        within = job.predictions.sel(season=season, lead=lead, station=alone.predictions.station)
        for name in ("time", "observed", "forecast", "p_above"):
            assert_allclose(within[name].astype(float), alone.predictions[name].astype(float), atol=1e-9)
        assert job.metrics[f"{season}/lead_{lead}/rmse"] == pytest.approx(alone.metrics["rmse"])
    assert job.scores.msss.sel(station="d", lead=1).isnull().to_numpy().tolist() == [True, False]


@pytest.mark.parametrize("lead", [1, 3, 14])
def test_a_lead_reads_its_last_usable_month_and_nothing_later(lead):
    last_usable = month_index(2005, 6) - lead

    def forecast(corrupted_from):
        field = SST.where(xr.DataArray(months_of(SST.time) < corrupted_from, dims="time"), SST + 5)
        run = sstcast.train(INDICES.pdo, "JJA", leads=lead, **QUICK | {"field": field})
        return run.predictions[["forecast", "p_above"]].sel(time="2005").to_dataarray()

    assert_allclose(forecast(last_usable + 1), forecast(np.inf), atol=1e-6)
    assert abs(forecast(last_usable) - forecast(np.inf)).max() > 1e-5


def test_an_outlook_has_each_coming_season_at_its_shortest_lead():
    job = sstcast.train(INDICES.pdo, seasons=["MAM", "JJA", "JASO"], leads=[1, 2, 3], **QUICK | {"split": "forward"})
    outlook = job.forecast(as_of="2005-05")
    assert outlook.predictions.season.to_numpy().tolist() == ["JJA", "JASO"]
    assert outlook.predictions.lead.to_numpy().tolist() == [1, 2]
    assert "beyond the run's leads: the next MAM." in repr(outlook)
    hindcast = job.predictions.forecast.sel(season="JASO", lead=2).sel(time="2005")
    assert_allclose(outlook.predictions.forecast.sel(season="JASO"), hindcast)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"season": "JJA", "leads": [1, 2], "field_season": "MAM"}, "leads moves the predictors' season.*field_season"),
        ({"season": "JJA", "leads": 2, "indices": INDICES.npi, "indices_season": "MAM"}, "MAM is not yet over"),
        ({"seasons": ["JJA", "jun-aug"]}, "seasons has JJA more than once"),
        ({"seasons": ["JJA", "XYZ"]}, "seasons=XYZ is no run"),
        ({"seasons": list(range(1, 13)), "leads": list(range(1, 20))}, "228 hindcasts, and one job runs at most 150"),
    ],
)
def test_mistakes(arguments, cause):
    with pytest.raises(InputError, match=cause):
        sstcast.train(INDICES.pdo, field=SST, **arguments)


def test_one_value_a_year_is_never_taken_for_two_seasons():
    years = pd.Index(files.YEARS, name="year")
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), years, ["rain_MAM", "rain_OND"])
    with pytest.raises(InputError, match="target has one value where seasons needs two, for MAM and for OND"):
        sstcast.train(table.rain_MAM.rename("rain"), seasons=["MAM", "OND"], **QUICK)
    observed = sstcast.train(table, seasons=["MAM", "OND"], **QUICK).predictions.observed
    assert_allclose(observed.sel(season="OND"), table.rain_OND[1994 - 1961 :])


@pytest.mark.usefixtures("ready_store", "undrawn")
@pytest.mark.slow
def test_the_commands_end_with_a_table_and_go_on_from_it(sstcast, capsys):
    INDICES.pdo.to_csv("pdo.csv")
    SST.loc[:"2011-05"].to_netcdf("sst.nc")
    data = ["data=seasonal", "data.target.path=pdo.csv", "data.field.path=sst.nc", "extractor.modes=3", "split=holdout"]
    search = ["model=ridge", "tune=bayes", "tune.trials=2", "tune.folds=2"]
    sstcast("train", *data, "data.seasons=[JJA,JASO]", "data.leads=[1,2]", *search, "hydra.run.dir=run")
    scores = json.loads(Path("run/metrics.json").read_text())
    shown = re.findall(r"^JASO +(\S+) \((\S+)\) +(\S+) \((\S+)\)$", capsys.readouterr().out, re.MULTILINE)
    assert shown == [tuple(f"{scores[f'JASO/lead_{lead}/{name}']:z.2f}" for lead in (1, 2) for name in ("msss", "cor"))]
    table = pd.read_csv("run/skill_by_case.csv").set_index(["season", "lead"])
    assert table.msss.mean() == pytest.approx(scores["msss"])

    forecasts = pd.read_csv("run/predictions.csv")
    sstcast("train", "run/settings.yaml", "hydra.run.dir=again")
    assert_allclose(pd.read_csv("again/predictions.csv").forecast, forecasts.forecast)
    sstcast("evaluate", "audit=true", "surrogates=19", "hydra.run.dir=report")
    assert_allclose(pd.read_csv("report/scores.csv").msss, table.msss)
    assert "p_JASO_lead_2" in pd.read_csv("report/null_test.csv")
    sstcast("explain", "season=jul-oct", "lead=2", "selection.repeats=0", "hydra.run.dir=why")
    assert_allclose(pd.read_csv("why/shap.csv").prediction, forecasts.query("season == 'JASO' and lead == 2").forecast)
    sstcast("forecast", "hydra.run.dir=next")
    issued = pd.read_csv("next/forecast.csv").set_index(["season", "lead"])
    assert_allclose(issued.hindcast_msss, table.msss[[("JJA", 1), ("JASO", 2)]], atol=1e-4)
    assert [read_table(Path(f"next/forecast{name}_cpt.tsv")).attrs["span"] for name in ("", "_4_months")] == [3, 4]


def test_a_forecast_from_elsewhere_is_a_driver_like_any_other():
    """It describes the target's own months, and is known in the month before its start."""
    rng, years = np.random.default_rng(0), 12 * files.YEARS
    rain = rng.normal(size=(50, 1))
    modelled = Record(years + 3, rain + 0.5 * rng.normal(size=(50, 1)), Columns(np.array(["model"])))
    target = Record(years + 8, rain, Columns(np.array(["rain"])), span=4)
    task = Task("mos", "JJAS rain", "mm", [Driver.of(modelled, season_length=1)], target, last_usable=years + 3)
    assert task.kind == "forecast"
    assert hindcast(task, Lags(), MultipleRegression(), Holdout()).predictions.msss() > 0.6
