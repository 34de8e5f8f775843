import errno
import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import optuna
import pytest
import xarray as xr

from sstcast.cli.errors import one_line_errors
from sstcast.errors import InputError
from sstcast.runs.store import Store
from sstcast.tuning.journal import open_journal
from tests.disks import files_limited_to


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**40))
    return folder


def new_run(store):
    return store.run(store.experiment_id("sstcast"), "run", {}, {"job": "train"})


def test_a_full_database_is_one_line_and_works_again_with_room(store, capfd):
    with pytest.raises(InputError) as raised, ExitStack() as full, new_run(store) as run_id:
        with store.staged(Path("out"), run_id) as staging:
            (staging / "scores").write_text("0.5")
        full.enter_context(files_limited_to(100_000))
        store.log(run_id, series={"msss": [0.5]})
    assert str(raised.value).startswith(f"cannot write to {store.folder / 'mlflow.db'} (File too large); make room")
    assert str(raised.value).endswith("the results are in out")
    assert capfd.readouterr().err == ""
    with new_run(Store()):
        pass
    assert [run.info.status for run in store.training_runs()] == ["FINISHED", "KILLED"]


def test_a_run_does_not_begin_without_room(store):
    run = new_run(store)
    with pytest.raises(InputError, match=r"cannot write to .*artifacts"), files_limited_to(1000), run:
        pytest.fail("it would train for nothing")


def test_netcdf_does_not_hide_a_full_disk(store, temporary):
    with (
        pytest.raises(InputError, match=f"^cannot write to {temporary} "),
        new_run(store) as run_id,
        files_limited_to(20_000),
        store.staged(Path("out"), run_id) as staging,
    ):
        xr.DataArray(np.ones(9999)).to_netcdf(staging / "map.nc", engine="netcdf4")
    assert list(temporary.iterdir()) == []


def test_a_full_disk_costs_neither_the_new_files_nor_the_earlier_ones(store):
    with new_run(store) as run_id, store.staged(Path("out"), run_id) as staging:
        (staging / "report").write_text("earlier")
    with pytest.raises(InputError) as raised, ExitStack() as full, store.staged(Path("out"), run_id) as staging:
        (staging / "report").write_text("later" * 9999)
        full.enter_context(files_limited_to(20_000))
    assert str(raised.value).startswith("cannot write to out/report ")
    assert Path(str(raised.value).partition("the results are in ")[2], "report").read_text() == "later" * 9999
    for folder in ("out", store.client.download_artifacts(run_id, "")):
        assert [file.read_text() for file in Path(folder).iterdir()] == ["earlier"]


def test_the_run_gets_its_files_though_the_output_folder_refuses_them(store):
    Path("out").touch()
    with (
        pytest.raises(InputError, match="the results are in MLflow run"),
        new_run(store) as run_id,
        store.staged(Path("out"), run_id) as staging,
    ):
        (staging / "report").write_text("whole")
    assert Path(store.client.download_artifacts(run_id, "report")).read_text() == "whole"


def test_a_small_temporary_folder_is_passed_over(store, temporary, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0 if path == temporary else 2**25))
    with new_run(store) as run_id, store.staged(Path("out"), run_id) as staging:
        (staging / "report").write_text("whole")
        assert list(temporary.iterdir()) == []
    assert list(Path("out").iterdir()) == [Path("out/report")]


@pytest.mark.parametrize("damage", [lambda whole: b"text" * 999, lambda whole: whole[:200_000]], ids=["other", "cut"])
def test_a_damaged_database_is_named_and_left_as_it_is(put_database, damage):
    database = put_database()
    database.write_bytes(damaged := damage(database.read_bytes()))
    with pytest.raises(InputError, match=f"^the MLflow database {database} is damaged"):
        Store()
    assert database.read_bytes() == damaged


def test_a_read_only_database_is_named(store, monkeypatch):
    database = store.folder / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///file:{database}?mode=ro&uri=true")  # chmod does not bind root
    with pytest.raises(InputError, match=f"^the MLflow database {database} cannot be used .*readonly"):
        Store().experiment_id("sstcast")


def test_a_librarys_own_error_is_traced_to_the_disk_and_no_other_is():
    with pytest.raises(SystemExit, match=r"^error: cannot write to train\.log \(Read-only"), one_line_errors():
        raise ValueError("Unable to configure handler") from OSError(errno.EROFS, os.strerror(errno.EROFS), "train.log")
    with pytest.raises(sqlite3.OperationalError), one_line_errors():
        sqlite3.connect(":memory:").execute("a fault of ours")


def add_trials(count):
    with open_journal(Path("study"), {}) as (storage, _):
        study = optuna.create_study(storage=storage, study_name="all", load_if_exists=True)
        for _ in range(count):
            study.tell(study.ask(), 1.0)
        return sum(trial.state.is_finished() for trial in study.trials)


def test_a_study_keeps_its_trials_when_the_disk_fills_within_a_line():
    add_trials(2)
    room = Path("study/journal.log").stat().st_size + 20
    with pytest.raises(SystemExit, match=r"write to study/journal\.log"), one_line_errors(), files_limited_to(room):
        add_trials(1)
    assert add_trials(1) == 3


@pytest.mark.parametrize(("name", "place"), [("study.json", 0), ("journal.log", 0), ("journal.log", -2)])
def test_a_damaged_study_is_named_and_left_as_it_is(name, place):
    add_trials(2)
    damaged = bytearray((file := Path("study", name)).read_bytes())
    damaged[place] = ord("x")
    file.write_bytes(damaged)
    with pytest.raises(InputError, match=f"^{file} is damaged"):
        add_trials(1)
    assert file.read_bytes() == damaged
