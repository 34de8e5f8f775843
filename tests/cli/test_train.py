import html
import json
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Eofs
from sstcast.models import Stepwise
from sstcast.reports.conclusion import conclusion
from sstcast.reports.ranking import rankings
from sstcast.reports.standing import comparisons
from sstcast.runs.result import Result
from sstcast.runs.store import Store
from sstcast.runs.stored import StoredFiles

TRAIN = [sys.executable, str(Path(__file__).parents[2] / "train.py"), "source=simulated"]


def test_a_run_leaves_everything_on_disk_and_in_mlflow(train, stored_runs, tmp_path, monkeypatch):
    (folder := tmp_path / "my results").mkdir()
    (folder / "notes.txt").write_text("mine")
    train("source=simulated", "model=gru", "data=pdo", "model.epochs=3", "hydra.run.dir='my results'")
    client, (run,) = stored_runs()
    assert (run.info.run_name, run.info.status) == ("pdo-gru-simulated", "FINISHED")
    assert {"model": "gru", "model.epochs": "3", "split.first": "1982"}.items() <= run.data.params.items()
    assert len(client.get_metric_history(run.info.run_id, "held_out_loss")) == 3

    files = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert files == {
        *("metrics.json", "run.json", "predictions.csv", "references.csv", "predictors.csv", "folds.csv"),
        *("forecast.png", "loss.png", "folds.npz", "model", "overview.nc", "settings.yaml"),
        *("shap.csv", "shap_importance.png", "shap_beeswarm.png"),
    }
    assert {path.name for path in folder.iterdir()} >= files | {"notes.txt"}

    table, scores = pd.read_csv(folder / "predictions.csv"), json.loads((folder / "metrics.json").read_text())
    assert (table.time[0], scores["n"], set(table.source)) == ("1982-01-01", 348, {"simulated"})
    anomalies = table[["observed", "forecast"]].groupby(table.time.str[5:7]).transform(lambda each: each - each.mean())
    assert scores["cor"] == pytest.approx(anomalies.observed.corr(anomalies.forecast))
    assert "far" not in scores
    main = {name: scores[name] for name in ("msss", "cor", "rpss", "rmse", "persistence/cor")}
    assert main.items() <= run.data.metrics.items()
    assert len(run.data.metrics) < 16 < len(scores)
    assert sorted(run.data.metrics).index("msss") < 7  # the rows that Compare shows at once
    verdict = "\n\n".join(conclusion(comparisons(rankings([Result(StoredFiles(folder), "This run")]))).paragraphs)
    assert html.unescape(run.data.tags["mlflow.note.content"]).startswith(verdict)
    (read,) = run.inputs.dataset_inputs
    assert read.dataset.name.startswith("Simulated PDO index")
    manifest = json.loads((folder / "run.json").read_text())
    assert (manifest["format_version"], manifest["task"]["kind"]) == (3, "reconstruction")
    assert manifest["versions"]["numpy"] == np.__version__
    assert len(manifest["inputs"]["simulated ocean"]["sha256"]) == 64

    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert model.predict(model.input_example).shape == (1, 1)
    predictors = pd.read_csv(folder / "predictors.csv").drop(columns="source")
    assert_allclose(model.predict(predictors[predictors.columns[::-1]]).forecast, table.forecast, atol=1e-6)
    assert_allclose(model.predict(predictors.drop(columns="time")).anomaly, table.forecast - table.baseline, atol=1e-6)

    assert "sstcast" not in "".join(
        (folder / "model" / name).read_text() for name in ("requirements.txt", "conda.yaml", "python_env.yaml")
    )
    moved = (tmp_path / "mlruns").rename(tmp_path / "moved")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{moved}/mlflow.db")
    (output,) = Store().client.get_run(run.info.run_id).outputs.model_outputs
    assert Store().client.get_logged_model(output.model_id).name == "gru"
    listed = mlflow.pyfunc.load_model(f"models:/{output.model_id}")
    assert_allclose(listed.predict(predictors).forecast, table.forecast, atol=1e-6)


