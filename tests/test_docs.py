"""The examples in the docs run."""

import inspect
import sys
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

import nbformat
import pytest
from nbclient import NotebookClient

from docs import build_api
from sstcast.data.datasets import wpshrl
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcast
from sstcast.models import Stepwise
from sstcast.models.nets import Net
from tests.files import blocks


def test_the_architecture_pages_examples_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "examples", examples := ModuleType("examples"))
    for code in blocks("architecture.md", "python"):
        exec(code, vars(examples))
    assert examples.result.predictions.scores()["msss"] > 0.1

    ocean = SimulatedOcean()
    ahead = hindcast(examples.nino_ahead(ocean), Lags(2), Net("examples.LatestMonth", epochs=5), Holdout(1982))
    assert 0.5 < ahead.predictions.scores()["cor"] < 0.9
    halves = hindcast(wpshrl(ocean), examples.Hemispheres(), Stepwise(), Holdout(1992))
    assert halves.forecasters[0].names == ["north", "south"]


@pytest.mark.usefixtures("ready_store", "undrawn")
@pytest.mark.slow
def test_the_python_page_works():
    scope = {}
    for code in blocks("python.md", "python"):
        exec(code, scope)
    assert scope["run"].scores.msss > 0.3
    assert scope["outlook"].predictions.time.dt.year == 2024
    assert scope["job"].scores.msss.sel(season="OND", lead=1) > scope["job"].scores.msss.sel(season="OND", lead=3)
    assert scope["again"].metrics["msss"] == pytest.approx(scope["repeated"].metrics["msss"])
    assert scope["result"].predictions.scores()["rpss"] > 0.1
    assert scope["by_lead"][0].predictions.msss() > scope["by_lead"][1].predictions.msss() > 0


@pytest.mark.slow
def test_the_notebook_runs_shows_its_figures_and_writes_nothing(monkeypatch, tmp_path_factory):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("jupyter")))
    notebook = NotebookClient(nbformat.read(build_api.PAGE.with_name("tour.ipynb"), 4)).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert sum("image/png" in output for output in shown) == 3
    assert "does better than chance: p = 0.025" in "".join(output.get("text/html", "") for output in shown)
    assert list(Path().iterdir()) == []


def test_the_reference_is_that_of_the_docstrings():
    assert build_api.PAGE.read_text(encoding="utf-8") == build_api.page(), "run `make docs`"


def test_all_that_the_reference_lists_has_an_example():
    for module, names in (pair for modules in build_api.SECTIONS.values() for pair in modules.items()):
        for name in names.split():
            assert ">>>" in inspect.getdoc(resolve_name(f"{module}:{name}")), name
