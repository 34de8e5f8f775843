"""Many files' forecasts on the same places, each of them once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.seasons import Season
from sstcast.data.issued.files import files_in, outlook_beside, read_file, short_names
from sstcast.data.issued.forecast import Issued
from sstcast.data.issued.ours import from_dataset
from sstcast.data.issued.places import united
from sstcast.errors import InputError
from sstcast.settings.sizes import MOST_VERIFIED_PAIRS

ROUNDING = 0.002  # of a chance, between the files of one outlook


@dataclass(frozen=True)
class Forecasts:
    each: list[Issued]  # by season, and then by lead
    remarks: list[str]


def read_forecasts(given: Sequence[str | Path | xr.Dataset], season: Season | None = None) -> Forecasts:
    """`season` serves files that do not say which months they forecast."""
    files = files_in([path for path in given if not isinstance(path, xr.Dataset)])
    wanted, beside = [], []
    for file, source in zip(files, short_names(files), strict=True):
        wanted += read_file(file, source, season)
        if outlook := outlook_beside(file):
            beside += read_file(outlook, source, season)
    for number, dataset in enumerate(given, 1):
        if isinstance(dataset, xr.Dataset):
            wanted += from_dataset(dataset, f"outlook {number}" if len(given) > 1 else "the outlook", season)

    places, columns = united([*beside, *wanted])
    if len(wanted) * places.count > MOST_VERIFIED_PAIRS:
        raise InputError(
            f"{len(wanted):,} forecasts at {places.count:,} places pass the limit of {MOST_VERIFIED_PAIRS:,} pairs; "
            "verify fewer at a time"
        )
    aligned = [forecast.at(places, own) for forecast, own in zip([*beside, *wanted], columns, strict=True)]
    beside, wanted = aligned[: len(beside)], aligned[len(beside) :]
    # A forecaster may have edited the table, and then it is the table that was issued.
    wanted = [next((whole for whole in beside if _repeats(forecast, whole)), forecast) for forecast in wanted]

    kept: list[Issued] = []
    for forecast in sorted(wanted, key=lambda forecast: (forecast.normal_years is None, forecast.terciles is None)):
        if not any(_repeats(forecast, other) and forecast.lead in (None, other.lead) for other in kept):
            kept.append(forecast)
    remarks = list(dict.fromkeys(remark for forecast in kept for remark in forecast.remarks))
    if repeated := len(wanted) - len(kept):
        remarks.append(f"A forecast that was given twice counts once: {repeated} of {len(wanted)} were repeats.")
    return Forecasts(sorted(kept, key=lambda forecast: (forecast.first, forecast.last, forecast.lead or 0)), remarks)


def _repeats(copy: Issued, original: Issued) -> bool:
    """A copy may lack the places where climatology's chances were issued."""
    if (copy.last, copy.span) != (original.last, original.span):
        return False
    may_be_missing = np.isnan(original.chances[0]) | original.is_climatological
    is_alike = (abs(copy.chances - original.chances) <= ROUNDING).all(axis=0)
    return bool(np.where(np.isnan(copy.chances[0]), may_be_missing, is_alike).all())
