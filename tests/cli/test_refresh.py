import json
from pathlib import Path

import numpy as np
import pytest

from sstcast.data.observed import download
from sstcast.data.observed.catalog import CATALOG
from sstcast.data.simulated import MONTHS, SimulatedOcean
from sstcast.workflows import building
from tests.data.test_download import server, whole  # noqa: F401


@pytest.mark.usefixtures("ready_store", "undrawn")
def test_a_run_is_explained_from_the_files_that_a_refresh_has_replaced(server, train, sstcast, stored_runs):  # noqa: F811
    sst = SimulatedOcean().sst(MONTHS[-480:])[:, ::2, ::2].rename("sst")
    pdo = SimulatedOcean().index("pdo").to_numpy()[-480:].reshape(-1, 12)

    def refresh(scale):
        np.savetxt("table", np.column_stack([np.arange(1985, 2025), scale * pdo]), "%.6g")
        bodies = {"pdo": Path("table").read_bytes(), "sst": bytes((scale * sst).to_netcdf(engine="scipy"))}
        for name, body in bodies.items():
            server.replies = [whole(body)]
            assert download.fetch(CATALOG[name], refresh=True).read_bytes() == body
        building._shared_task.cache_clear()  # as a new process would start

    refresh(1)
    # The target is one of our downloads, named by its path; the field is ERSST, from the catalog.
    data = ["data=seasonal", "data.target.path=data/ersst.v5.pdo.dat", "data.target.season=JJA"]
    train(*data, "extractor=nino34", "model=ridge", "split=holdout", "shap=false", "hydra.run.dir=trained")
    assert set(json.loads(Path("trained/run.json").read_text())["inputs"]) == {"ersst_v5.nc", "ersst.v5.pdo.dat"}
    refresh(1.1)
    sstcast("explain")  # which refuses other files, and forecasts that differ from the run's
    assert "explained" in stored_runs()[1][0].data.tags
