import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import requests
from mlflow import MlflowClient
from numpy.testing import assert_allclose

from sstcast.models import Stepwise
from sstcast.parallel import core_count
from sstcast.runs.forecasters import load_forecasters
from tests.cli.test_train import TRAIN

pytestmark = pytest.mark.slow

QUICK = ["source=simulated", "model=svr", "extractor.window=2", "shap=false"]


def trials_in(folder):
    """Without the defaults and the choice, which a longer search may change."""
    table = pd.read_csv(f"{folder}/trials.csv")
    return table[table.state != "DEFAULTS"].drop(columns=["chosen", "why"])


@pytest.mark.usefixtures("ready_store")
def test_a_search_is_a_parent_with_a_child_for_each_trial_and_a_winner_that_runs_again(
    undrawn, train, sstcast, stored_runs, monkeypatch
):
    words = ["source=simulated", "data=wpshrl", "model=lr", "extractor.space.modes=[2,6]", "tune=grid"]
    train(*words, "source.seed=2", "hydra.run.dir=first")
    client, runs = stored_runs()
    (parent,), children = ([run for run in runs if run.data.tags["job"] == job] for job in ("train", "trial"))
    assert parent.info.run_name == "wpshrl-eofp-lr-grid-simulated"
    assert {child.data.tags["mlflow.parentRunId"] for child in children} == {parent.info.run_id}
    trials = pd.read_csv("first/trials.csv")
    assert list(trials)[:5] == ["number", "state", "value", "extractor.modes", "model.p_enter"]
    values = trials.value[trials.state != "DEFAULTS"]
    assert sorted(child.data.metrics["inner_msss"] for child in children) == pytest.approx(sorted(values))
    assert len(trials) == 2 * (6 + 1)
    earliest, latest = (row for _, row in trials[trials.chosen].iterrows())
    assert {earliest.state, latest.state} == {"COMPLETE", "DEFAULTS"}  # the winner must repeat both
    assert int(parent.data.params["extractor.modes"]) == latest["extractor.modes"]
    assert parent.data.metrics["inner_msss"] == pytest.approx(latest.value)
    for row, line in zip((earliest, latest), parent.data.tags["tuning"].splitlines(), strict=True):
        assert line.startswith(f"On {row.period} ")
        assert line.endswith(f"{row.why}.")
    files = {each.path for each in client.list_artifacts(parent.info.run_id)}
    assert {"trials.csv", "winner.yaml", "tuning_history.png", "tuning_importance.png"} < files

    sstcast("explain", "selection.repeats=2", "selection.steps=1", "hydra.run.dir=why")
    train("--config-dir", "first", "--config-name", "winner", "hydra.run.dir=again")
    train("first/settings.yaml", "shap=false", "hydra.run.dir=short")
    first, again, short = (pd.read_csv(f"{folder}/predictions.csv").forecast for folder in ("first", "again", "short"))
    assert again.equals(first)
    assert short.equals(first)
    assert_allclose(pd.read_csv("why/shap.csv").prediction, first)


@pytest.mark.usefixtures("ready_store")
def test_more_trials_extend_a_study_and_other_data_or_another_space_are_refused(train, stored_runs):
    words = [*QUICK, "tune=bayes", "tune.name=night", "tune.batch=4"]
    train(*words, "tune.trials=6", "hydra.run.dir=a")
    train(*words, "tune.trials=10", "tune.winner=best", "hydra.run.dir=b")
    before, after = trials_in("a"), trials_in("b")
    pd.testing.assert_frame_equal(after[:6], before)
    assert len(after) == len(after.drop_duplicates("model.C")) == 10
    assert len(stored_runs()[1]) == 2 + 10
    best = after.loc[after.value.idxmax()]
    assert json.loads(Path("b/run.json").read_text())["config"]["model"]["C"] == pytest.approx(best["model.C"])
    for change, cause in {
        "data.years=[1900,2010]": "data.years",
        "model.space.C.high=99": "model.C.high=30",
        "source.seed=1": "source.seed",
    }.items():
        with pytest.raises(SystemExit, match=f"tune.name=night was begun with .*{cause}"):
            train(*words, change)


@pytest.mark.usefixtures("ready_store", "undrawn")
def test_a_study_of_format_1_goes_on_with_the_baseline_that_it_had(train):
    words = ["source=simulated", "model=lr", "extractor.window=2", "shap=false", "tune=bayes"]
    train(*words, "tune.trials=2", "baseline=trend", "hydra.run.dir=a")
    (note,) = Path("mlruns/studies").glob("*/study.json")
    stored = json.loads(note.read_text())
    assert not {"baseline", "tuned_before"} & set(stored["subject"])  # which format 1 lacked
    note.write_text(json.dumps(stored | {"format_version": 1}))
    train(*words, "tune.trials=3", "hydra.run.dir=b")
    pd.testing.assert_frame_equal(trials_in("b")[:2], trials_in("a"))
    assert json.loads(Path("b/run.json").read_text())["config"]["baseline"] == "trend"
    with pytest.raises(SystemExit, match="begun with baseline=trend, and now it is auto"):
        train(*words, "baseline=auto", f"tune.name='{note.parent.name}'")


