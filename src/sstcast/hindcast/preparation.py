"""Everything that is fitted before the model: anomalies, the extractor and the scaling."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import clone

from sstcast.climate.anomalies import Baseline
from sstcast.data.task import Samples, Task
from sstcast.extractors.base import Extractor
from sstcast.hindcast.protocols import Protocol
from sstcast.models.scaling import Scaling


@dataclass(frozen=True)
class Preparation:
    """Fitted on some rows, applied to all."""

    predictor_baseline: Baseline
    extractor: Extractor
    predictors: np.ndarray  # [sample, step, predictor]: anomalies in their own units
    predictor_scaling: Scaling
    baseline: Baseline  # of the target
    target_scaling: Scaling

    @classmethod
    def fit(
        cls,
        task: Task,
        samples: Samples,
        rows: np.ndarray,
        extractor: Extractor,
        protocol: Protocol,
        by_month: bool,
    ) -> Self:
        """`by_month` keeps a season's months apart instead of averaging them."""
        record, inputs = task.predictors, samples.inputs[:, -extractor.steps(task) :]
        seen = np.unique(inputs[rows])
        predictor_baseline = protocol.baseline(task, record.months[seen], record.values[seen])
        anomalies = record.values - predictor_baseline.at(record.months)
        examples = anomalies[inputs[rows]].mean(axis=1) if task.season else anomalies[seen]
        extractor = clone(extractor).fit(examples, columns=record.columns, area_weights=protocol.area_weights)
        predictors = extractor.transform(anomalies)[inputs]
        if task.season and not by_month:
            predictors = predictors.mean(axis=1, keepdims=True)

        time, observed = samples.timing.time[rows], samples.observed[rows]
        baseline = protocol.baseline(task, time, observed)
        return cls(
            predictor_baseline=predictor_baseline,
            extractor=extractor,
            predictors=predictors,
            predictor_scaling=protocol.scaling(predictors[rows]),
            baseline=baseline,
            target_scaling=protocol.scaling(observed - baseline.at(time)),
        )

    def scaled(self, samples: Samples, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and targets of some rows, as a model sees them."""
        anomalies = samples.observed[rows] - self.baseline.at(samples.timing.time[rows])
        return self.predictor_scaling.apply(self.predictors[rows]), self.target_scaling.apply(anomalies)
