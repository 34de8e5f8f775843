import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy
from alembic import command
from alembic.operations import Operations
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base as FirstTables

from sstcast.errors import InputError
from sstcast.runs.database import BESIDE
from sstcast.runs.location import local_folder, uri_of
from sstcast.runs.shown import dataset
from sstcast.runs.store import Store


def add_run(store, name="first", experiment="sstcast"):
    with store.run(store.experiment_id(experiment), name, {}, {"job": "train"}) as run_id:
        store.client.log_text(run_id, name, "name.txt")


def notes(store):
    """Each run's artifact, found through the database alone: a client remembers where it was."""
    return [Path(download_artifacts(f"{run.info.artifact_uri}/name.txt")) for run in store.training_runs()]


def names(store):
    return [file.read_text() for file in notes(store)]


def enter(folder, monkeypatch):
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    return folder


def early_database():
    """As far as MLflow's first steps take it."""
    Path("mlruns").mkdir()
    engine = sqlalchemy.create_engine(uri := "sqlite:///mlruns/mlflow.db", poolclass=sqlalchemy.NullPool)
    FirstTables.metadata.create_all(engine)
    command.upgrade(_get_alembic_config(uri), "90e64c465722")
    return closing(sqlite3.connect("mlruns/mlflow.db", isolation_level=None))


def test_a_kill_while_the_tables_are_made_costs_nothing():
    with early_database() as database:
        database.execute("INSERT INTO experiments VALUES (1, 'old', 'elsewhere', 'active')")
        database.execute(
            "INSERT INTO runs (run_uuid, name, user_id, start_time, status, lifecycle_stage, experiment_id) "
            "VALUES ('a', 'kept', 'me', 1, 'FINISHED', 'active', 1)"
        )
    before = Path("mlruns/mlflow.db").read_bytes()
    if not (child := os.fork()):
        try:
            Operations.create_index = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
            Store()
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert Path("mlruns/mlflow.db").read_bytes() == before
    assert Store().client.get_run("a").info.run_name == "kept"


def test_a_database_that_was_left_half_made_is_made_again():
    with early_database() as database:
        database.execute("CREATE TABLE datasets (name)")  # by a step that was not yet recorded as done
    add_run(Store())
    assert names(Store()) == ["first"]


@pytest.mark.parametrize("name", ["a%20b", "why?", "El Niño #3 海"])
def test_everything_lies_in_the_working_folder_and_moves_with_it(name, tmp_path, monkeypatch, put_database):
    folder = enter(tmp_path / name, monkeypatch)
    put_database()
    add_run(Store())
    add_run(Store(), "second", "Default")
    assert (list(tmp_path.iterdir()), local_folder()) == ([folder], folder / "mlruns")

    moved = enter(folder.rename(tmp_path / f"{name} 100%25"), monkeypatch)
    add_run(Store(), "third")
    assert names(Store()) == ["third", "second", "first"]
    assert all(file.is_relative_to(moved / "mlruns") for file in notes(Store()))
    assert list(tmp_path.iterdir()) == [moved]


def test_a_database_copied_before_its_artifacts_finds_them_in_either_place(store, tmp_path, monkeypatch):
    add_run(store)
    copy = enter(tmp_path / "copy", monkeypatch) / "mlruns"
    copy.mkdir()
    (copy / "mlflow.db").write_bytes((store.folder / "mlflow.db").read_bytes())
    assert names(Store()) == ["first"]
    (store.folder / "artifacts").rename(copy / "artifacts")
    assert names(Store()) == ["first"]