@pytest.mark.usefixtures("ready_store")
def test_after_kill_9_the_same_command_goes_on(train, stored_runs):
    words = [*QUICK, "tune=bayes", "tune.name=night", "tune.batch=3", "tune.trials=30"]
    journal, finished = Path("mlruns/studies/night/journal.log"), []
    for size in (5_000, 20_000):
        with subprocess.Popen([*TRAIN, *words]) as process:
            while process.poll() is None and not (journal.exists() and journal.stat().st_size > size):
                time.sleep(0.005)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        finished.append(journal.read_bytes())
    with journal.open("ab") as file:
        file.write(b'{"op_code": 5, "cut sho')
    train(*words, "hydra.run.dir=resumed")
    assert journal.read_bytes().startswith(finished[-1])

    trials, runs = trials_in("resumed"), stored_runs()[1]
    assert trials.number.tolist() == list(range(30))
    assert trials.state.isin(["COMPLETE", "PRUNED"]).all()
    assert trials["model.C"].is_unique
    assert sorted(run.info.status for run in runs if run.data.tags["job"] == "train") == [
        "FINISHED",
        "KILLED",
        "KILLED",
    ]
    children = [run for run in runs if run.data.tags["job"] == "trial"]
    assert sorted(int(run.data.tags["trial"].rpartition("/")[2]) for run in children) == list(range(30))
    assert {run.info.status for run in children} == {"FINISHED"}
    assert len({run.data.tags["mlflow.parentRunId"] for run in children}) == 1


def assert_whole(client, runs, count):
    assert [run.info.status for run in runs] == ["FINISHED"] * count
    for run in runs:
        assert "msss" in run.data.metrics
        assert {"predictions.csv", "model"} < {each.path for each in client.list_artifacts(run.info.run_id)}


def test_eight_processes_start_at_once_on_an_empty_store(stored_runs):
    processes = [
        subprocess.Popen([*TRAIN, "model=lr", "shap=false", "probabilities=false", f"extractor.window={n + 1}"])
        for n in range(8)
    ]
    assert [process.wait() for process in processes] == [0] * 8
    assert_whole(*stored_runs(), 8)
    assert len(list(Path("outputs").glob("*/*/metrics.json"))) == 8


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
@pytest.mark.usefixtures("ready_store")
def test_hydras_launchers_run_a_multirun(launcher, stored_runs):
    command = [
        *TRAIN,
        "-m",
        f"hydra/launcher={launcher}",
        "model=lr",
        "shap=false",
        "probabilities=false",
        "extractor.window=1,2",
    ]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "   2  pdo-lr-simulated extractor.window=" in output
    assert_whole(*stored_runs(), 2)


def test_joblibs_workers_share_the_cores_out(monkeypatch):
    from joblib import Parallel, cpu_count, delayed

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert Parallel(2)(delayed(core_count)() for _ in range(2)) == [max(cpu_count() // 2, 1)] * 2


def test_a_store_that_was_moved_finds_its_artifacts(train, tmp_path, monkeypatch):
    for folder in ("gpu box", "laptop"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "gpu box")
    train("source=simulated", "model=lr", "shap=false", "probabilities=false")
    shutil.copytree("mlruns", tmp_path / "laptop/mlruns")
    monkeypatch.chdir(tmp_path / "laptop")
    shutil.rmtree(tmp_path / "gpu box")
    train("source=simulated", "model=lr", "shap=false", "probabilities=false")
    client = MlflowClient(f"sqlite:///{tmp_path}/laptop/mlruns/mlflow.db")
    assert_whole(client, client.search_runs(["1"]), 2)
    assert not (tmp_path / "gpu box").exists()


def test_a_real_server_takes_runs_and_its_loss_leaves_the_results_on_disk(train, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "server").mkdir()
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    options = ["--backend-store-uri", "sqlite:///db", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options], cwd="server", start_new_session=True
    )

    def stop():
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()

    try:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"http://127.0.0.1:{port}")
        for _ in range(300):
            with suppress(requests.ConnectionError):
                requests.get(f"{uri}/health")
                break
            time.sleep(0.2)
        train("source=simulated", "model=lr", "shap=false", "probabilities=false")
        assert_whole(client := MlflowClient(uri), client.search_runs(["1"]), 1)

        fit = Stepwise.fit_folds
        monkeypatch.setattr(Stepwise, "fit_folds", lambda *arguments: stop() or fit(*arguments))
        with pytest.raises(SystemExit, match=f"stopped answering; the results are in {tmp_path}/kept"):
            train("source=simulated", "model=lr", "tune=grid", "hydra.run.dir=kept")
        assert (len(pd.read_csv("kept/predictions.csv")), len(trials_in("kept"))) == (348, 3)
    finally:
        stop()


@pytest.mark.usefixtures("ready_store")
def test_lists_and_ranges_replace_each_other_and_typed_settings_stay(train):
    space = ["model.space.C=[2]", "model.space.epsilon={low:0,high:1}", "model.gamma=0.02"]
    train(
        "-m",
        *QUICK,
        "data.years=[1950,2010]",
        "split=blocked",
        "split.blocks=2",
        "tune=grid",
        *space,
        "hydra.sweep.dir=a",
    )
    trials = trials_in("a/0")
    assert trials.filter(like="model.")[:3].to_dict("list") == {"model.C": [2] * 3, "model.epsilon": [0, 0.5, 1]}
    train("--config-dir", "a/0", "--config-name", "winner", "model.C=7", "hydra.run.dir=b")
    assert [each.model.C for each in load_forecasters(Path("b/folds.npz"))] == [7, 7]
