"""What a run's forecasts follow: over all its places, and at the one that is explained."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from sstcast.data.record import Columns
from sstcast.data.task import Task
from sstcast.explain.choices import UNMOVED
from sstcast.explain.links import Evidence, Link, links
from sstcast.explain.patterns import all_years
from sstcast.explain.signals import Reading, signals_of
from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import intervals


@dataclass(frozen=True)
class Story:
    """Of some places of one case."""

    links: list[Link]
    places: Columns
    msss: float
    has_skill: bool  # whether the interval of `msss` is above zero
    unmoved: float  # the share of the forecasts that are the baseline itself
    field: Reading | None  # that its strongest link lies in; or else the first
    maps: xr.Dataset | None  # of that field; see `all_years`

    @classmethod
    def of(
        cls, readings: list[Reading], task: Task, time: np.ndarray, predictions: Predictions, moved: np.ndarray
    ) -> Self:
        """`task` has the places of the `predictions`, and all the samples of `time`. `moved` is as for `Evidence`."""
        places = task.target.columns
        evidence = Evidence.of(time, task.target.values[task.time.searchsorted(time)], predictions.time, moved)
        found = links([signal for reading in readings for signal in signals_of(reading, places)], evidence)

        mapped = [(link.signal.reading, link) for link in found if link.signal.reading.is_map]
        field, link = next(iter([*mapped, *((reading, None) for reading in readings if reading.is_map)]), (None, None))
        moves = np.abs(predictions.forecast - predictions.baseline) / evidence.spread
        return cls(
            links=found,
            places=places,
            msss=predictions.msss(),
            has_skill=intervals(predictions, ["msss"]).get("msss", (0, 0))[0] > 0,
            unmoved=float((moves < UNMOVED).sum() / max(np.isfinite(moves).sum(), 1)),
            field=field,
            maps=all_years(field, evidence, link) if field else None,
        )
