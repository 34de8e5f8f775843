"""evaluate.py and explain.py, on runs that train.py stored."""

import json
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.data.simulated import SimulatedOcean
from sstcast.hindcast.preparation import Preparation
from sstcast.models import Stepwise
from sstcast.plots.page import Page
from sstcast.workflows import building, training
from tests.configs import options, shortened

pytestmark = pytest.mark.slow


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href") and value[0] != "#"]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def drawn(monkeypatch):
    """Each figure that a page is given, by its name."""
    given, real = {}, Page.figure

    def figure(page, figure, name, *words):
        given[name] = figure
        real(page, figure, name, *words)

    monkeypatch.setattr(Page, "figure", figure)
    return given


def figures(folder):
    names = {suffix: {path.stem for path in Path(folder, "figures").glob(f"*.{suffix}")} for suffix in ("png", "pdf")}
    assert names["png"] == names["pdf"]
    return names["png"]


@pytest.mark.usefixtures("ready_store")
def test_a_multirun_is_reported_from_what_it_stored_alone(sstcast, train, stored_runs, monkeypatch, drawn):
    train("source=simulated", "model=lr", "shap=false")
    train("-m", "source=simulated", "data=wpshrl", "extractor=zone,eofp", "model=lr,ann", "split=blocked", "shap=false")
    for owner, name in ((SimulatedOcean, "__init__"), (Preparation, "fit"), (Stepwise, "fit_folds")):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("evaluate read data or refitted"))
    sstcast("evaluate", "multirun=true", "hydra.run.dir=out")

    client, (report, *runs) = stored_runs()
    assert (report.info.run_name, report.info.status) == ("report-4-runs-simulated", "FINISHED")
    assert {each.path for each in client.list_artifacts(report.info.run_id)} == {"report.html", "scores.csv", "figures"}
    table = pd.read_csv("out/scores.csv")
    assert dict(zip(table.id, table.msss, strict=True)) == pytest.approx(
        {r.info.run_id: r.data.metrics["msss"] for r in runs[:4]}
    )
    assert table.msss.is_monotonic_decreasing
    assert ((table.cor_low < table.cor) & (table.cor < table.cor_high)).all()
    assert table.p_gap_to_best[1:].between(0, 1).all()

    kinds = {name.rpartition("-")[2] for name in figures("out")}
    assert kinds == {
        "ranking",
        "taylor",
        "detrending",
        "correlation",
        "zone",
        "eofp",
        "hindcast",
        "chosen",
        "seeds",
        "probabilities",
    }
    html = Parsed("out/report.html")
    assert len(html.sources) == len(figures("out"))
    assert all(source.startswith("data:image/png") for source in html.sources)
    best = table.iloc[0]
    assert best.msss_low > 0
    assert f"The best of 4 runs, {best.run}, has skill." in html.text
    assert "1961 to 2022, on the simulated ocean" in html.text
    assert f"msss {best.msss:.2f}, with a 95% interval of {best.msss_low:.2f} to {best.msss_high:.2f}" in html.text

    stored = pd.read_csv(client.download_artifacts(best.id, "predictions.csv"))
    observed, forecast = drawn[f"{best.run}-hindcast"].axes[0].lines[:2]
    assert_allclose(observed.get_xdata(), np.arange(1961, 2023))
    assert_allclose(observed.get_ydata(), stored.observed - stored.observed.mean(), atol=1e-9)
    assert_allclose(forecast.get_ydata(), stored.forecast - stored.observed.mean(), atol=1e-9)
    ranking = drawn["wpshrl-strict-simulated-ranking"].axes[0]
    assert [label.get_text() for label in ranking.get_yticklabels()] == table.run.tolist()


@pytest.mark.usefixtures("ready_store")
def test_an_audit_reaches_the_description_unless_the_user_has_edited_it(sstcast, train, stored_runs, monkeypatch):
    monkeypatch.setattr("sstcast.reports.evaluation.write_report", lambda *_: None)
    train("source=simulated", "data=wpshrl", "extractor=nino34", "model=lr", "split=holdout", "shap=false")
    client, (run,) = stored_runs()

    def audited():
        sstcast("evaluate", "audit=true", "surrogates=19")
        return client.get_run(run.info.run_id).data.tags["mlflow.note.content"]

    assert "surrogates" not in run.data.tags["mlflow.note.content"]
    assert "on 19 surrogates" in audited()
    client.set_tag(run.info.run_id, "mlflow.note.content", "Mine")
    assert audited() == "Mine"


