import json
import shlex
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.data.tables import read_table
from tests import files

pytestmark = pytest.mark.usefixtures("ready_store")


@pytest.mark.slow
def test_the_tutorial(sstcast, capsys):
    exec(files.blocks("tutorial.md", "python")[0], {})
    before = Path("rain.csv").read_bytes(), Path("sst.nc").read_bytes()
    for command in files.blocks("tutorial.md", "sh"):
        sstcast(*shlex.split(command.replace("\\\n", ""))[1:])
    said = " ".join(capsys.readouterr().out.split())
    assert "6 stations in 10 to 25°N, 74 to 78°E" in said
    assert "does better than chance: p = 0.025 on 39 surrogates, allowing for its being the best of 2" in said
    assert before == (Path("rain.csv").read_bytes(), Path("sst.nc").read_bytes())

    places = pd.read_csv("report/null_test_places.csv")
    found = places.station[places.significant]
    assert len(set(found)) >= 3
    assert not {"S4", "S5"} & set(found)
    outlook = pd.read_csv("outlook/forecast.csv")
    assert set(outlook.time) == {"2024-06-01"}
    assert outlook.skilful[:4].all()
    assert (outlook.lower > 0).all()
    assert_allclose(outlook[["p_below", "p_normal", "p_above"]].sum(axis=1), 1)
    assert_allclose(xr.load_dataset("outlook/forecast.nc").forecast[0], outlook.forecast, atol=0.01)
    (cpt,) = read_table(Path("outlook/forecast_probabilities_cpt.tsv")).values()
    assert_allclose(cpt[0, :, 2], outlook.p_above.where(outlook.skilful), atol=1e-4)
    assert cpt.lat.values.tolist() == outlook.lat.tolist()


@pytest.mark.slow
def test_odd_names_stay_text_and_a_station_is_explained(sstcast, stored_runs):
    rain, name = files.stations().rename(columns={"rain": "<b>$雨$ (mm)"}), "夏雨 (1), new.csv"
    rain[(rain.station != "c") | (rain.year % 9 != 0)].to_csv(name, index=False, sep=";", decimal=",")
    files.sst().to_netcdf("sst.nc")
    data = ["data=seasonal", f"data.target.path={name}", "data.target.season=jjas", "data.field.path=sst.nc"]
    sstcast("train", *data, "data.target.column=<b>$雨$ (mm)", "model=cca", "split=holdout", "hydra.run.dir=run")
    assert f"Target {name}: <b>$雨$ (mm); JJAS; 1961-06 to 2010-09; 6 stations" in stored_runs()[1][0].data.tags["read"]
    skill = pd.read_csv("run/skill.csv", dtype={"station": str}).set_index("station")
    assert skill.msss["007"] > 0.3 < skill.msss["'=b"]
    assert np.isnan(skill.rpss["dry"])

    Path(name).rename("moved.csv")
    moved = "+data.target.path=moved.csv"
    sstcast("explain", moved, "station=c", "selection.repeats=0", "hydra.run.dir=why")
    forecast = xr.load_dataset("run/predictions.nc").forecast.sel(station="c")
    assert_allclose(pd.read_csv("why/shap.csv").prediction, forecast, rtol=1e-6)
    assert "<b>" not in Path("why/explanation.html").read_text(encoding="utf-8")
    sstcast("forecast", moved, "hydra.run.dir=next")
    assert pd.read_csv("next/forecast.csv").p_below.isna().tolist() == [False] * 5 + [True]


@pytest.mark.slow
def test_leads_are_stored_reported_explained_and_issued(sstcast):
    files.indices().to_csv("indices.csv")
    data = ["data=monthly", "data.target.path=indices.csv", "data.target.column=pdo", "data.leads=[1,6]"]
    sstcast(
        "train", *data, "model=blend", "extractor.window=2", "split=forward", "split.first=2005", "hydra.run.dir=run"
    )
    table, scores = pd.read_csv("run/predictions.csv"), json.loads(Path("run/metrics.json").read_text())
    six = table[table.lead == 6]
    assert scores["lead_6/rmse"] == pytest.approx(np.sqrt(((six.forecast - six.observed) ** 2).mean()))
    assert scores["msss"] == pytest.approx((scores["lead_1/msss"] + scores["lead_6/msss"]) / 2)
    assert scores["lead_1/damped_persistence/cor"] > 0.7
    assert len(pd.read_csv("run/skill_by_month.csv")) == 24
    model, inputs = mlflow.pyfunc.load_model("run/model"), pd.read_csv("run/predictors.csv")[::-1]
    assert_allclose(model.predict(inputs).forecast, table[table.time > "2010"].forecast[::-1])

    sstcast("evaluate", "hydra.run.dir=report")
    assert pd.read_csv("report/scores.csv").msss.tolist() == pytest.approx(
        [scores["lead_1/msss"], scores["lead_6/msss"]]
    )
    sstcast("explain", "lead=6", "selection.repeats=0", "hydra.run.dir=why")
    assert_allclose(pd.read_csv("why/shap.csv").prediction, six.forecast)
    sstcast("forecast", "forecast.as_of=2007-03", "hydra.run.dir=then")
    then = pd.read_csv("then/forecast.csv").merge(table, on=["time", "lead"])
    assert then.time.tolist() == ["2007-04-01", "2007-09-01"]
    assert_allclose(then[["forecast_x", "p_above_x"]], then[["forecast_y", "p_above_y"]], atol=1e-3)
    with pytest.raises(SystemExit, match=r"error: .*indices\.csv in 2011-01, which is missing"):
        sstcast("forecast", "forecast.as_of=2011-01")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train data=seasonal", "data.target.path is not set"),
        ("train data=seasonal data.target.path=none.csv", "none.csv"),
        ("train data=seasonal data.target.path=rain.csv", "rain.csv gives years and no months"),
        ("train data=monthly data.target.path=rain.csv +data.more.a=1", "write \\+data.more.a.path"),
        ("train data=monthly data.target.path=rain.csv +data.more.a.pth=1", "unknown key data.more.a.pth"),
        ("train data=pdo_forecast data.leads=[0]", "data.leads"),
        ("train model=blend model.members.lim.penalty=-1", "model.members.lim.penalty=-1"),
        ("forecast forecast.normal=[2015,2020]", "ten years or more"),
        ("inspect none.nc", "none.nc"),
    ],
)
def test_mistakes_get_one_line(words, cause, sstcast):
    files.stations().to_csv("rain.csv", index=False)
    with pytest.raises(SystemExit, match=f"^error: .*{cause}"):
        sstcast(*words.split())
