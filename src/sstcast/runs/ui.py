"""Serving the MLflow UI on sstcast's store."""

import os
import socket
import sys

from sstcast.errors import InputError
from sstcast.runs.store import Store


def serve(experiment: str, port: int) -> None:
    """Becomes the MLflow server, on loopback; or, if the store is a server already, prints its address."""
    store = Store()
    if store.uri.startswith(("http://", "https://")):
        _print_link(store.uri.rstrip("/"), store.experiment_id(experiment))
        return
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"port {port} is taken or not allowed; choose another with --port") from error
    _print_link(f"http://127.0.0.1:{port}", store.experiment_id(experiment))
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")  # saves 2 GB of memory
    options = ["--backend-store-uri", store.uri, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])


def _print_link(address: str, experiment_id: str) -> None:
    print(f"Open {address}/#/experiments/{experiment_id}/runs?workflowType=machine_learning", flush=True)