@pytest.mark.usefixtures("ready_store")
def test_unlike_runs_are_ranked_apart_and_names_stay_text(sstcast, train):
    name = '=1+<script>$\\frac$"&'
    train("source=simulated", "model=lr", f"model.name='{name}'", f"data.name='{name}'", "shap=false")
    train("source=simulated", "model=lr", "model.p_enter=1e-300", "split.first=1990", "shap=false")
    sstcast("evaluate", "run=all", "hydra.run.dir=out")
    table, html = pd.read_csv("out/scores.csv"), Parsed("out/report.html")
    assert table["rank"].tolist() == [1, 1]
    assert table.run[0] == f"'{name}-{name}-simulated"
    assert "script" not in html.tags
    assert f"{name}-{name}-simulated has skill" in html.text
    assert table.msss_low[1] < 0 < table.msss_high[1]
    assert "pdo-lr-simulated shows no clear skill" in html.text
    assert {"indices", "collinearity"} < {name.rpartition("-")[2] for name in figures("out")}


@pytest.mark.parametrize("command", ["evaluate", "explain"])
def test_a_run_that_cannot_be_read_gets_one_line(command, sstcast, train, stored_runs, monkeypatch):
    def refused(cause, *words):
        with pytest.raises(SystemExit, match=f"^error: .*{cause}.*$"):
            sstcast(command, *words)

    refused("there are no runs in")
    assert not Path("mlruns").exists()
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(Stepwise, "fit_folds", lambda *_: 1 / 0)
        train("source=simulated", "model=lr")
    refused("no finished training run")
    refused(r"is FAILED \(ZeroDivisionError", f"run={stored_runs()[1][0].info.run_id}")
    refused("there is no run aaaa", f"run={'a' * 32}")
    train("source=simulated", "model=lr", "shap=false")
    refused("run=gru is no finished run's id or name.*pdo-lr-simulated", "run=gru")
    refused("unknown key rnu", "rnu=latest")


@pytest.mark.parametrize("model", [name for name in options("model") if name != "auto"])
@pytest.mark.usefixtures("ready_store")
def test_every_model_of_single_predictors_is_explained(model, sstcast, train, stored_runs, undrawn):
    train("source=simulated", "data=wpshrl", "split=holdout", "extractor.modes=3", *shortened(model), "hydra.run.dir=t")
    sstcast("explain", "selection.repeats=2", "shap.background=4", "hydra.run.dir=out")
    values, forecasts = pd.read_csv("out/shap.csv"), pd.read_csv("t/predictions.csv")
    assert list(values) == ["time", "base", "prediction", "eof1", "eof2", "eof3", "source"]
    assert_allclose(values.base + values.eof1 + values.eof2 + values.eof3, forecasts.forecast, atol=1e-4)
    assert_allclose(values.prediction, forecasts.forecast, atol=1e-4)
    assert xr.load_dataset("out/sensitivity.nc").sensitivity.dims == ("year", "lat", "lon")
    assert len(pd.read_csv("out/selection.csv")) == 6
    client, (run,) = stored_runs()
    assert {"explanation.html", "sensitivity.nc"} < {each.path for each in client.list_artifacts(run.info.run_id)}


@pytest.mark.usefixtures("ready_store")
def test_study_bs_explanation_labels_the_training_winters(sstcast, train, capsys, drawn):
    train("source=simulated", "data=pdo", "model=lr")
    sstcast("explain", "hydra.run.dir=out")
    assert pd.read_csv("out/shap_seasons.csv").season.tolist() == [
        *(f"Dec-Feb from {year} (training years)" for year in (1975, 1976)),
        *(f"Dec-Feb from {year} (test years)" for year in (1997, 1998)),
    ]
    assert figures("out") == {
        "selection",
        *(f"shap-{x}" for x in ("importance", "beeswarm", "dependence", "pairs", "force")),
    }
    importance = pd.read_csv("out/shap.csv")[["nino34", "npi", "ao", "amo"]].abs().mean()
    bars = drawn["shap-importance"].axes[0]
    shown = {label.get_text(): bar.get_width() for label, bar in zip(bars.get_yticklabels(), bars.patches, strict=True)}
    assert shown == pytest.approx(importance.to_dict())
    for words, cause in {
        "force.years=[2050]": "1873-05 to 2010-12",
        "sensitivity.years=[1990]": "reads no field",
        "cell=[30,200]": "has one target",
    }.items():
        with pytest.raises(SystemExit, match=cause):
            sstcast("explain", words)
    sstcast("explain", "resume=true")
    assert "explained already" in capsys.readouterr().err


@pytest.mark.usefixtures("ready_store")
def test_changed_inputs_are_not_explained(sstcast, train):
    def write_tables(ocean):
        files = {"pdo": "ersst.v5.pdo.dat", "amo": "ersst.v5.amo.dat", "nino34": "nino34.long.anom.data"}
        for name, file in (files | {"npi": "np.20crv3.long.data", "ao": "ao.20cr.long.data"}).items():
            values = (ocean if name == "ao" else SimulatedOcean()).index(name).to_numpy().reshape(-1, 12)
            np.savetxt(Path("data", file), np.column_stack([1850 + np.arange(len(values)), values]), "%.6g")
        for cache in (building._shared_task, training._latest_job):  # as a new process would start
            cache.cache_clear()

    Path("data").mkdir()
    write_tables(SimulatedOcean())
    train("model=lr", "shap=false")
    write_tables(SimulatedOcean(1))
    with pytest.raises(SystemExit, match=r"error: ao\.20cr\.long\.data changed since run"):
        sstcast("explain")