@pytest.mark.parametrize(
    "uri",
    ["sqlite:///{}/a%20b/my.db?timeout=9", "sqlite+pysqlite:///{}/a b/my.db", "sqlite:///file:{}/a b/my.db?uri=true"],
)
def test_artifacts_lie_beside_the_database_that_a_users_address_names(uri, tmp_path, monkeypatch, put_database):
    database = put_database("a b/my.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.format(tmp_path))
    add_run(Store(create=False))
    assert notes(Store())[0].is_relative_to(database.parent / "artifacts")
    assert local_folder() == database.parent


@pytest.mark.parametrize(("name", "quoted"), [("a%20b", "a%2520b"), ("why?", "why%3F")])
def test_a_path_pasted_into_an_address_is_refused_with_the_right_address(name, quoted, tmp_path, monkeypatch):
    (folder := tmp_path / name).mkdir()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlruns/my.db")
    with pytest.raises(InputError, match=f"write sqlite:///{tmp_path}/{quoted}/mlruns/my.db$"):
        Store()
    assert list(tmp_path.rglob("*")) == [folder]


def add_run_as_0_2_0(folder):
    client = MlflowClient(f"sqlite:///{folder}/mlruns/mlflow.db")
    experiment = client.create_experiment("sstcast", (folder / "mlruns/artifacts").as_uri(), {BESIDE: "true"})
    client.log_text(client.create_run(experiment, tags={"job": "train"}).info.run_id, "old", "name.txt")


@pytest.mark.filterwarnings("ignore:Query string")
@pytest.mark.parametrize(("name", "misplaced"), [("a%20b", "a b/mlruns/mlflow.db"), ("q?x", "q")])
def test_runs_in_a_misplaced_database_are_brought_home(name, misplaced, tmp_path, monkeypatch, put_database):
    other = put_database(misplaced)
    add_run_as_0_2_0(enter(tmp_path / name, monkeypatch))
    before = other.read_bytes()
    add_run(Store(create=False), "new")
    assert names(Store()) == ["new", "old"]
    assert other.read_bytes() == before


def test_a_misplaced_database_never_replaces_one_with_runs(tmp_path, monkeypatch, put_database, caplog):
    other = put_database("a b/mlruns/mlflow.db")
    folder = enter(tmp_path / "a%20b", monkeypatch)
    put_database()
    add_run(Store())
    add_run_as_0_2_0(folder)
    assert names(Store()) == ["first"]
    assert caplog.messages[-1].endswith(f"MLFLOW_TRACKING_URI={uri_of(other)}")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri_of(other))
    assert names(Store()) == ["old"]


def test_the_store_of_a_folder_with_a_like_name_is_left_alone(tmp_path, monkeypatch, put_database):
    enter(tmp_path / "a b", monkeypatch)
    put_database()
    add_run(Store())
    enter(tmp_path / "a%20b", monkeypatch)
    with pytest.raises(InputError, match="there are no runs"):
        Store(create=False)


def test_misplaced_studies_are_brought_to_their_database(tmp_path, monkeypatch, put_database):
    put_database("a b/my.db")
    Path("a%20b/studies/night").mkdir(parents=True)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/a%20b/my.db")
    assert (Store().folder / "studies/night").is_dir()


def test_runs_that_log_the_same_new_datasets_at_once_both_have_them(store):
    experiment = store.experiment_id("sstcast")
    first, second = (store.client.create_run(experiment).info.run_id for _ in range(2))
    datasets = [dataset(name, {}, simulated=False, use="report") for name in ("rain", "heat")]
    to_overtake = list(datasets)

    def overtake(session, *_):
        """Between MLflow's look for the datasets and its adding them, another run adds one."""
        if to_overtake and any(getattr(row, "destination_id", None) == first for row in session.new):
            store.client.log_inputs(second, [to_overtake.pop()])

    sqlalchemy.event.listen(sqlalchemy.orm.Session, "before_flush", overtake)
    try:
        store.log_datasets(first, datasets)
    finally:
        sqlalchemy.event.remove(sqlalchemy.orm.Session, "before_flush", overtake)
    for run_id in (first, second):
        logged = store.client.get_run(run_id).inputs.dataset_inputs
        assert sorted(each.dataset.name for each in logged) == ["heat", "rain"]


def test_searches_go_on_to_the_last_page(store, monkeypatch):
    for number in range(5):
        add_run(store, str(number), f"experiment {number}")
    for name in ("search_experiments", "search_runs"):  # as a server that gives two at a time

        def two(*args, search=getattr(store.client, name), max_results=2, **options):  # noqa: B008
            return search(*args, max_results=min(2, max_results), **options)

        monkeypatch.setattr(store.client, name, two)
    assert names(store) == ["4", "3", "2", "1", "0"]
    assert [run.info.run_name for run in store.training_runs(limit=3)] == ["4", "3", "2"]
    assert [run.info.run_name for run in store.training_runs("experiment 0")] == ["0"]
