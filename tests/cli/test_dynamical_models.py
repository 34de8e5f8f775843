import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sstcast as library
from sstcast.audit.leak_gap import MODES
from sstcast.data.tables import read_table
from sstcast.plots.models import canonical_figure
from tests import files
from tests.ensembles import world

pytestmark = pytest.mark.usefixtures("ready_store", "undrawn")


@pytest.mark.slow
def test_the_tutorial(sstcast, capsys):
    exec(files.blocks("tutorial-models.md", "python")[0], {})
    for command in files.blocks("tutorial-models.md", "sh"):
        sstcast(*shlex.split(command.replace("\\\n", ""))[1:])
    said = " ".join(" ".join(capsys.readouterr()).split())
    assert "OND from the 1 September start (its months 2 to 4)" in said
    assert "lacks 1995-1999" in said
    assert "Left out, for lack of this start's data: useless." in said

    auto, cca = (library.load_run(f"dynamical-{name}").models for name in ("auto", "cca"))
    assert auto.weight["useless"] < 0.03 < 0.5 < auto.weight["sharp"]
    assert cca.weight["useless"] == cca.weight["sharp"]
    assert auto.years.to_dict().items() >= {"sharp": 31, "shifted": 26, "all combined": 31}.items()
    assert auto.msss["all combined"] > cca.msss["all combined"] > 0.3

    observed = xr.load_dataarray("rain.nc").sel(lat=slice(None, -2), lon=slice(None, 39))
    totals = (observed * observed.time.dt.days_in_month).groupby("time.year").sum()
    raw = xr.load_dataarray("sharp.nc", decode_times=False).isel(L=[1, 2, 3]).mean("M")
    raw = (raw * xr.DataArray([31, 30, 31], dims="L")).sum("L").rename(S="year").assign_coords(year=totals.year)
    raw = raw.interp(Y=totals.lat, X=totals.lon)
    assert auto.raw_cor["sharp"] == pytest.approx(float(xr.corr(raw, totals, "year").mean()), abs=1e-3)
    assert auto.raw_bias["sharp"] == pytest.approx(float((raw - totals).mean()), abs=0.05)

    page = Path("report/report.html").read_text(encoding="utf-8")
    assert page.count("the models side by side</h3>") == 2
    assert "canonical correlations" in page
    outlook = pd.read_csv("outlook/forecast.csv")
    assert set(outlook.time) == {"2026-10-01"}
    assert "cpt:S=2026-09-01" in Path("outlook/forecast_probabilities_cpt.tsv").read_text()
    (chances,) = read_table(Path("outlook/forecast_probabilities_cpt.tsv")).values()
    assert float(chances.sum("category", skipna=False).mean()) == pytest.approx(1)


def test_a_calibration_is_explained_by_model_and_its_choice_of_modes_is_audited():
    observed, models = world({"a": 0.3, "b": None})
    settings = {"name": "cca", "transform": "normal", "x_modes": 3, "y_modes": 2, "pairs": 2, "blocks": 2}
    run = library.train(observed, "JJA", models=models, model=settings, split="holdout", probabilities=False)
    found = run.explain()._found.shapley
    assert found.importance.index.tolist() == ["a", "b"]
    np.testing.assert_allclose(found.values.sum(axis=1) + found.samples.base, found.samples.prediction)
    audit = run.audit(surrogates=19)
    assert audit.leak_gap.msss_gap[MODES] >= 0
    assert "Choosing the numbers of modes on the years that are scored" in str(audit)


def test_the_pairs_of_any_cca_run_are_its_canonical_ones():
    rain = files.stations().query("station != 'dry'")
    model = {"name": "cca", "x_modes": 3, "y_modes": 2, "pairs": 2, "search": False}
    run = library.train(rain, "JJA", field=files.sst(), model=model, split="holdout", baseline="flat")
    (node,) = run._result.contents.modes.children.values()
    np.testing.assert_allclose(xr.corr(node["x_series"], node["y_series"], "time"), node["correlation"])
    assert node["correlation"][0] > 0.8
    of_stations = node["target/pattern"][0].to_series()
    of_nino = float(node["predictors/pattern"][0].sel(lat=slice(-5, 5), lon=slice(190, 240)).mean())
    assert of_stations["007"] * of_nino > 0.6 > -0.6 > of_stations["c"] * of_nino
    assert len(canonical_figure(node, simulated=True).axes) == 2 * 3 + 1
