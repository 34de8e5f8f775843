"""Everything that is fitted before the model: anomalies, the extractor and the scaling."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from sstcast.climate.anomalies import Baseline
from sstcast.climate.baselines import Baselines
from sstcast.climate.bounds import Bounds
from sstcast.data.record import take_rows
from sstcast.data.samples import Samples
from sstcast.data.task import SURROUNDINGS, Driver, Task
from sstcast.extractors.base import Extractor
from sstcast.extractors.view import Detrending, Extraction, TrainingView
from sstcast.hindcast.base_period import with_trained_base
from sstcast.hindcast.extraction import extract, extractor_for
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.standardised import with_trained_spi
from sstcast.hindcast.zone_gaps import with_trained_zones
from sstcast.models.base import Feature
from sstcast.models.forecasts import OF_ANY_PLACE
from sstcast.models.scaling import Scaling
from sstcast.settings.commands import BaselineName


@dataclass(frozen=True)
class Windows:
    """Each sample's predictors, gathered when they are asked for."""

    extractions: list[Extraction]  # one for each driver
    inputs: list[np.ndarray]  # the same: [sample, step] rows of it
    averaged: bool

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        """[sample, step, predictor]. A shorter season is lengthened with its own mean."""
        parts = [found.series[inputs[rows]] for found, inputs in zip(self.extractions, self.inputs, strict=True)]
        if self.averaged:
            parts = [part.mean(axis=1, keepdims=True) for part in parts]
        steps = max(part.shape[1] for part in parts)
        for number, part in enumerate(parts):
            if lacking := steps - part.shape[1]:
                parts[number] = np.hstack([part.mean(axis=1, keepdims=True).repeat(lacking, axis=1), part])
        return np.concatenate(parts, axis=2)

    def nudged(self) -> "Windows":
        """With each value that stands in for a gap one standard error higher."""
        extractions = [
            found if found.doubt is None else replace(found, series=found.series + found.doubt)
            for found in self.extractions
        ]
        return replace(self, extractions=extractions)


