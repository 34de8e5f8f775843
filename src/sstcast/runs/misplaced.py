"""Bringing together a store that release 0.2.0 split in two.

It took `%20` and `?` in a path for mere letters, while MLflow read them as parts of an address.
"""

import logging
import shutil
import sqlite3
from pathlib import Path

from sstcast.runs.database import connect, holds_anything, run_ids, runs_with_artifacts
from sstcast.runs.location import SQLITE, as_a_plain_path, file_of, given_uri, uri_of

log = logging.getLogger(__name__)


def misplaced_database(database: Path) -> Path | None:
    """Another database, with runs that this one lacks though their files lie beside it."""
    other = file_of(f"{SQLITE}{database.as_posix()}")
    if other is None or other == database:
        return None
    try:
        belonging_here = run_ids(other) & runs_with_artifacts(database)
    except sqlite3.Error:  # any file may happen to have that name
        return None
    return other if belonging_here - run_ids(database) else None


def gather(database: Path) -> None:
    _gather_runs(database)
    _gather_studies(database)


def _gather_runs(database: Path) -> None:
    other = misplaced_database(database)
    if other is None:
        return
    if holds_anything(database):
        log.warning("More runs of this folder are in %s; to use them, set MLFLOW_TRACKING_URI=%s", other, uri_of(other))
        return
    with connect(other) as source, connect(database) as target:
        source.backup(target)  # a copy, since another folder may share it
    log.warning("Copied this folder's runs from %s to %s", other, database)


def _gather_studies(database: Path) -> None:
    """With a quoted MLFLOW_TRACKING_URI, it was the database that was in the right place."""
    uri = given_uri()
    plain = as_a_plain_path(uri) if uri else None
    if plain is None or plain.exists():  # then that folder is a store in its own right
        return
    for study in plain.parent.glob("studies/*"):
        new_place = database.parent / "studies" / study.name
        if not new_place.exists():
            new_place.parent.mkdir(exist_ok=True)
            shutil.move(study, new_place)
            log.warning("Moved the study %s to %s", study, new_place)
