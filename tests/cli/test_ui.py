import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from sstcast.runs.store import Store


@pytest.mark.slow
def test_the_ui_serves_the_store_that_train_writes(tmp_path, monkeypatch):
    (folder := tmp_path / "El%20Niño? #1").mkdir()
    monkeypatch.chdir(folder)
    store = Store()
    with store.run(store.experiment_id("sstcast"), "pdo-gru", {}, {}) as run_id:
        store.client.log_text(run_id, "warm", "note.txt")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("sstcast"), "ui", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as server:
        try:
            address, experiment = re.match(r"Open (.*)/#/experiments/(\d+)/runs", server.stdout.readline()).groups()
            for _ in range(300):
                with suppress(requests.ConnectionError):
                    found = requests.post(
                        f"{address}/api/2.0/mlflow/runs/search", json={"experiment_ids": [experiment]}
                    )
                    break
                time.sleep(0.2)
            note = requests.get(f"{address}/get-artifact", {"run_uuid": run_id, "path": "note.txt"})
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    assert [run["info"]["run_name"] for run in found.json()["runs"]] == ["pdo-gru"]
    assert note.text == "warm"
    assert list(tmp_path.iterdir()) == [folder]
