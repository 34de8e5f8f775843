"""Everything that is fitted before the model: anomalies, the extractor and the scaling."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sstcast.climate.anomalies import Baseline
from sstcast.climate.baselines import BaselineName, Baselines
from sstcast.climate.bounds import Bounds
from sstcast.data.record import take_rows
from sstcast.data.task import Role, Samples, Task
from sstcast.extractors.base import Extractor
from sstcast.hindcast.extraction import Extraction, Sight, extract, extractor_for
from sstcast.hindcast.protocols import STEPS, Protocol
from sstcast.models.scaling import Scaling


@dataclass(frozen=True)
class Windows:
    """Each sample's predictors, gathered when they are asked for."""

    extractions: list[Extraction]  # one for each driver
    inputs: list[np.ndarray]
    averaged: bool

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        """[sample, step, predictor]. A shorter season is lengthened with its own mean."""
        parts = [own.series[inputs[rows]] for own, inputs in zip(self.extractions, self.inputs, strict=True)]
        if self.averaged:
            parts = [part.mean(axis=1, keepdims=True) for part in parts]
        steps = max(part.shape[1] for part in parts)
        for number, part in enumerate(parts):
            if lacking := steps - part.shape[1]:
                parts[number] = np.hstack([part.mean(axis=1, keepdims=True).repeat(lacking, axis=1), part])
        return np.concatenate(parts, axis=2)


@dataclass(frozen=True)
class Preparation:
    """Fitted on some rows, applied to all."""

    task: Task  # as this fold sees it
    samples: Samples
    windows: Windows
    predictor_scaling: Scaling
    baseline: Baseline  # of the target
    target_scaling: Scaling
    bounds: Bounds
    climatologies: Baselines  # of the training rows, whatever the protocol
    season_scaling: Scaling | None  # where a season's months are kept apart: as its mean would have been scaled

    @classmethod
    def fit(
        cls,
        task: Task,
        samples: Samples,
        train: np.ndarray,
        extractor: Extractor,
        protocol: Protocol,
        baseline_name: BaselineName,
        by_month: bool,
    ) -> tuple[Self, np.ndarray, np.ndarray]:
        """With the training rows' inputs and targets. `by_month` keeps a season's months apart."""
        timing = samples.timing
        rows = {step: np.arange(len(timing.time)) if step in protocol.leaks else train for step in STEPS}
        if task.refit:
            predictors, target = task.refit(timing.take(rows["patterns"]).months())
            task = replace(task, predictors=predictors, target=target)
            samples = replace(samples, observed=target.values[samples.rows])
        bounds = Bounds.of(take_rows(samples.observed, rows["anomalies"]), task.bounds, task.units)
        samples = replace(samples, observed=bounds.without_rounding(samples.observed))
        climatologies = _climatologies(task, samples, train)
        baseline: Baseline
        if protocol.earns_trend:
            baseline = climatologies.named(baseline_name)
        else:
            baseline = protocol.baseline(task, timing.time[rows["anomalies"]], samples.observed[rows["anomalies"]])

        earned_trend = protocol.earns_trend and baseline_name != "trend"
        inputs = [
            own[:, -(driver.season or extractor.steps(task)) :]
            for driver, own in zip(task.drivers, samples.inputs, strict=True)
        ]
        extractions = []
        for driver, read in zip(task.drivers, inputs, strict=True):
            sight = Sight(task, protocol, driver.months, read[rows["anomalies"]], read[rows["patterns"]], earned_trend)
            extraction = extract(driver, extractor_for(driver, extractor), sight)
            if driver.role == "own past" and earned_trend:  # from another curve, its anomaly would not persist
                extraction = replace(extraction, series=np.nan_to_num(driver.values - baseline.at(driver.months)))
            extractions.append(extraction)
        windows = Windows(extractions, inputs, averaged=bool(task.season) and not by_month)

        x, y = windows[rows["scaling"]], _anomalies(samples, baseline, rows["scaling"])
        scaling, season_scaling = protocol.scaling(x), None
        if task.season and by_month:
            season_scaling = protocol.scaling(scaling.apply(x).mean(axis=1))
        fitted = cls(
            task, samples, windows, scaling, baseline, protocol.scaling(y), bounds, climatologies, season_scaling
        )
        if rows["scaling"] is not train:
            return fitted, *fitted.scaled(train)
        return fitted, fitted.predictor_scaling.apply(x), fitted.target_scaling.apply(y, in_place=True)

    @property
    def names(self) -> list[str]:
        """Those of a field after the first begin with the field's own."""
        return [
            f"{driver.name}_{name}" if number and driver.is_field else name
            for number, (driver, own) in enumerate(zip(self.task.drivers, self.windows.extractions, strict=True))
            for name in own.names
        ]

    @property
    def roles(self) -> tuple[Role, ...]:
        pairs = zip(self.task.drivers, self.windows.extractions, strict=True)
        return tuple(
            "later mode" if number and own.signs is not None else driver.role
            for driver, own in pairs
            for number in range(len(own.names))
        )

    @property
    def predictors(self) -> np.ndarray:
        """[sample, step, predictor]: anomalies in their own units."""
        return self.windows[:]

    @property
    def extractor(self) -> Extractor:
        """Of the first driver."""
        return self.windows.extractions[0].extractor()

    def scaled(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and targets of some rows, as a model sees them."""
        anomalies = _anomalies(self.samples, self.baseline, rows)
        return self.predictor_scaling.apply(self.windows[rows]), self.target_scaling.apply(anomalies)

    def signed_like(self, other: "Preparation") -> Self:
        """With each EOF signed as in another fold. The scaling turns it back, so that no forecast can change."""
        pairs = zip(self.windows.extractions, other.windows.extractions, strict=True)
        extractions = [own.signed_like(theirs) for own, theirs in pairs]
        signs = np.concatenate([np.ones(len(own.names)) if own.signs is None else own.signs for own in extractions])
        scaling = Scaling(self.predictor_scaling.centre * signs, self.predictor_scaling.scale * signs)
        return replace(self, windows=replace(self.windows, extractions=extractions), predictor_scaling=scaling)


def _climatologies(task: Task, samples: Samples, train: np.ndarray) -> Baselines:
    time, observed = samples.timing.time[train], take_rows(samples.observed, train)
    if task.neighbours is None:
        return Baselines.fit(time, observed, task.networks)
    place = task.neighbours.place
    return Baselines.fit(time, task.neighbours.values[samples.rows[train]]).of_column(place)


def _anomalies(samples: Samples, baseline: Baseline, rows: np.ndarray) -> np.ndarray:
    """A gap counts as no anomaly, and its column's other values for more, so that a regression is not weakened."""
    anomalies = baseline.at(samples.timing.time[rows])
    np.subtract(take_rows(samples.observed, rows), anomalies, out=anomalies)
    if np.ndim(scale := baseline.scale_at(samples.timing.time[rows])):
        anomalies /= scale
    if np.isfinite(anomalies.sum()):
        return anomalies
    known = np.isfinite(anomalies)
    return np.where(known, anomalies, 0) * len(rows) / known.sum(axis=0).clip(min=1)
