import json
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pooch
import pytest

from sstcast.data import download
from sstcast.data.catalog import CATALOG
from sstcast.data.simulated import MONTHS, SimulatedOcean
from sstcast.errors import UnavailableError

AO = CATALOG["ao"]


def table(value):
    return "".join(f"{year}{f' {value}' * 12}\n" for year in range(2000, 2013)).encode()


class Provider(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and then the last for ever. Each is (status, stated length, body)."""

    def do_GET(self):
        replies = self.server.replies
        status, length, body = replies[min(len(self.server.asked), len(replies) - 1)]
        self.server.asked.append(self.path)
        time.sleep(self.server.delay)
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def whole(body):
    return 200, len(body), body


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.replies, server.asked, server.delay = [whole(table(1))], [], 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SSTCAST_MIRROR", f"http://127.0.0.1:{server.server_port}/files/")
        monkeypatch.delenv("SSTCAST_OFFLINE")
        monkeypatch.setattr(pooch.core, "time", type("NoWaiting", (), {"sleep": staticmethod(lambda _: None)}))
        yield server
        server.shutdown()


def visible_files(folder):
    return sorted(path.name for path in folder.rglob("*") if path.suffix != ".lock")


def test_a_file_is_fetched_once_with_its_size_said_and_its_hash_recorded(server, tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        path = download.fetch(AO)
    assert download.fetch(AO) == path == tmp_path / "data" / AO.file
    assert (path.read_bytes(), server.asked) == (table(1), [f"/files/{AO.file}"])
    assert f"({len(table(1))}B)" in caplog.text
    assert json.loads(path.with_name(f"{AO.file}.download.json").read_text())["sha256"] == pooch.file_hash(path)


BAD_REPLIES = {
    "cut off": ((200, 9999, table(1)), "cut off"),
    "cut between rows, with no stated length": ((200, None, table(1)[: 29 * 5]), "cut off"),
    "error page": (whole(b"<!DOCTYPE html><p>Down for maintenance until\n2027 01 05\n</p>"), "error page"),
    "empty": (whole(b""), "error page"),
    "not found": ((404, 0, b""), "404"),
}


@pytest.mark.parametrize("case", BAD_REPLIES)
def test_a_bad_reply_is_tried_again_and_never_kept(server, tmp_path, case):
    reply, cause = BAD_REPLIES[case]
    server.replies = [reply] * 4 + [whole(table(1))]
    with pytest.raises(UnavailableError, match=cause):
        download.fetch(AO)
    assert (len(server.asked), visible_files(tmp_path / "data")) == (3, [])
    assert download.fetch(AO).read_bytes() == table(1)


def test_a_cut_netcdf_file_is_not_kept(server, tmp_path):
    SimulatedOcean().sst(MONTHS[-3:]).astype(np.float32).rename("sst").to_netcdf("sst.nc")
    body = (tmp_path / "sst.nc").read_bytes()
    server.replies = [(200, None, body[:-5000]), (200, None, body)]
    assert download.fetch(CATALOG["sst"]).read_bytes() == body
    assert len(server.asked) == 2


def test_two_processes_share_one_download(server):
    server.delay = 1.5
    code = "from sstcast.data import catalog, download as d; print(d.fetch(catalog.CATALOG['ao']).read_text(), end='')"
    processes = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0] for process in processes] == [table(1)] * 2
    assert len(server.asked) == 1


def test_refresh_replaces_our_download_but_keeps_it_if_that_fails(server):
    server.replies = [whole(table(1)), whole(table(2)), (503, 0, b"")]
    download.fetch(AO)
    assert download.fetch(AO, refresh=True).read_bytes() == table(2)
    with pytest.raises(UnavailableError, match="cannot refresh"):
        download.fetch(AO, refresh=True)
    assert download.fetch(AO).read_bytes() == table(2)


def test_refresh_never_overwrites_a_file_that_the_user_put_there_or_edited(server):
    download.fetch(AO).write_bytes(table(7))
    assert download.fetch(AO, refresh=True).read_bytes() == table(7)
    assert len(server.asked) == 1


def test_a_read_only_folder_sends_downloads_to_the_cache(server, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path / "data")  # chmod does not bind root
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache" / name)
    assert download.fetch(AO) == tmp_path / "cache" / "sstcast" / AO.file
    assert visible_files(tmp_path / "data") == []


def test_offline_opens_no_connection(server, monkeypatch):
    monkeypatch.setenv("SSTCAST_OFFLINE", "1")
    with pytest.raises(UnavailableError, match="SSTCAST_OFFLINE"):
        download.fetch(AO)
    assert server.asked == []


def test_no_server_names_the_file_its_address_and_its_place(server, monkeypatch, tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound and not listening, so it refuses
        mirror = f"http://127.0.0.1:{ours.getsockname()[1]}"
        monkeypatch.setenv("SSTCAST_MIRROR", mirror)
        with pytest.raises(UnavailableError, match="cannot be reached") as raised:
            download.fetch(AO)
    assert f"{mirror}/{AO.file} and save it as {tmp_path / 'data' / AO.file}" in str(raised.value)
