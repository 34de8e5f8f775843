import json
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pooch
import pytest

from sstcast.data.observed import Observed, download
from sstcast.data.observed.catalog import CATALOG
from sstcast.data.simulated import MONTHS, SimulatedOcean
from sstcast.errors import InputError, UnavailableError
from tests.disks import files_limited_to

AO = CATALOG["ao"]


def table(value, years=range(2000, 2013)):
    return "".join(f"{year}{f' {value}' * 12}\n" for year in years).encode()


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
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def whole(body):
    return 200, len(body), body


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.replies, server.asked, server.delay, server.headers = [whole(table(1))], [], 0, {}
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


@pytest.mark.slow
def test_two_processes_share_one_download(server):
    server.delay = 1.5
    code = (
        "from sstcast.data.observed import catalog, download as d; "
        "print(d.fetch(catalog.CATALOG['ao']).read_text(), end='')"
    )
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


def test_a_refresh_keeps_each_file_that_it_replaces_for_the_runs_that_read_it(server, tmp_path):
    server.replies = [whole(table(value)) for value in (1, 1, 2, 3)]
    first = pooch.file_hash(download.fetch(AO))
    download.fetch(AO, refresh=True)
    assert visible_files(tmp_path / "data") == [AO.file, f"{AO.file}.download.json"]  # unchanged, so nothing is kept
    hashes = [first, *(pooch.file_hash(download.fetch(AO, refresh=True)) for _ in range(2))]
    assert [float(Observed(recorded={AO.file: each}).index("ao").mean()) for each in hashes] == [1, 2, 3]
    assert len(list(tmp_path.glob("data/earlier/*/*"))) == 2


SHORTER = {
    "starts in 2001-01, and this one in 2000-01": table(2, range(2001, 2020)),
    "ends in 2011-12, and this one in 2012-12": table(2, range(1990, 2012)),
    "lacks 8% of this one's values": table(2, range(2000, 2005)) + table(-999, [2005]) + table(2, range(2006, 2020)),
    "ends in 2010-12": table(2, range(2000, 2011)) + table(-999, range(2011, 2014)),
}


@pytest.mark.parametrize("loss", SHORTER)
def test_a_shorter_record_does_not_replace_a_longer(server, tmp_path, caplog, loss):
    server.replies = [whole(table(1)), whole(SHORTER[loss]), whole(table(3))]
    download.fetch(AO)
    assert download.fetch(AO, refresh=True).read_bytes() == table(1)
    assert loss in caplog.messages[-1]
    assert visible_files(tmp_path / "data") == [AO.file, f"{AO.file}.download.json"]
    assert download.fetch(AO, refresh=True).read_bytes() == table(3)


def test_a_grid_that_has_lost_cells_does_not_replace_a_whole_one(server, caplog):
    sst = SimulatedOcean().sst(MONTHS[-131:]).astype(np.float32).rename("sst")[:, ::4, ::4]
    old = sst[:-1]
    grids = [old, sst.where(sst.lat > -40), old.where((old.time < old.time[-1]) | (old.lat > 40)), sst + 0.01]
    bodies = [bytes(grid.to_netcdf(engine="scipy")) for grid in grids]
    server.replies = [whole(body) for body in bodies]
    kept = [bodies.index(download.fetch(CATALOG["sst"], refresh=True).read_bytes()) for _ in bodies]
    assert kept == [0, 0, 0, 3]
    assert "lacks most of this one's values in 2024-11" in caplog.text


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize("renames", range(3))
def test_a_download_that_is_cut_off_between_two_steps_can_still_be_refreshed(server, monkeypatch, renames, refresh):
    server.replies = [whole(table(value)) for value in (1, 2, 3)]
    recorded = {AO.file: pooch.file_hash(download.fetch(AO))} if refresh else None
    allowed, replace = [None] * renames, Path.replace

    def replace_or_stop(*paths):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()
        return replace(*paths)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_or_stop)
        patch.setattr(download.shutil, "rmtree", lambda *_, **__: None)  # as after kill -9
        download.fetch(AO, refresh=refresh)
    path = download.fetch(AO, refresh=True)
    assert path.read_bytes() == table(len(server.asked))
    assert not list(path.parent.glob(".*.part"))
    if refresh:
        assert Observed(recorded=recorded).index("ao").mean() == 1


def test_a_full_disk_is_named_at_once_and_costs_no_file(server):
    server.replies = [whole(table(1)), whole(table(2, range(1800, 2013)))]
    path = download.fetch(AO)
    with pytest.raises(InputError, match=f"^cannot write to {path} .*make room"), files_limited_to(1000):
        download.fetch(AO, refresh=True)
    assert (path.read_bytes(), len(server.asked)) == (table(1), 2)
    assert download.fetch(AO, refresh=True).read_bytes() == table(2, range(1800, 2013))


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
