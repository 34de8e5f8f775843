"""What a finished run has to show, whether it is in memory or stored. Reports and `sstcast.Run` read only this."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label
from sstcast.climate.quantities import QUANTITIES, Quantity, quantity_of
from sstcast.data.task import UNKNOWN_UNITS, Case
from sstcast.hindcast.forecaster import Forecaster
from sstcast.verify.cases import ByCase
from sstcast.verify.labelled import Places, placed, predictions_dataset, scores_dataset
from sstcast.verify.predictions import Predictions

UNTRACKED = "untracked"  # in the place of an id


class Contents(ABC):
    """Each part is made or read when it is first asked for."""

    id: str = UNTRACKED

    @property
    @abstractmethod
    def manifest(self) -> dict[str, Any]:
        """As in run.json, in today's format."""

    @property
    @abstractmethod
    def by_case(self) -> ByCase: ...

    @property
    @abstractmethod
    def places(self) -> Places: ...

    @property
    @abstractmethod
    def overview(self) -> xr.Dataset:
        """Of the first case; see `explain.overview`."""

    @abstractmethod
    def models(self, case: Case) -> xr.Dataset | None:
        """If it has dynamical models; see `explain.models`."""

    @property
    @abstractmethod
    def modes(self) -> xr.DataTree | None:
        """Of the first case, if its model is `cca` or `pcr`; see `explain.modes`."""

    @abstractmethod
    def forecasters(self, case: Case) -> list[Forecaster]:
        """One for each fold."""

    @cached_property
    def predictions(self) -> xr.Dataset:
        return self._titled(predictions_dataset(self.by_case, self.places, self.manifest["task"]["units"]))

    @cached_property
    def scores(self) -> xr.Dataset:
        return self._titled(scores_dataset(self.by_case, self.places, self.manifest["task"]["units"]))

    def _titled(self, dataset: xr.Dataset) -> xr.Dataset:
        return dataset.assign_attrs(title=self.manifest["heading"], run=self.manifest["name"])


@dataclass(frozen=True)
class Result:
    """A whole run or, from `of_case`, one season and lead of it."""

    contents: Contents
    label: str  # its name, with the settings that tell it from the others selected
    chosen: Case | None = None
    retested: ByCase | None = field(default=None, compare=False)  # a new hindcast of some cases, in place of its own

    def of_case(self, case: Case) -> "Result":
        return replace(self, chosen=case)

    def by_case(self) -> list["Result"]:
        return [self.of_case(case) for case in self.cases]

    @property
    def hindcasts(self) -> ByCase:
        return self.retested or self.contents.by_case

    @property
    def cases(self) -> list[Case]:
        return list(self.retested or (Case(**labels) for labels in self.manifest["task"]["cases"]))

    @property
    def case(self) -> Case:
        """The one chosen, or else the first."""
        return self.cases[0] if self.chosen is None else self.chosen

    @property
    def predictions(self) -> Predictions:
        """Of its `case`."""
        return self.hindcasts[self.case]

    @cached_property
    def msss(self) -> float:
        """Of the case chosen, or else the mean over all."""
        cases = self.cases if self.chosen is None else [self.chosen]
        return float(np.mean([self.hindcasts[case].msss() for case in cases]))

    @cached_property
    def maps(self) -> xr.Dataset:
        """Of its case's main scores."""
        scores = self.predictions.all_scores_by_place
        names = ("msss", "cor", "rmse", "spearman", "rpss", "roc_below", "roc_above")
        return xr.Dataset({name: placed(scores[name], self.places) for name in names if name in scores})

    @property
    def tested(self) -> str:
        return tested_in_words({case: found.time for case, found in self.hindcasts.items()})

    @property
    def comparable(self) -> tuple[str, str, str]:
        """Equal for runs on the same target, protocol and test samples. Only those are ranked together."""
        first = self.hindcasts[self.cases[0]]
        return self.heading, self.tested, tested_hash(first.time, first.observed)

    @property
    def id(self) -> str:
        return self.contents.id

    @property
    def manifest(self) -> dict[str, Any]:
        return self.contents.manifest

    @property
    def overview(self) -> xr.Dataset:
        return self.contents.overview

    @property
    def places(self) -> Places:
        return self.contents.places

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"]

    @property
    def heading(self) -> str:
        return self.manifest["heading"]

    @property
    def kind(self) -> str:
        return self.manifest["task"]["kind"]

    @property
    def units(self) -> str:
        return self.manifest["task"]["units"]

    @property
    def stated_units(self) -> str:
        """To follow a number. Empty for a target that has none, and so has its own name in their place."""
        is_name = re.match(rf"(\w+,? )*{re.escape(self.units)}(, from| at [\d,]+ )", self.heading)
        return "" if is_name or self.units == UNKNOWN_UNITS else self.units

    @property
    def quantity(self) -> Quantity:
        """What the target measures."""
        stated = self.manifest["task"].get("quantity")
        return QUANTITIES[stated or quantity_of(self.units, self.heading, self.predictions.observed)]

    @property
    def simulated(self) -> bool:
        return self.manifest["task"]["simulated"]

    @property
    def gridded(self) -> bool:
        return self.manifest["task"]["gridded"]

    @property
    def has_monthly_leads(self) -> bool:
        return bool(self.case.lead) and not self.manifest["task"]["seasonal"]


def tested_in_words(times: Mapping[Case, np.ndarray]) -> str:
    """From the months that each case tests."""
    time = next(iter(times.values()))
    text = f"{len(time)} samples, {month_label(time[0])} to {month_label(time[-1])}"
    seasons = list(dict.fromkeys(case.season for case in times if case.season))
    leads = list(dict.fromkeys(str(case.lead) for case in times if case.lead))
    if seasons[1:]:
        text += f", of {seasons[0]}, and likewise of {', '.join(seasons[1:])}"
    if leads:
        text += f", at {'leads' if leads[1:] else 'lead'} {', '.join(leads)}"
    return text


def tested_hash(time: np.ndarray, observed: np.ndarray) -> str:
    """In single precision, in which a grid is stored."""
    values = np.nan_to_num(observed.astype(np.float32), nan=np.inf)
    return hashlib.sha256(time.tobytes() + np.round(values, 4).tobytes()).hexdigest()[:16]
