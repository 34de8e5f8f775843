"""What `forecast.py` puts on its page, and what it refuses."""

import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.workflows import forecasting
from tests import files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("ready_store", "undrawn")]

DATA = ["data=seasonal", "data.target.path=rain.csv", "data.target.season=JJAS", "data.field.path=sst.nc"]
QUICK = ["extractor.modes=4", "shap=false"]


def write(rain=None, sst=None):
    (files.stations() if rain is None else rain).to_csv("rain.csv", index=False)
    (files.sst() if sst is None else sst).to_netcdf("sst.nc")


def issued(folder):
    """All that a reader gets, but for the run's id."""
    texts = {file.name: file.read_text(encoding="utf-8") for file in Path(folder).glob("*.[cht][st]*")}
    return {name: re.sub("[0-9a-f]{32}", "", text) for name, text in texts.items()}


@pytest.mark.parametrize(
    ("settings", "year"),
    [
        (["split=blocked"], 2000),
        (["tune=bayes", "tune.trials=4", "tune.folds=2", "split=holdout", "split.first=2000"], 1990),
        (["tune=bayes", "tune.trials=4", "tune.folds=2", "split.first=1995"], 2003),
    ],
    ids=["blocked", "before the search ended", "after it"],
)
def test_nothing_on_a_backdated_page_knows_the_future(settings, year, sstcast):
    rain, sst, rng = files.stations(), files.sst().copy(), np.random.default_rng(0)
    pages = []
    for folder in ("clean", "corrupted"):
        write(rain, sst)
        sstcast("train", *DATA, *QUICK, *settings)
        sstcast("forecast", f"forecast.as_of={year}-05", f"hydra.run.dir={folder}")
        pages.append(issued(folder))
        later = (rain.year >= year).to_numpy()
        rain.loc[later, "rain"] = rng.gamma(2, 200, later.sum()) * np.where(rng.random(later.sum()) < 0.1, np.nan, 1)
        sst.loc[f"{year}-06" :] += rng.normal(2, 1, sst.loc[f"{year}-06" :].shape)
    assert len(pages[0]) == 6
    assert pages[0] == pages[1]
    assert "BACKDATED" in pages[0]["forecast.html"]
    assert ("the settings it began with" in pages[0]["forecast.html"]) == (year == 1990)
    assert pd.read_csv("clean/forecast.csv").skilful[:3].all()


def test_a_winner_cannot_be_tested_or_backdated_on_the_years_of_its_search(sstcast):
    write()
    sstcast("train", *DATA, *QUICK, "tune=bayes", "tune.trials=2", "split=holdout", "hydra.run.dir=search")
    winner = ["train", "--config-dir", "search", "--config-name", "winner"]
    with pytest.raises(SystemExit, match="tuned on the years before 1994, so 1980 cannot be a test year"):
        sstcast(*winner, "split.first=1980")
    sstcast(*winner)
    with pytest.raises(SystemExit, match="would know its own future"):
        sstcast("forecast", "forecast.as_of=1990-05")


def test_a_revised_record_is_the_same_series_and_no_other_is(sstcast):
    rain, rng = files.stations(), np.random.default_rng(0)
    write(rain[rain.year < 2005])
    sstcast("train", *DATA, *QUICK, "split=holdout", "hydra.run.dir=run")
    trained = pd.read_csv("run/skill.csv").msss

    revised = rain.assign(rain=rain.rain * rng.normal(1.03, 0.05, len(rain)))
    revised.loc[(revised.station == "c").to_numpy(), "rain"] = rng.gamma(9, 11, 50)  # another gauge under its name
    write(revised)
    sstcast("forecast", "hydra.run.dir=out")
    assert_allclose(pd.read_csv("out/forecast.csv").hindcast_msss, trained.mask(trained.index == 2), atol=6e-4)
    for other, cause in (
        (rain.assign(rain=rng.permutation(rain.rain)), "its anomalies correlate only"),
        (rain.assign(rain=rain.rain / 25.4), "as if in other units"),
        (rain.assign(station="x" + rain.station), "no place in common"),
        (rain[rain.station == "c"], "it has 1 place"),
    ):
        write(other)
        with pytest.raises(SystemExit, match=f"the target is another series.*{cause}"):
            sstcast("forecast")


def test_skill_is_borrowed_neither_by_a_like_target_nor_by_other_predictors(sstcast, capsys):
    table, rng = files.indices(), np.random.default_rng(0)
    table["alike"] = table.nino34 + rng.normal(0, 0.4 * table.nino34.std(), 50).repeat(12)
    table.loc[:"2009", ["nino34", "alike"]].to_csv("target.csv")
    table[["nino34"]].rename(columns={"nino34": "enso"}).to_csv("indices.csv")
    target = ["data.target.path=target.csv", "data.target.column=nino34", "data.target.season=JJAS"]
    sstcast("train", "data=seasonal", *target, "extractor=lags", "data.indices.path=indices.csv", "model=ridge")
    with pytest.raises(SystemExit, match=r"another series.*correlate only 0\.9"):
        sstcast("forecast", "+data.target.column=alike")
    with pytest.raises(SystemExit, match="it is of JJASO, and the run's of JJAS"):
        sstcast("forecast", "+data.target.season=jun-oct")

    table.assign(enso=rng.normal(size=len(table)))[["enso"]].to_csv("noise.csv")
    sstcast("forecast", "hydra.run.dir=same")
    assert "new hindcast" not in capsys.readouterr().out
    sstcast("forecast", "hydra.run.dir=other", "+data.indices.path=noise.csv")
    assert "a new hindcast, and not the run's: its predictor 'enso' correlates only" in capsys.readouterr().out
    assert pd.read_csv("other/forecast.csv").hindcast_msss[0] < 0.1 < pd.read_csv("same/forecast.csv").hindcast_msss[0]


def test_a_run_that_read_its_files_otherwise_is_not_audited(sstcast):
    write()
    sstcast("train", *DATA, *QUICK, "split=holdout")
    (stored,) = Path("mlruns").rglob("overview.nc")
    overview = xr.load_dataset(stored)
    overview.assign(predictors=overview.predictors.roll(time=1)).to_netcdf(stored)  # as if dated a year out
    with pytest.raises(SystemExit, match="cannot be explained or audited as its files are read now"):
        sstcast("evaluate", "audit=true")


def test_a_season_that_is_over_says_so_at_the_top(sstcast, monkeypatch, capsys):
    rain = files.stations()
    write(rain[rain.station == "007"].drop(columns=["station", "lat", "lon"]))
    sstcast("train", *DATA, *QUICK, "split=holdout")
    for today, top in (
        (date(2012, 9, 30), "June to September 2012: "),
        (date(2012, 10, 1), "OUT OF DATE: June to September 2012 is already over"),
    ):
        monkeypatch.setattr(forecasting, "date", type("Clock", (), {"today": lambda today=today: today}))
        sstcast("forecast", "hydra.run.dir=out")
        assert re.findall('class="(?:warning|headline)">(.*)', issued("out")["forecast.html"])[0].startswith(top)
    assert "It reads data to May 2012, which are 5 months old" in capsys.readouterr().out
    drivers = pd.read_csv("out/drivers.csv").drop(columns=["time", "units"])
    assert drivers.sum(axis=1).item() == pytest.approx(pd.read_csv("out/forecast.csv").anomaly.item(), abs=0.1)
