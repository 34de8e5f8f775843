import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import requests

from sstcast.runs.shown import description
from sstcast.runs.store import Store
from sstcast.runs.views import ranked_link
from tests.browser import DESKTOP, browser  # noqa: F401

MARKUP = "1. *a* _b_ `c` ~~d~~ <img src=x> [e](f) \\ :smile: @g www.h.org http://i.org &amp; 雨_1 p < 0.01"


@contextmanager
def served():
    """Yields the process, its address and the printed link."""
    command = [Path(sys.executable).with_name("sstcast"), "ui", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link, address = re.match(r"Open ((.*)/#/experiments/\d+/runs\S+)", server.stdout.readline()).groups()
            yield server, address, link
        finally:
            server.kill()


def test_a_folder_without_runs_says_so_and_is_left_empty(sstcast, tmp_path):
    with pytest.raises(SystemExit, match=r"^error: there are no runs in .*mlflow.db; train one first"):
        sstcast("ui")
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("ready_store")
def test_a_store_or_an_experiment_without_runs_says_so(sstcast):
    with pytest.raises(SystemExit, match=r"there are no runs in .*; train one first"):
        sstcast("ui")
    store = Store()
    with store.run(store.experiment_id("study_a"), "wpshrl-lr", {}, {}):
        pass
    with pytest.raises(SystemExit, match=r"no runs in the experiment 'study' .*; choose from study_a$"):
        sstcast("ui", "--experiment", "study")
    assert store.client.get_experiment_by_name("study") is None


@pytest.mark.usefixtures("ready_store")
def test_a_read_only_store_still_gets_a_ranked_link(monkeypatch):
    database = Store().database
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///file:{database}?mode=ro&uri=true")
    store = Store()
    assert "orderByKey=metrics.%60msss%60&orderByAsc=false" in ranked_link(store, store.client.get_experiment("0"))


def test_a_description_without_markup_is_stored_as_it_reads():
    text = "pdo_forecast-lr has skill (348 samples): msss -0.10, p < 0.01 & 80% held."
    assert list(description(text, "Two\nlines.").values()) == [f"{text}\n\nTwo lines."]


@pytest.mark.slow
def test_the_ui_serves_the_store_until_ctrl_c(tmp_path, monkeypatch):
    (folder := tmp_path / "El%20Niño? #1").mkdir()
    monkeypatch.chdir(folder)
    store = Store()
    with store.run(store.experiment_id("study_a"), "pdo-gru", {}, {}) as run_id:
        store.client.log_text(run_id, "warm", "note.txt")
    with served() as (server, address, link):
        assert f"/experiments/{store.experiment_id('study_a')}/" in link
        assert requests.get(f"{address}/get-artifact", {"run_uuid": run_id, "path": "note.txt"}).text == "warm"
        assert requests.get(address, headers={"Host": "elsewhere.example"}).status_code == 403
        assert not psutil.Process(server.pid).children()  # so that none is left, however it is stopped
        server.send_signal(signal.SIGINT)
        server.wait(20)
    socket.create_server(("127.0.0.1", int(address.rpartition(":")[2]))).close()
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.slow
@pytest.mark.usefixtures("ready_store", "undrawn")
def test_the_printed_link_opens_on_ranked_runs_with_their_scores(browser, train):  # noqa: F811
    quick = ("source=simulated", "data=wpshrl", "split=blocked", "shap=false")
    train("-m", *quick, "extractor=nino34,eofp", "model=lr")
    train(*quick, "model=ridge", "tune=bayes", "tune.trials=2")
    store = Store()
    ranked = sorted(store.training_runs(), key=lambda run: -run.data.metrics["msss"])
    with pytest.raises(ValueError, match="img"), store.run(store.experiment_id("sstcast"), "x", {}, {"job": "train"}):
        raise ValueError(MARKUP)

    with served() as (server, address, link):
        page = browser.new_page(viewport={"width": DESKTOP, "height": 900})
        page.route(lambda url: not url.startswith(f"{address}/"), lambda route: route.abort())
        page.set_default_timeout(90_000)
        page.goto(link)

        def column(name):
            cells = page.locator(f'.ag-cell[col-id="{name}"]')
            cells.first.wait_for()
            return [cell.inner_text() for cell in sorted(cells.all(), key=lambda cell: cell.bounding_box()["y"])]

        *scores, of_the_failed = column("metrics.`msss`")
        assert list(map(float, scores)) == [run.data.metrics["msss"] for run in ranked]
        assert of_the_failed == "-"
        edge = page.locator(".ag-root").bounding_box()
        for name in ("msss", "cor", "rpss"):
            header = page.locator(f'.ag-header-cell[col-id="metrics.`{name}`"]').bounding_box()
            assert header["x"] + header["width"] / 2 < edge["x"] + edge["width"]

        page.set_viewport_size({"width": 2 * DESKTOP, "height": 900})
        page.get_by_role("link", name="ridge", exact=True).wait_for()
        assert column("attributes.`Models`")[:-1] == [run.data.params["model"] for run in ranked]
        assert all(name.startswith("Simulated June ridge line") for name in column("attributes.`Dataset`")[:-1])
        for text, run in zip(column("attributes.`Description`"), ranked, strict=False):
            assert "skill" in text
            assert run.data.tags["mlflow.note.content"].replace("\n\n", " ").startswith(text.removesuffix("..."))

        page.get_by_role("link", name="x", exact=True).click()
        note = page.locator("p", has_text="This run failed")
        assert note.inner_text() == f"This run failed. ValueError: {MARKUP}"
        assert not note.locator("*").count()
        server.terminate()  # while the page is open
        server.wait(20)
        page.close()
