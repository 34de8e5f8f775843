"""Twenty EOFs refitted in each of Study A's 62 folds, on an ocean of about 7,000 cells, on one core.

Each side removes the fold's own trend, finds the modes of its training years, and projects every year on them.
sstcast does that in its fold loop, which also prepares the target. The peers use their default solvers, which are
approximate; the skill is the share of the variance in twenty modes.
"""

from dataclasses import replace

import numpy as np
import xarray as xr
import xeofs
from harness import Side, compare, one_core, timed
from sklearn.decomposition import PCA

from sstcast.climate.regions import GLOBAL_OCEAN, cell_areas
from sstcast.data.datasets import wpshrl
from sstcast.data.record import Record
from sstcast.data.simulated import SimulatedOcean
from sstcast.data.task import Driver, Task
from sstcast.extractors import Eofs
from sstcast.hindcast import Plan, Strict, TwoWay, plan

MODES = 20


def winter_means() -> Task:
    task = wpshrl(ocean := SimulatedOcean())
    sst = ocean.sst(task.predictors[0].months).coarsen(time=3, coord_func="max").mean()
    sst = sst.interp(lat=np.arange(-50, 51, 2.0), lon=np.arange(0, 357, 2.0))
    record = Record.of_field(sst + np.random.default_rng(0).normal(0, 0.1, sst.shape), task.last_usable)
    record = record.take_columns(np.flatnonzero(np.isfinite(record.values[0])))
    return replace(task, predictors=Driver.of(replace(record, span=3), season_length=1))


def main() -> None:
    task = winter_means()
    field = task.predictors[0]

    def ours() -> Plan:
        fresh = replace(task, predictors=replace(field))  # with nothing kept from the last repeat
        return plan(
            fresh, Eofs(GLOBAL_OCEAN, MODES), TwoWay(1992), Strict(), by_month=False, baseline="trend", threads=1
        )

    def detrended(train: np.ndarray) -> np.ndarray:
        time = field.months - field.months[train].mean()
        slope = time[train] @ weighted[train] / (time[train] @ time[train])
        return weighted - weighted[train].mean(axis=0) - np.outer(time, slope)

    def with_pca(train: np.ndarray) -> float:
        x = detrended(train)
        model = PCA(MODES, random_state=0).fit(x[train])
        model.transform(x)
        return model.explained_variance_ratio_.sum()

    def with_xeofs(train: np.ndarray) -> float:
        x = xr.DataArray(detrended(train), {"time": field.months, "cell": np.arange(weighted.shape[1])})
        model = xeofs.single.EOF(MODES, random_state=0).fit(x[train], "time")
        model.transform(x)
        return float(model.explained_variance_ratio().sum())

    with one_core():
        seconds, prepared = timed(ours, repeats=5)
        weighted = field.values * np.sqrt(cell_areas(field.columns.lat))
        share = np.mean([each.extractor.explained_variance_ratio_.sum() for each in prepared.preparations])
        peers = []
        for name, peer in (("xeofs", with_xeofs), ("scikit-learn PCA", with_pca)):
            theirs, shares = timed(lambda peer=peer: [peer(fold.train) for fold in prepared.folds], repeats=2)
            peers.append(Side(name, theirs, np.mean(shares)))
    job = f"EOFs of {weighted.shape[1]:,} cells in {len(prepared.folds)} folds"
    compare(job, Side("sstcast", seconds, share), peers, skill="variance", tolerance=1e-9)


if __name__ == "__main__":
    main()
