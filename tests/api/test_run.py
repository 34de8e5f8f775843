"""What a run answers, whether it is in memory or stored."""

import shutil
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import sstcast
from sstcast import InputError
from tests import files

SST, RAIN, PDO = files.sst(), files.stations(), files.indices().pdo
QUICK = {"field": SST, "extractor_modes": 3, "split": "holdout"}


def stations_by_column():
    return RAIN.pivot(index="year", columns="station", values="rain").add_prefix("at ")


@pytest.fixture(scope="module")
def run():
    return sstcast.train(RAIN, "JJAS", units="<b>mm", **QUICK)


def test_it_shows_a_short_summary_in_which_names_stay_text(run):
    assert str(round(run.metrics["msss"], 3)) in repr(run)
    assert len(repr(run)) < 600
    for shown in (run, run.forecast(), run.explain(selection_repeats=0)):
        assert "<b>mm" not in shown._repr_html_()
    assert "&lt;b&gt;mm" in run._repr_html_()
    assert run.plot()._repr_png_().startswith(b"\x89PNG")


def test_its_plot_shows_its_numbers():
    run = sstcast.train(PDO, "JJAS", **QUICK)
    observed, forecast = (line.get_ydata() for line in run.plot().axes[0].lines[:2])
    assert_allclose(forecast - observed, run.predictions.forecast - run.predictions.observed)


def test_it_keeps_the_distribution_that_its_chances_came_from(run):
    found = run.predictions.sel(station="d")
    gamma = stats.gamma((found.distribution_mean / found.distribution_spread) ** 2)
    scale = found.distribution_spread**2 / found.distribution_mean
    assert_allclose(run.chance_above(120).sel(station="d"), gamma.sf(120 / scale))
    assert_allclose(run.chance_above(run.predictions.tercile_upper), run.predictions.p_above, atol=1e-9)
    outlook = run.forecast()
    assert_allclose(outlook.chance_above(outlook.predictions.upper).sel(station="d"), 0.1)
    with pytest.raises(InputError, match="probabilities=True"):
        sstcast.train(PDO, "JJAS", probabilities=False, **QUICK).chance_above(0)


def test_changing_what_it_gave_changes_nothing_in_it():
    run = sstcast.train(PDO, "JJAS", **QUICK)
    msss = sstcast.train(PDO, "JJAS", **QUICK).metrics["msss"]
    run.predictions["forecast"].values[:] = 0
    assert run.metrics["msss"] == run.scores.msss == msss


def test_an_outlook_reads_a_longer_record_and_its_drivers_add_up():
    run = sstcast.train(PDO, "JJAS", **QUICK | {"field": SST.loc[:"2011-05"], "model": "ridge"})
    assert run.forecast().predictions.time.dt.year == 2011
    later = run.forecast(field=SST, normal=(1981, 2010))
    assert later.predictions.time.dt.year == 2012
    assert later.predictions.hindcast_msss == pytest.approx(run.metrics["msss"])
    assert later.drivers.sum(axis=1).item() == pytest.approx(later.predictions.anomaly.item())
    assert run.forecast(as_of=pd.Timestamp("2005-05-31")).predictions.attrs["as_of"] == "2005-05"
    for arguments, cause in (
        ({"as_of": "May"}, "as_of=May: should be YYYY-MM"),
        ({"as_of": "2013-05"}, "go back with as_of=2011-05|needs field"),
        ({"feild": SST}, "unknown argument feild; did you mean field"),
        ({"target": PDO * 10}, "Point target at a longer"),
    ):
        with pytest.raises(InputError, match=cause):
            run.forecast(**arguments)


def test_an_explanation_adds_up_and_an_audit_finds_the_skilful_stations(run):
    why = run.explain(station="c", selection_repeats=0)
    assert_allclose(why.shap.base + why.shap.value.sum("predictor"), run.predictions.forecast.sel(station="c"))
    assert why.sensitivity.sensitivity.dims == ("year", "lat", "lon")
    audit = run.audit(99)
    assert audit.p == 0.01
    assert audit.null_test.significant.to_numpy().tolist() == [True] * 3 + [False] * 3
    assert audit.leak_gap.msss["strict"] == pytest.approx(run.metrics["msss"])


