"""The forecasts that need no model, from a fold's training rows."""

import numpy as np

from sstcast.climate.anomalies import Climatology
from sstcast.data.record import take_rows
from sstcast.data.task import Fold
from sstcast.hindcast.preparation import Preparation
from sstcast.hindcast.protocols import Protocol, Strict


def climatologies(prepared: Preparation, fold: Fold, protocol: Protocol) -> dict[str, np.ndarray]:
    time, observed = prepared.samples.timing.time, take_rows(prepared.samples.observed, fold.train)
    flat = Climatology.fit(time[fold.train], observed, trend=False)
    trended = prepared.baseline if type(protocol) is Strict else Climatology.fit(time[fold.train], observed)
    return {"climatology": flat.at(time[fold.test]), "trend": trended.at(time[fold.test])}


def persistences(prepared: Preparation, fold: Fold) -> dict[str, np.ndarray]:
    """The latest known anomaly as it is, and times its regression slope. One that is missing counts as none."""
    task, samples = prepared.task, prepared.samples

    def anomalies(rows: np.ndarray) -> np.ndarray:
        values = prepared.baseline.at(task.time[rows])
        np.subtract(take_rows(task.target.values, rows), values, out=values)
        return values if np.isfinite(values.sum()) else np.nan_to_num(values)

    rows, previous = samples.rows[fold.train], samples.previous[fold.train]
    trained, paired = anomalies(rows), np.isin(previous, rows)
    before, after = take_rows(trained, rows.searchsorted(previous[paired])), take_rows(trained, np.flatnonzero(paired))
    damping = np.einsum("ij,ij->j", before, after) / np.einsum("ij,ij->j", before, before).clip(min=1e-20)
    known = samples.previous[fold.test]
    baseline, latest = prepared.baseline.at(samples.timing.time[fold.test]), anomalies(known) * (known >= 0)[:, None]
    return {
        name: np.maximum(baseline + share * latest, prepared.floor)
        for name, share in (("persistence", 1), ("damped_persistence", damping))
    }
