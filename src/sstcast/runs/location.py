"""Where the store is: its address, and the file that the address names."""

import os
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from sstcast.errors import InputError

SQLITE = "sqlite:///"
DEFAULT_DATABASE = Path("mlruns/mlflow.db")


def given_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def tracking_uri() -> str:
    return given_uri() or uri_of(DEFAULT_DATABASE)


def uri_of(database: Path) -> str:
    """In an address, `%20` is a space and `?` begins the options, so a path has to be quoted."""
    return URL.create("sqlite", database=database.absolute().as_posix()).render_as_string()


def file_of(uri: str) -> Path | None:
    """The file that MLflow opens. None for a server, or a database in memory."""
    if not uri.startswith(("sqlite:", "sqlite+")):
        return None
    try:
        url = make_url(uri)
    except (ArgumentError, ValueError) as error:
        raise InputError(f"{uri} is not the address of a database; write {SQLITE}PATH") from error
    name = url.database
    if name and name.startswith("file:") and "uri" in url.query:  # SQLite's own form of address
        name = url2pathname(urlsplit(name).path)
    if not name or name == ":memory:" or url.query.get("mode") == "memory":
        return None
    return Path(name).absolute()


def database_file() -> Path | None:
    """None for a server."""
    uri = tracking_uri()
    database = file_of(uri)
    pasted = as_a_plain_path(uri)
    if given_uri() and database and pasted and _was_meant(pasted, database):
        raise InputError(
            f"MLFLOW_TRACKING_URI is read as an address, in which {uri} means {database}; "
            f"for {pasted}, write {uri_of(pasted)}"
        )
    return database


def _was_meant(pasted: Path, database: Path) -> bool:
    """As with `sqlite:///$PWD/runs.db`, in a folder that has `%20` or `?` in its name."""
    folders = [folder for folder in pasted.parents if folder not in database.parents and folder.is_dir()]
    if database.is_file():
        return any("?" in folder.name for folder in folders)
    return bool(folders)


def as_a_plain_path(uri: str) -> Path | None:
    """What the address names if `%` and `?` are mere letters, where that lies in another folder."""
    database = file_of(uri)
    plain = Path(uri.removeprefix(SQLITE)).absolute()
    if database and uri.startswith(SQLITE) and plain.parent != database.parent:
        return plain
    return None


def local_folder() -> Path:
    """For what is kept on this machine wherever the runs go."""
    return (database_file() or DEFAULT_DATABASE.absolute()).parent
