"""The part of a pipeline that names simulations, and gives each fold's model its teacher."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sstcast.climate.regions import Box
from sstcast.data.grids.units import temperature_scale
from sstcast.data.simulations import Simulations, open_simulations
from sstcast.errors import InputError
from sstcast.hindcast.loop import Plan
from sstcast.hindcast.pretraining.course import Course
from sstcast.hindcast.pretraining.layout import Layout, lead_of, readings_of
from sstcast.hindcast.pretraining.maps import Maps
from sstcast.hindcast.pretraining.observed import ObservedField, ReadField
from sstcast.hindcast.pretraining.regression import linear_teacher
from sstcast.models import Model
from sstcast.models.pretrained import Pupil, Teacher
from sstcast.parallel import progress_bar
from sstcast.settings.commands import Pretrain

if TYPE_CHECKING:
    from sstcast.hindcast.pretraining.networks import Network

LEAST_READABLE = 0.5  # of the target's variance
_AMOUNTS = {"auto": None, "none": 0.0, "all": 1.0}


class Pretraining:
    """Simulations that a pipeline's models learn from first.

    Parameters
    ----------
    settings : Pretrain
    observed : callable
        Gives some months of the observed field that is simulated, such as `Observed().sst`.
    """

    def __init__(self, settings: Pretrain, observed: ReadField) -> None:
        self.settings = settings
        self._read = observed

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        if not settings:
            return self
        changed = copy(self)
        changed.settings = replace(self.settings, **settings)
        return changed

    @cached_property
    def simulations(self) -> tuple[Simulations, Simulations]:
        """Of the predictors, and of the target. They are read when first needed: a stored run needs none."""
        target = self.settings.target
        field = open_simulations(str(self.settings.path), self.settings.variable)
        if target.path is None:
            return field, field
        other = open_simulations(target.path, target.variable, "pretrain.target")
        if ("paired", other.digest) not in field.shared:
            field.shared["paired", other.digest] = field.paired_with(other)
        return field.shared["paired", other.digest]

    def course(self, plan: Plan, fold: int) -> Course:
        return Course.of(*self.simulations, Layout.of(plan.preparations[fold]))

    def maps(self, plan: Plan, fold: int) -> Maps:
        box = Box(*self.settings.target.box) if self.settings.target.box else None
        return Maps.fit(self.course(plan, fold), self._observed, plan.preparations[fold], plan.sets[fold], box)

    def network(self, plan: Plan, fold: int, model: Any) -> "Network":
        from sstcast.hindcast.pretraining.networks import Network  # torch is slow to import

        return Network.of(self.course(plan, fold), plan.preparations[fold], plan.extractors[fold], model, self.settings)

    def check(self, plan: Plan) -> None:
        """Raise InputError if the simulations cannot stand in for the task, before anything is trained."""
        task = plan.task
        if task.models:
            raise InputError("pretrain.path cannot simulate a dynamical model's forecasts; leave it out")
        if task.kind != "forecast":
            raise InputError(
                f"pretrain.path teaches forecasts, and data={task.name} is none; set data.leads or leave it out"
            )
        if not readings_of(plan.preparations[-1]):
            raise InputError("pretrain.path needs a predictor that SST can tell of; give a field or indices")
        ours, theirs = task.field.units if task.field else "", self.simulations[0].units
        if ours and theirs and bool(temperature_scale(ours)) != bool(temperature_scale(theirs)):
            raise InputError(f"pretrain.path is in {theirs}, and the field in {ours}; it must simulate that field")
        last_usable = plan.samples.timing.last_usable
        if repeated := self._observed.run_that_repeats(np.arange(last_usable.min(), last_usable.max() + 1)):
            raise InputError(
                f"the run {repeated} of pretrain.path follows the observed field month by month, so it would teach the "
                "test years; leave out observations, reanalyses and runs with prescribed SST"
            )
        self.course(plan, -1).samples  # noqa: B018 (it refuses runs that are too short)
        readable = self.maps(plan, int(np.argmax([len(fold.train) for fold in plan.folds]))).readable
        if self.settings.target.path and not readable.any():
            raise InputError("pretrain.target.path covers none of the target's places; give runs that do")
        if not self.settings.target.path and readable.max() < LEAST_READABLE:
            raise InputError(
                f"pretrain.path cannot give this target: its patterns explain {max(readable.max(), 0):.0%} of the "
                f"target's variance, and {LEAST_READABLE:.0%} is needed; name its simulations with pretrain.target.path"
            )

    def pupils(self, plan: Plan, models: Sequence[Model]) -> list[Pupil]:
        """One for each fold."""
        amount = self.settings.amount
        stated = _AMOUNTS[amount] if isinstance(amount, str) else float(amount)
        pupils = []
        with progress_bar("Teachers", len(models)) as bar:
            for fold, (model, training) in enumerate(zip(models, plan.sets, strict=True)):
                maps, lead = self.maps(plan, fold), lead_of(plan.preparations[fold])
                teacher: Teacher
                if is_a_network(model):
                    teacher, skill = self.network(plan, fold, model).teacher(maps, lead)
                else:
                    teacher, skill = linear_teacher(self.course(plan, fold), maps, lead)
                pupils.append(Pupil(model, training, teacher, np.abs(maps.to_targets).max(axis=0) > 0, skill, stated))
                bar.update()
        return pupils

    @cached_property
    def _observed(self) -> ObservedField:
        return ObservedField(self._read, self.simulations[0])


def is_a_network(model: Model) -> bool:
    """Without importing torch."""
    return any(kind.__module__ == "sstcast.models.nets.net" for kind in type(model).__mro__)
