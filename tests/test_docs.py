"""The examples in the docs run."""

import re
import sys
from pathlib import Path
from types import ModuleType

from sstcast.data.datasets import wpshrl
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcast
from sstcast.models import Stepwise
from sstcast.models.nets import Net

DOCS = Path(__file__).parents[1] / "docs"


def test_the_architecture_pages_examples_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "examples", examples := ModuleType("examples"))
    for code in re.findall(r"```python\n(.*?)```", (DOCS / "architecture.md").read_text(encoding="utf-8"), re.DOTALL):
        exec(code, vars(examples))
    assert examples.result.predictions.scores()["msss"] > 0.1

    ocean = SimulatedOcean()
    ahead = hindcast(examples.enso(ocean), Lags(2), Net("examples.LatestMonth", epochs=5), Holdout(1982))
    assert 0.5 < ahead.predictions.scores()["cor"] < 0.9
    halves = hindcast(wpshrl(ocean), examples.Hemispheres(), Stepwise(), Holdout(1992))
    assert halves.forecasters[0].names == ["north", "south"]
