"""The skill that vouches for an outlook: its run's, or as much as could be known when it was issued."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sstcast.climate.months import month_label
from sstcast.hindcast.outlook import Outlook, hindcasts_by_then
from sstcast.reports.ranking import Ranking
from sstcast.reports.verdict import verdict
from sstcast.runs.same_inputs import change_since
from sstcast.runs.stored import StoredRun
from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import interval_bounds


@dataclass(frozen=True)
class TrackRecord:
    run: StoredRun
    msss: np.ndarray  # [lead, place of the outlook]; NaN where there is no test
    remarks: list[str]
    by_then: list[Predictions] | None = None  # for each lead, in place of the run's; empty if there was no test

    @classmethod
    def of(cls, run: StoredRun, outlook: Outlook, places: np.ndarray) -> Self:
        """`places` has the run's column for each place of the outlook, or -1."""
        task = outlook.pipelines[0].task
        observed = task.time[np.isfinite(task.target.values).any(axis=1)]
        is_backdated = run.predictions.time[-1] > observed[-1]
        change = None if is_backdated else change_since(run, outlook.results[0].plan)
        if not is_backdated and not change:
            msss = np.array([each.column_msss()[places] for each in run.predictions_by_lead.values()])
            unknown = int((places < 0).sum())
            remarks = [f"The run has not tested the series of {unknown:,} of the places."] if unknown else []
            return cls(run, np.where(places >= 0, msss, np.nan), remarks)

        as_of = month_label(outlook.as_of)
        if not (by_then := hindcasts_by_then(outlook)):
            untested = np.full((len(outlook.results), len(places)), np.nan)
            return cls(run, untested, [f"By {as_of} too few years could have been tested to know its skill."], [])
        remark = f"Its skill is that of a hindcast of the years known by {as_of}."
        if change:
            remark = f"Its skill is that of a new hindcast, and not the run's: {change}."
        return cls(run, np.array([each.column_msss() for each in by_then]), [remark], by_then)

    def verdicts(self) -> list[str]:
        if self.by_then is None:
            return [Ranking.of([run]).verdict() for run in self.run.by_lead()]
        return [
            verdict(run, run.label, predictions, predictions.scores() | interval_bounds(predictions))
            for run, predictions in zip(self.run.by_lead(), self.by_then, strict=False)
        ] or self.remarks
