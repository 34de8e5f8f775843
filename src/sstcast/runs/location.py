"""Where the store is, and following it when it has been moved."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow.entities import Experiment

_SQLITE = "sqlite:///"
BESIDE = "artifacts_beside_the_database"  # tags the experiments whose artifacts move with it


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{Path('mlruns/mlflow.db').absolute().as_posix()}"


def database_file() -> Path | None:
    """None for a server."""
    uri = tracking_uri()
    return Path(uri.removeprefix(_SQLITE)).absolute() if uri.startswith(_SQLITE) else None


def local_folder() -> Path:
    """For what is kept on this machine wherever the runs go."""
    return database.parent if (database := database_file()) else Path("mlruns").absolute()


def follow_move(database: Path, experiments: list[Experiment]) -> None:
    """MLflow stores absolute paths to artifacts, and has no call to change them."""
    here = database.parent / "artifacts"
    for experiment in experiments:
        old, new = experiment.artifact_location, here.as_uri()
        if BESIDE in experiment.tags and old != new and here.is_dir():
            names = {"old": old, "new": new, "id": experiment.experiment_id}
            with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
                for table, column in (("runs", "artifact_uri"), ("experiments", "artifact_location")):
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE experiment_id = :id AND substr({column}, 1, length(:old)) = :old",
                        names,
                    )
