"""The skill that vouches for an outlook: its run's, or as much as could be known when it was issued."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sstcast.audit.luck import has_skill, has_useful_trend
from sstcast.climate.months import month_label
from sstcast.hindcast.outlook import Outlook, hindcasts_by_then
from sstcast.reports.conclusion import conclusion
from sstcast.reports.description import judged_alone
from sstcast.runs.result import Result
from sstcast.verify.predictions import Predictions
from sstcast.verify.scores import mean


@dataclass(frozen=True)
class PastSkill:
    """The hindcast of one case. What it gives by place is for the places of the outlook."""

    predictions: Predictions | None  # None if too few years allowed none
    columns: np.ndarray  # the hindcast's, for each place of the outlook; -1 if it has none

    @cached_property
    def msss(self) -> np.ndarray:
        return self._by_place(Predictions.column_msss, np.nan)

    @cached_property
    def skilful(self) -> np.ndarray:
        return self._by_place(has_skill, False)

    @cached_property
    def trending(self) -> np.ndarray:
        return self._by_place(has_useful_trend, False)

    def hit_rate(self, places: np.ndarray) -> float:
        """How often the likeliest tercile came true at those places. NaN if the hindcast gave no chances."""
        if self.predictions is None or not self.predictions.odds:
            return np.nan
        tested = self.predictions.take(targets=self.columns[places & (self.columns >= 0)])
        if not tested.observed.size:
            return np.nan
        chances, category = tested.chances(), tested.category
        is_hit = np.nan_to_num(chances).argmax(axis=0) == category
        return float(mean(np.where(np.isfinite(category + chances[0]), is_hit, np.nan).ravel()))

    def _by_place(self, measure: Callable[[Predictions], np.ndarray], untested: float) -> np.ndarray:
        if self.predictions is None:
            return np.full(len(self.columns), untested)
        return np.where(self.columns >= 0, measure(self.predictions)[self.columns], untested)


@dataclass(frozen=True)
class TrackRecord:
    run: Result
    outlook: Outlook
    tests: list[PastSkill]  # of each case that is issued
    remarks: list[str]
    is_the_runs: bool  # or else a new hindcast

    @classmethod
    def of(cls, run: Result, outlook: Outlook, places: np.ndarray, changes: Callable[[], str | None]) -> Self:
        """`places` has the run's column for each place of the outlook, or -1. `changes` compares their predictors."""
        of_run = [run.of_case(case).predictions for case in outlook.cases]
        is_backdated = False
        for predictions, pipeline in zip(of_run, outlook.pipelines, strict=True):
            observed = pipeline.task.time[np.isfinite(pipeline.task.target.values).any(axis=1)]
            is_backdated |= bool(predictions.time[-1] > observed[-1])
        change = None if is_backdated else changes()
        if not is_backdated and not change:
            unknown = int((places < 0).sum())
            remarks = [f"The run has not tested the series of {unknown:,} of the places."] if unknown else []
            return cls(run, outlook, [PastSkill(predictions, places) for predictions in of_run], remarks, True)

        as_of, every_place = month_label(outlook.as_of), np.arange(len(places))
        by_then = hindcasts_by_then(outlook)
        if not by_then:
            remark = f"By {as_of} too few years could have been tested to know its skill."
            return cls(run, outlook, [PastSkill(None, every_place) for _ in of_run], [remark], False)
        remark = f"Its skill is that of a hindcast of the years known by {as_of}."
        if change:
            remark = f"Its skill is that of a new hindcast, and not the run's: {change}."
        return cls(run, outlook, [PastSkill(predictions, every_place) for predictions in by_then], [remark], False)

    def verdicts(self) -> list[str]:
        """For specialists."""
        pairs = zip(self.outlook.cases, self.tests, strict=True)
        tested = {case: test.predictions for case, test in pairs if test.predictions is not None}
        run = self.run if self.is_the_runs else replace(self.run, retested=tested)
        return conclusion([judged_alone(run)]).paragraphs if tested else []
