"""Serving the MLflow UI on sstcast's store."""

import os
import socket
import warnings

from mlflow.entities import Experiment

from sstcast.errors import InputError
from sstcast.runs.database import artifacts_folder
from sstcast.runs.location import DEFAULT_DATABASE, database_file
from sstcast.runs.store import Store
from sstcast.runs.views import ranked_link

_HINT = 'Press "Override saved view" there, or the browser forgets the columns when you leave the list.'
_SECONDS_TO_STOP = 3  # for the requests that are still open


def serve(experiment: str | None, port: int) -> None:
    """On loopback, until it is stopped. If the store is a server already, only prints the link."""
    store = Store(create=False)
    link = ranked_link(store, _experiment_with_runs(store, experiment))
    if store.uri.startswith(("http://", "https://")):
        print(f"Open {store.uri.rstrip('/')}{link}\n{_HINT}")
        return
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"port {port} is taken or not allowed; choose another with --port") from error
    with listener:
        print(f"Open http://127.0.0.1:{listener.getsockname()[1]}{link}\n{_HINT} Ctrl-C stops the server.", flush=True)
        _run_server(store, listener)


def _experiment_with_runs(store: Store, name: str | None) -> Experiment:
    """Without a name, that of the newest run."""
    if newest := store.tagged_runs(name, limit=1):
        return store.client.get_experiment(newest[0].info.experiment_id)
    place = database_file() or store.uri
    others = [found.name for found in store.experiments() if store.tagged_runs(found.name, limit=1)]
    if others:
        raise InputError(f"there are no runs in the experiment {name!r} of {place}; choose from {', '.join(others)}")
    raise InputError(f"there are no runs in {place}; train one first, or change to the folder where you did")


def _run_server(store: Store, listener: socket.socket) -> None:
    """In this very process. `mlflow server` starts another, which would outlive a command that is killed."""
    import uvicorn
    from mlflow.environment_variables import _MLFLOW_SERVER_FILE_STORE

    os.environ[_MLFLOW_SERVER_FILE_STORE.name] = store.uri  # MLflow's server reads these as it is imported
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    with warnings.catch_warnings(action="ignore"):  # of MLflow's own use of its libraries
        from mlflow.server.fastapi_app import app
        from mlflow.server.handlers import initialize_backend_stores

    artifacts = artifacts_folder(database_file() or DEFAULT_DATABASE.absolute())
    initialize_backend_stores(store.uri, store.uri, artifacts.as_uri())
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_SECONDS_TO_STOP)
    uvicorn.Server(config).run([listener])
