"""The forecasts that need no model, from a fold's training rows."""

import numpy as np

from sstcast.climate.anomalies import Climatology
from sstcast.data.task import Fold
from sstcast.hindcast.preparation import Preparation


def climatologies(prepared: Preparation, fold: Fold) -> dict[str, np.ndarray]:
    time, observed = prepared.samples.timing.time, prepared.samples.observed[fold.train]
    return {
        name: Climatology.fit(time[fold.train], observed, trend=trend).at(time[fold.test])
        for name, trend in (("climatology", False), ("trend", True))
    }


def persistences(prepared: Preparation, fold: Fold) -> dict[str, np.ndarray]:
    """The latest known anomaly as it is, and times its regression slope. One that is missing counts as none."""
    task, samples = prepared.task, prepared.samples
    # The last row is for the samples that have none before them.
    anomalies = np.zeros((len(task.time) + 1, task.target.values.shape[1]))
    np.subtract(task.target.values, prepared.baseline.at(task.time), out=anomalies[:-1])
    if not np.isfinite(anomalies.sum()):
        np.nan_to_num(anomalies, copy=False)
    pairs = fold.train[np.isin(samples.previous[fold.train], samples.rows[fold.train])]
    before, after = anomalies[samples.previous[pairs]], anomalies[samples.rows[pairs]]
    damping = np.einsum("ij,ij->j", before, after) / np.einsum("ij,ij->j", before, before).clip(min=1e-20)
    baseline, latest = prepared.baseline.at(samples.timing.time[fold.test]), anomalies[samples.previous[fold.test]]
    return {
        name: np.maximum(baseline + share * latest, prepared.floor)
        for name, share in (("persistence", 1), ("damped_persistence", damping))
    }
