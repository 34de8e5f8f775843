"""Everything that defines a hindcast."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from sklearn.base import clone

from sstcast.data.task import Task
from sstcast.extractors import Extractor
from sstcast.hindcast.loop import Hindcast, Plan, plan
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.splits import Split
from sstcast.models import Model
from sstcast.models.fitting import Fitter, fit_here

Settings = dict[str, Any]  # by the keys that users type: `model.hidden`, `extractor.window`


class Tuned(NamedTuple):
    """Settings for the folds that begin their test in these years."""

    years: list[int]
    settings: Settings


@dataclass(frozen=True)
class Pipeline:
    task: Task
    extractor: Extractor
    model: Model
    split: Split
    protocol: Protocol
    tuned: tuple[Tuned, ...] = ()  # where folds differ; the extractor's own window must be the longest
    threads: int | None = None
    changed: Settings = field(default_factory=dict)  # by `with_settings`

    def with_settings(self, settings: Settings) -> Self:
        extractor, model = (
            {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
            for prefix in ("extractor.", "model.")
        )
        return replace(
            self,
            extractor=clone(self.extractor).set_params(**extractor),
            model=self.model.with_settings(model),
            tuned=(),
            changed=self.changed | settings,
        )

    def with_model(self, model: Model) -> Self:
        """Each fold keeps its extractor."""
        tuned = [
            Tuned(years, {key: value for key, value in settings.items() if key.startswith("extractor.")})
            for years, settings in self.tuned
        ]
        return replace(self, model=model, tuned=tuple(tuned))

    def plan(self) -> Plan:
        return plan(
            self.task,
            self.extractor,
            self.split,
            self.protocol,
            by_month=self.model.reads_sequence,
            threads=self.threads,
            by_year={year: own.extractor for year, own in self._by_year().items()},
        )

    def run(self, prepared: Plan | None = None, fit: Fitter = fit_here) -> Hindcast:
        """`prepared` is this pipeline's plan, if it has been made already."""
        by_year = {year: own.model for year, own in self._by_year().items()}
        return (prepared or self.plan()).run(self.model, by_year=by_year, fit=fit)

    def _by_year(self) -> dict[int, Self]:
        variants = [(years, self.with_settings(settings)) for years, settings in self.tuned]
        return {year: variant for years, variant in variants for year in years}