@pytest.mark.parametrize("model", ["ann", "svr", "xgboost", "cnn", "lstm", "gru"])
@pytest.mark.usefixtures("ready_store")
def test_a_map_is_one_model_for_each_cell(model, sstcast, train, drawn):
    box = "data.box=[28,36,224,244]"  # with some land
    train("source=simulated", "data=pdo_cells", box, "data.years=[1950,1990]", *shortened(model), "hydra.run.dir=t")
    grid, scores = xr.load_dataset("t/predictions.nc"), json.loads(Path("t/metrics.json").read_text())
    assert dict(grid.forecast.sizes) == {"time": 108, "lat": 3, "lon": 6}
    anomalies = grid[["observed", "forecast"]].groupby("time.month").map(lambda month: month - month.mean("time"))
    cor = xr.corr(anomalies.observed, anomalies.forecast, "time")
    assert int(cor.count()) == 14
    assert [scores["cor"], scores["abs_cor"]] == pytest.approx([float(cor.mean()), float(abs(cor).mean())], abs=1e-4)
    assert not Path("t/model").exists()
    if model == "gru":
        sstcast("evaluate", "hydra.run.dir=out")
        assert pd.read_csv("out/scores.csv").abs_cor.item() == pytest.approx(scores["abs_cor"], abs=1e-4)
        mesh = drawn["pdo_cells-strict-simulated-maps"].axes[0].collections[0].get_array()
        assert_allclose(np.sort(mesh.compressed()), np.sort(cor.to_numpy()[cor.notnull()]), atol=1e-4)
        sstcast("explain", "cell=[32,-132]", "selection.repeats=0", "shap.background=2", "hydra.run.dir=why")
        assert_allclose(pd.read_csv("why/shap.csv").prediction, grid.forecast.sel(lat=32, lon=228), atol=1e-4)


@pytest.mark.usefixtures("ready_store")
def test_cell_models_are_stored_on_request(train):
    train(
        "source=simulated",
        "data=pdo_cells",
        "data.box=[28,32,200,204]",
        "model=lr",
        "tracking.cell_models=true",
        "hydra.run.dir=t",
    )
    forecasts = mlflow.pyfunc.load_model("t/model").predict(pd.read_csv("t/predictors.csv")).filter(like="forecast")
    assert_allclose(forecasts, xr.load_dataset("t/predictions.nc").forecast.to_numpy().reshape(348, 4), atol=1e-4)


@pytest.mark.usefixtures("ready_store")
def test_an_experiment_goes_on_where_it_stopped(sstcast, train, capsys):
    words = ["experiment=study_b", "source=simulated", "protocol=strict", "extractor.window=2", "shap=false"]
    train(*words, "model=svr")
    train(*words, "model=svr,xgboost")
    output = capsys.readouterr()
    assert output.err.count("pdo-svr-simulated: testing") == 1
    last_table = output.out.rpartition("rank  run")[2]
    assert "pdo-svr-simulated" in last_table
    assert "pdo-xgboost-simulated" in last_table
    train(*words, "model=svr", "seed=1")
    assert "pdo-svr-simulated: testing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("experiment", "jobs"), {"study_a": 16, "study_a_sizes": 60, "study_b": 12, "study_b_cells": 12}.items()
)
def test_every_job_of_every_experiment_has_a_valid_config(experiment, jobs, train, monkeypatch):
    configs = []

    def stop_after_the_last(config, typed):
        configs.append(json.dumps(config))
        if len(configs) == jobs:
            raise KeyboardInterrupt
        return SimpleNamespace(record=SimpleNamespace(searches=False))

    monkeypatch.setattr(training, "build_tracked_job", stop_after_the_last)
    with pytest.raises(SystemExit, match="130"):
        train(f"experiment={experiment}")
    assert len(set(configs)) == jobs


@pytest.mark.usefixtures("ready_store")
def test_a_selection_that_cannot_be_made_costs_nothing_else(sstcast, train, undrawn):
    train(
        "source=simulated",
        "data=wpshrl",
        "model=lr",
        "extractor.modes=2",
        "split=blocked",
        "split.blocks=31",
        "shap=false",
    )
    sstcast("explain", "hydra.run.dir=out")
    assert "Forward selection is left out: cut at 2021, 2 test samples" in Parsed("out/explanation.html").text
    assert len(pd.read_csv("out/shap.csv")) == 62
