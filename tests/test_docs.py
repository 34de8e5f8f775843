"""The examples in the docs run."""

import sys
from types import ModuleType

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
    ahead = hindcast(examples.enso(ocean), Lags(2), Net("examples.LatestMonth", epochs=5), Holdout(1982))
    assert 0.5 < ahead.predictions.scores()["cor"] < 0.9
    halves = hindcast(wpshrl(ocean), examples.Hemispheres(), Stepwise(), Holdout(1992))
    assert halves.forecasters[0].names == ["north", "south"]


def test_the_api_for_own_data_works():
    scope = {}
    exec(blocks("own-data.md", "python")[0], scope)
    assert scope["result"].predictions.scores()["rpss"] > 0.1
    assert scope["by_lead"][0].predictions.msss() > scope["by_lead"][1].predictions.msss() > 0