@pytest.mark.usefixtures("undrawn")
def test_a_report_is_one_page_or_a_folder(run):
    page = run.report("pages/rain.html")
    assert [path.name for path in page.parent.iterdir()] == ["rain.html"]
    assert f"msss {run.metrics['msss']:.2f}, with a 95% interval" in page.read_text(encoding="utf-8")
    assert pd.read_csv(run.report("all").with_name("scores.csv")).msss.item() == pytest.approx(run.metrics["msss"])
    outlook = run.forecast()
    assert_allclose(
        pd.read_csv(outlook.report("next").with_suffix(".csv")).forecast, outlook.predictions.forecast[0], atol=0.01
    )
    with pytest.raises(InputError, match="give a folder"):
        run.report("all/scores.csv")


@pytest.mark.usefixtures("ready_store", "undrawn")
@pytest.mark.parametrize(
    ("target", "options"),
    [
        (stations_by_column(), {"season": "JJAS", "model": make_pipeline(StandardScaler(), Lasso(0.01))}),
        (PDO.rename("pdo (mm/day)"), {"seasons": ["MAM", "JJAS"], "leads": [1, 2]}),
        (SST.sel(lat=slice(-10, 10), lon=slice(100, 140)), {"seasons": ["DJF", "JJA"]}),
    ],
    ids=["stations", "series", "grid"],
)
def test_a_tracked_run_loads_as_it_was_also_without_its_folder(target, options):
    trained = sstcast.train(target, **options, **QUICK, shap=False, track="first")
    shutil.move("first", "moved")
    again = sstcast.train(settings="moved/settings.yaml")
    for loaded in (sstcast.load_run(), sstcast.load_run("moved"), again):
        xr.testing.assert_allclose(loaded.predictions, trained.predictions, atol=1e-4)
        xr.testing.assert_allclose(loaded.scores[["msss", "cor"]], trained.scores[["msss", "cor"]], atol=1e-4)
    shutil.rmtree("moved")
    loaded = sstcast.load_run(trained.name)
    assert (loaded.id, repr(loaded)) == (trained.id, repr(trained))
    untracked = sstcast.train(target, **options, **QUICK)
    xr.testing.assert_allclose(loaded.forecast().predictions, untracked.forecast().predictions, atol=1e-4)
    xr.testing.assert_allclose(*(each.explain(selection_repeats=0).shap for each in (loaded, untracked)), atol=1e-4)


@pytest.mark.usefixtures("ready_store", "undrawn")
def test_the_stored_model_of_several_seasons_is_told_which():
    run = sstcast.train(PDO, seasons=["MAM", "JJAS"], leads=[1, 2], **QUICK, shap=False, track="out")
    model, inputs = mlflow.pyfunc.load_model("out/model"), pd.read_csv("out/predictors.csv")
    rows = inputs[(inputs.season == "JJAS") & (inputs.lead == 2)]
    assert_allclose(model.predict(inputs).forecast[rows.index], run.predictions.forecast.sel(season="JJAS", lead=2))
    with pytest.raises(InputError, match="track=out holds a run"):
        sstcast.train(PDO, "JJAS", track="out")


@pytest.mark.usefixtures("ready_store", "undrawn")
def test_a_model_that_settings_cannot_describe_is_tracked_and_says_so_later():
    model = make_pipeline(FunctionTransformer(np.tanh), Lasso(0.01))
    trained = sstcast.train(PDO, "JJAS", model=model, **QUICK, shap=False, track=True)
    assert np.isfinite(trained.forecast().predictions.forecast).all()
    assert sstcast.load_run().metrics == pytest.approx(trained.metrics, nan_ok=True)
    with pytest.raises(InputError, match=r"the model was Pipeline\(.*train again from Python"):
        sstcast.load_run().forecast()


def test_a_mistake_leaves_no_saved_inputs_and_a_missing_run_is_named():
    with pytest.raises(InputError, match="split_first"):
        sstcast.train(PDO, "JJAS", field=SST, split_first=2050, track="out")
    assert not list(Path().glob("out/*"))
    with pytest.raises(InputError, match="there are no runs in"):
        sstcast.load_run("pdo-gru")
