"""The store's SQLite file: making it in one step, and following it when it has been moved."""

import sqlite3
import uuid
import warnings
from contextlib import closing
from pathlib import Path

BESIDE = "artifacts_beside_the_database"  # tags the experiments whose artifacts move with it
_FILLED_BY_MIGRATIONS = ("alembic_version", "workspaces")


def connect(database: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(database, timeout=30))


def artifacts_folder(database: Path) -> Path:
    return database.parent / "artifacts"


def runs_with_artifacts(database: Path) -> set[str]:
    """The ids of the runs whose files lie beside it."""
    return {folder.name for folder in artifacts_folder(database).glob("*")}


def run_ids(database: Path) -> set[str]:
    if not database.is_file():
        return set()
    with connect(database) as stored:
        if "runs" not in _tables(stored):
            return set()
        return {run_id for (run_id,) in stored.execute("SELECT run_uuid FROM runs")}


def holds_anything(database: Path) -> bool:
    """MLflow adds its Default experiment last of all, so a database that it left half made has no row."""
    if not database.is_file():
        return False
    with connect(database) as stored:
        tables = [name for name in _tables(stored) if not name.endswith(_FILLED_BY_MIGRATIONS)]
        return any(stored.execute(f'SELECT 1 FROM "{name}" LIMIT 1').fetchone() for name in tables)


def make_ready(database: Path) -> None:
    """Gives it all of MLflow's tables, whether it is new, half made, or from an earlier MLflow.

    MLflow would do so in a hundred steps, and cannot go on from where it was cut off. So it works on a draft in
    memory, which SQLite then writes in one transaction.
    """
    # Importing these takes time that the user of a server is spared.
    from mlflow.store.db.base_sql_model import Base
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    is_new = not holds_anything(database)
    with connect(database) as stored:
        if not is_new and _tables(stored) >= set(Base.metadata.tables):
            return
        in_memory = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
        artifacts = artifacts_folder(database).as_uri()
        with closing(sqlite3.connect(in_memory, uri=True)) as draft:
            if not is_new:
                stored.backup(draft)
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of the pool; either serves
                SqlAlchemyStore(f"sqlite:///{in_memory}&uri=true", artifacts).engine.dispose()
            if is_new:  # the Default experiment moves with the folder too
                with draft:
                    draft.execute(
                        "INSERT INTO experiment_tags (key, value, experiment_id) VALUES (?, 'true', 0)", [BESIDE]
                    )
            draft.backup(stored)


def follow_move(database: Path) -> None:
    """MLflow stores absolute paths to artifacts, and has no call to change them."""
    names = {"here": artifacts_folder(database).as_uri(), "tag": BESIDE}
    ours = "experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = :tag)"
    moved_experiments = f"{ours} AND artifact_location != :here"
    new_place = ":here || '/' || run_uuid || '/artifacts'"
    models_place = ":here || '/models/' || model_id || '/artifacts'"
    with connect(database) as stored, stored:
        elsewhere = stored.execute(f"SELECT run_uuid FROM runs WHERE {ours} AND artifact_uri != {new_place}", names)
        # A run whose files did not come along goes on pointing to where they are.
        for run_id in {run_id for (run_id,) in elsewhere} & runs_with_artifacts(database):
            stored.execute(f"UPDATE runs SET artifact_uri = {new_place} WHERE run_uuid = :id", names | {"id": run_id})
        models = stored.execute(
            f"SELECT model_id FROM logged_models WHERE {ours} AND artifact_location != {models_place}", names
        )
        for (model_id,) in models.fetchall():
            if (artifacts_folder(database) / "models" / model_id).is_dir():
                update = f"UPDATE logged_models SET artifact_location = {models_place} WHERE model_id = :id"
                stored.execute(update, names | {"id": model_id})
        if stored.execute(f"SELECT 1 FROM experiments WHERE {moved_experiments}", names).fetchall():
            stored.execute(f"UPDATE experiments SET artifact_location = :here WHERE {moved_experiments}", names)


def _tables(stored: sqlite3.Connection) -> set[str]:
    return {name for (name,) in stored.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