@pytest.mark.usefixtures("ready_store")
@pytest.mark.slow
def test_a_multirun_ends_with_one_table_ranked_within_each_task(train, stored_runs, capsys, undrawn):
    train("source=simulated", "data=wpshrl,pdo", "-m", "model=lr", "model.p_enter=0.05,1e-30", "split=blocked")
    output = capsys.readouterr().out
    assert output.count("rank  run") == 1
    assert "also trains on later years" in output
    assert "reconstruction from the same month" in output
    scores = {run.info.run_id: run.data.metrics["msss"] for run in stored_runs()[1]}
    rows = [line.split() for line in output.splitlines() if line[-32:] in scores]
    assert [row[:3] for row in rows] == [
        [rank, f"{name}-lr-simulated", f"model.p_enter={p}"]
        for name in ("wpshrl-eofp", "pdo")
        for rank, p in (("1", 0.05), ("2", 1e-30))
    ]
    assert [float(row[3]) for row in rows] == pytest.approx([scores[row[-1]] for row in rows], abs=1e-3)


@pytest.mark.usefixtures("ready_store")
def test_a_failed_run_is_marked_and_the_others_go_on(undrawn, train, stored_runs, monkeypatch, capsys):
    monkeypatch.setattr(Stepwise, "fit_folds", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train("-m", "source=simulated", "model=lr,svr", "extractor.window=2")
    statuses = {run.info.run_name: run.info.status for run in stored_runs()[1]}
    assert statuses == {"pdo-lr-simulated": "FAILED", "pdo-svr-simulated": "FINISHED"}
    assert "FAILED: pdo-lr-simulated ZeroDivisionError" in capsys.readouterr().out


@pytest.mark.usefixtures("ready_store")
@pytest.mark.slow
def test_one_yaml_file_adds_a_regressor(train, stored_runs, tmp_path):
    (tmp_path / "mine/model").mkdir(parents=True)
    (tmp_path / "mine/model/lasso.yaml").write_text("name: lasso\n_target_: sklearn.linear_model.Lasso\nalpha: 0.01\n")
    train("--config-dir", "mine", "-m", "source=simulated", "baseline=flat", "model=lasso", "model.alpha=0.05,100")
    scores = {run.data.params["model.alpha"]: run.data.metrics["cor"] for run in stored_runs()[1]}
    assert scores["0.05"] > 0.5
    assert scores["100"] == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
@pytest.mark.usefixtures("ready_store")
@pytest.mark.slow
def test_an_interrupted_run_is_marked(stop, stored_runs):
    command = [*TRAIN, "model=ann", "model.epochs=1000000", "model.patience=null"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as process:
        try:
            deadline = time.monotonic() + 90
            while not list(Path().glob("mlruns/locks/*.running")) and time.monotonic() < deadline:
                time.sleep(0.1)
            time.sleep(3)
            Store()  # must leave a live run alone
            assert [run.info.status for run in stored_runs()[1]] == ["RUNNING"]
            process.send_signal(stop)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode != 0
    if stop == signal.SIGKILL:
        Store()
    assert [run.info.status for run in stored_runs()[1]] == ["KILLED"]


def modules_after(code):
    report = "import sys; print(); print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True)
    return set(result.stdout.splitlines()[-1].split())


@pytest.mark.usefixtures("ready_store")
@pytest.mark.slow
def test_lr_never_imports_torch():
    argv = ["train.py", "source=simulated", "data=wpshrl", "model=lr"]
    modules = modules_after(f"import sys; from sstcast.cli.train import main; sys.argv = {argv}; main()")
    assert "mlflow" in modules
    assert not modules & {"torch", "pytorch_lightning", "xgboost"}


@pytest.mark.slow
def test_the_library_needs_nothing_that_a_bare_gpu_box_lacks():
    modules = modules_after(
        "import sstcast.hindcast, sstcast.models.nets.stack, sstcast.data.datasets, sstcast.data.simulated"
    )
    assert "pytorch_lightning" in modules
    assert not modules & {"hydra", "mlflow", "xgboost", "netCDF4", "pooch", "skops"}


@pytest.mark.usefixtures("ready_store", "undrawn")
@pytest.mark.slow
def test_a_multirun_reads_and_prepares_shared_data_once(train, monkeypatch):
    calls = Counter()
    for owner, name in ((SimulatedOcean, "sst"), (Eofs, "extract")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, real=real, name=name: calls.update([name]) or real(*args))
    train(
        "-m", "source=simulated", "data=wpshrl", "split=forward", "split.first=2015", "model=lr,ridge,lim", "shap=false"
    )
    assert calls == {"sst": 1, "extract": 8 + 5}  # the folds, and the inner folds of their probabilities
