"""Serving the MLflow UI on sstcast's store."""

import os
import socket
import sys

from sstcast.errors import InputError
from sstcast.runs.store import Store


def serve(experiment: str, port: int) -> None:
    """Becomes the MLflow server, on loopback; or, if the store is a server already, prints its address."""
    store = Store()
    remote = store.uri.startswith(("http://", "https://"))
    address = store.uri.rstrip("/") if remote else f"http://127.0.0.1:{port}"
    if not remote:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except (OSError, OverflowError) as error:
            raise InputError(f"port {port} is taken or not allowed; choose another with --port") from error
    print(
        f"Open {address}/#/experiments/{store.experiment_id(experiment)}/runs?workflowType=machine_learning", flush=True
    )
    if not remote:
        os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")  # saves 2 GB of memory
        options = [
            "--backend-store-uri",
            store.uri,
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--workers",
            "1",
        ]
        os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])