@dataclass(frozen=True)
class Preparation:
    """Fitted on some rows, applied to all."""

    task: Task  # as this fold sees it
    samples: Samples
    windows: Windows
    predictor_scaling: Scaling
    baseline: Baseline  # of the target
    reference: Baseline  # what is forecast without any predictor: that or, if it leaves the trend in, the earned one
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
        every_row = np.arange(len(samples.timing.time))
        for_target, for_predictors, for_patterns, for_scaling = (
            every_row if part.from_all_years else train
            for part in (protocol.target, protocol.predictors, protocol.patterns, protocol.scaler)
        )
        if task.refit:
            predictors, target = task.refit(samples.timing.take(for_patterns).months())
            task = replace(task, predictors=predictors, target=target)  # type: ignore[arg-type]
            samples = replace(samples, observed=target.values[samples.rows])
        task, samples = with_trained_zones(task, samples, for_target)
        task, samples = with_trained_base(task, samples, for_target)
        task, samples = with_trained_spi(task, samples, for_target)

        bounds = Bounds.of(take_rows(samples.observed, for_target), task.target.bounds, task.units)
        samples = replace(samples, observed=bounds.without_rounding(samples.observed))
        climatologies = _climatologies(task, samples, train)
        weighs_trend = _weighs_trend(task)
        # A dynamical model forecasts the trend with the rest.
        leaves_trend = weighs_trend or (bool(task.models) and baseline_name == "auto")
        baseline: Baseline
        if protocol.target.as_published:
            time, observed = samples.timing.time[for_target], samples.observed[for_target]
            baseline = reference = protocol.target.detrending(task).fit(time, observed)
        else:
            baseline = climatologies.named("flat" if leaves_trend else baseline_name)
            reference = climatologies.named("auto") if leaves_trend else baseline

        earned_trend = not protocol.predictors.as_published and baseline_name != "trend"
        extractions, inputs = [], []
        for driver, longest_window in zip(task.predictors, samples.inputs, strict=True):
            read = longest_window[:, -(driver.season_length or extractor.steps) :]
            view = TrainingView(
                driver.months,
                read[for_predictors],
                read[for_patterns],
                protocol.predictors.detrending(task),
                task.is_seasonal,
                protocol.patterns.area_weights,
                earned_trend,
            )
            # A place's warming shows in its last months, in the sea near it, and in a dynamical model's forecast.
            if (weighs_trend and driver.role) or (task.models and earned_trend):
                view = replace(view, detrending=Detrending(trend=False), earned_trend=False)
            extraction = extract(driver, extractor_for(driver, extractor), view)
            if driver.role == "own past" and earned_trend:  # from another curve, its anomaly would not persist
                extraction = replace(extraction, series=np.nan_to_num(driver.values - baseline.at(driver.months)))
            extractions.append(extraction)
            inputs.append(read)
        windows = Windows(extractions, inputs, averaged=task.is_seasonal and not by_month)

        x = windows[for_scaling]
        y = _anomalies(samples, baseline, for_scaling, climatologies if weighs_trend else None)
        x_scaling, y_scaling = protocol.scaler.fit(x), protocol.scaler.fit(y)
        season_scaling = None
        if task.is_seasonal and by_month:
            season_scaling = protocol.scaler.fit(x_scaling.apply(x).mean(axis=1))
        fitted = cls(
            task, samples, windows, x_scaling, baseline, reference, y_scaling, bounds, climatologies, season_scaling
        )
        if protocol.scaler.from_all_years:
            return fitted, *fitted.scaled(train)
        return fitted, x_scaling.apply(x), y_scaling.apply(y, in_place=True)

    @property
    def features_by_driver(self) -> list[list[Feature]]:
        """The predictors of a field that the user has named begin with that name."""
        described = []
        for driver, extraction in zip(self.task.predictors, self.windows.extractions, strict=True):
            if driver.role == "forecast":  # they come described, since they may be thousands
                described.append(extraction.features)
                continue
            prefix = driver.prefix if driver.is_field else ""
            is_alone = len(extraction.features) == 1
            described.append(
                [_of_driver(feature, driver, prefix, is_alone=is_alone) for feature in extraction.features]
            )
        return described

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(chain.from_iterable(self.features_by_driver))

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def is_shown(self) -> np.ndarray:
        """A mask of the predictors that describe the data. The surroundings are as many as the places."""
        hidden = "has year", *OF_ANY_PLACE
        return np.array([feature.role not in SURROUNDINGS and feature.kind not in hidden for feature in self.features])

    @property
    def weighs_trend(self) -> bool:
        """Whether the trend is left in the target's anomalies, for the model."""
        return _weighs_trend(self.task)

    @property
    def latest_predictors(self) -> np.ndarray:
        """[sample, predictor]: anomalies in their own units, of the season's mean or of the last month read."""
        windows = self.windows[:]
        return windows.mean(axis=1) if self.task.is_seasonal else windows[:, -1]

    @property
    def extractor(self) -> Extractor:
        """Of the first driver."""
        return self.windows.extractions[0].extractor()

    def scaled(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and targets of some rows, as a model sees them."""
        anomalies = _anomalies(self.samples, self.baseline, rows, self.climatologies if self.weighs_trend else None)
        return self.predictor_scaling.apply(self.windows[rows]), self.target_scaling.apply(anomalies, in_place=True)

    def with_gaps(self, rows: np.ndarray) -> np.ndarray | None:
        """The targets of some rows as a model sees them, but NaN where they have a gap. None if they have none."""
        observed, time = take_rows(self.samples.observed, rows), self.samples.timing.time[rows]
        is_known = np.isfinite(observed)
        if (is_known == is_known[0]).all():
            return None
        return self.target_scaling.apply((observed - self.baseline.at(time)) / self.baseline.scale_at(time))

    def of_places(self, places: slice) -> Self:
        """With copies of only those targets' columns. Its `task` stays the whole."""
        numbers = np.arange(self.samples.observed.shape[1])[places]
        return replace(
            self,
            samples=replace(self.samples, observed=self.samples.observed[:, numbers]),
            baseline=self.baseline.of_columns(numbers),
            reference=self.reference.of_columns(numbers),
            target_scaling=Scaling(self.target_scaling.centre[numbers], self.target_scaling.scale[numbers]),
            bounds=Bounds(*(values[numbers] for values in vars(self.bounds).values())),
            climatologies=self.climatologies.of_columns(numbers),
        )

    def signed_like(self, other: "Preparation") -> Self:
        """With each EOF signed as in another fold. The scaling turns it back, so that no forecast can change."""
        pairs = zip(self.windows.extractions, other.windows.extractions, strict=True)
        extractions = [ours.signed_like(theirs) for ours, theirs in pairs]
        signs = np.concatenate(
            [np.ones(len(found.features)) if found.signs is None else found.signs for found in extractions]
        )
        scaling = Scaling(self.predictor_scaling.centre * signs, self.predictor_scaling.scale * signs)
        return replace(self, windows=replace(self.windows, extractions=extractions), predictor_scaling=scaling)


def _weighs_trend(task: Task) -> bool:
    return any(driver.role == "time" for driver in task.predictors)


def _of_driver(feature: Feature, driver: Driver, prefix: str, *, is_alone: bool) -> Feature:
    if driver.role == "own past":
        return feature._replace(role=driver.role, source="its own last months", kind="own past")
    source = feature.source
    if driver.is_field and not source:
        source = prefix + feature.name if is_alone else f"{driver.name or 'the field'}: its patterns"
    elif prefix:
        source = f"{driver.name}: {source}"
    is_further = not driver.role and (bool(prefix) or not driver.is_field)
    return feature._replace(name=prefix + feature.name, role=driver.role, source=source, is_further=is_further)


def _climatologies(task: Task, samples: Samples, train: np.ndarray) -> Baselines:
    time, neighbours = samples.timing.time[train], task.target.neighbours
    if neighbours is None:
        return Baselines.fit(time, take_rows(samples.observed, train), task.target.networks)
    return Baselines.fit(time, neighbours.values[samples.rows[train]]).of_columns(np.array([neighbours.place]))


def _anomalies(samples: Samples, baseline: Baseline, rows: np.ndarray, with_trend: Baselines | None) -> np.ndarray:
    """A gap counts as no anomaly, and its column's other values for more, so that a regression is not weakened.

    Where the trend is left in the anomalies, a gap lies on the earned one of `with_trend`.
    """
    anomalies = baseline.at(samples.timing.time[rows])
    np.subtract(take_rows(samples.observed, rows), anomalies, out=anomalies)
    scale = baseline.scale_at(samples.timing.time[rows])
    if np.ndim(scale):
        anomalies /= scale
    if np.isfinite(anomalies.sum()):
        return anomalies
    if with_trend:
        time, earned = samples.timing.time[rows], with_trend.named("auto")
        return np.nan_to_num((earned.at(time) - baseline.at(time)) / scale) + _anomalies(samples, earned, rows, None)
    known = np.isfinite(anomalies)
    return np.where(known, anomalies, 0) * len(rows) / known.sum(axis=0).clip(min=1)
