"""The skill that vouches for an outlook: its run's, or as much as could be known when it was issued."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from sstcast.climate.months import month_label
from sstcast.hindcast.outlook import Outlook, hindcasts_by_then
from sstcast.reports.ranking import Ranking
from sstcast.reports.verdict import verdict
from sstcast.runs.result import Result
from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import interval_bounds


@dataclass(frozen=True)
class TrackRecord:
    runs: list[Result]  # the run, with each case that is issued
    msss: np.ndarray  # [case, place of the outlook]; NaN where there is no test
    remarks: list[str]
    by_then: list[Predictions] | None = None  # for each case, in place of the run's; empty if there was no test

    @classmethod
    def of(cls, run: Result, outlook: Outlook, places: np.ndarray, changes: Callable[[], str | None]) -> Self:
        """`places` has the run's column for each place of the outlook, or -1. `changes` compares their predictors."""
        runs = [run.of_case(case) for case in outlook.cases]
        is_backdated = False
        for of_case, pipeline in zip(runs, outlook.pipelines, strict=True):
            observed = pipeline.task.time[np.isfinite(pipeline.task.target.values).any(axis=1)]
            is_backdated |= bool(of_case.predictions.time[-1] > observed[-1])
        change = None if is_backdated else changes()
        if not is_backdated and not change:
            msss = np.array([of_case.predictions.column_msss()[places] for of_case in runs])
            unknown = int((places < 0).sum())
            remarks = [f"The run has not tested the series of {unknown:,} of the places."] if unknown else []
            return cls(runs, np.where(places >= 0, msss, np.nan), remarks)

        as_of = month_label(outlook.as_of)
        by_then = hindcasts_by_then(outlook)
        if not by_then:
            untested = np.full((len(runs), len(places)), np.nan)
            return cls(runs, untested, [f"By {as_of} too few years could have been tested to know its skill."], [])
        remark = f"Its skill is that of a hindcast of the years known by {as_of}."
        if change:
            remark = f"Its skill is that of a new hindcast, and not the run's: {change}."
        return cls(runs, np.array([predictions.column_msss() for predictions in by_then]), [remark], by_then)

    def verdicts(self) -> list[str]:
        if self.by_then is None:
            return [Ranking.of([run]).verdict() for run in self.runs]
        if not self.by_then:
            return self.remarks
        return [
            verdict(run, run.label, predictions, predictions.scores() | interval_bounds(predictions))
            for run, predictions in zip(self.runs, self.by_then, strict=True)
        ]
