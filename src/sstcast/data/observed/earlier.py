"""The file that a refresh would replace: whether the new one is shorter, and where the earlier one is kept."""

import shutil
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from sstcast.climate.months import month_label, months_of
from sstcast.data.grids import open_field
from sstcast.data.observed.catalog import Entry
from sstcast.data.tables import read_monthly_table
from sstcast.errors import InputError

EARLIER = "earlier"  # the folder, beside the downloads, of the files that a refresh has replaced
MOST_LOST = 0.01  # the share of its values that a record may lose in a refresh


def find_earlier(path: Path, hashes: Collection[str]) -> Path | None:
    """What was at `path` before a refresh, if its SHA-256 is one of `hashes`."""
    candidates = (_kept_at(path, digest) for digest in hashes)
    return next((kept for kept in candidates if kept.is_file()), None)


def keep_earlier(path: Path, digest: str, staging: Path) -> Path:
    """The file is copied by way of the folder `staging`, so that what is kept is whole."""
    kept = _kept_at(path, digest)
    copy = shutil.copy2(path, staging / "old")
    kept.parent.mkdir(parents=True, exist_ok=True)
    Path(copy).replace(kept)
    return kept


def how_shorter(entry: Entry, old_file: Path, new_file: Path) -> str | None:
    """In what way the new record is shorter than the old, if it is."""
    try:
        old = _values_by_month(entry, old_file)
    except InputError:  # any file is better than one that cannot be read
        return None
    try:
        new = _values_by_month(entry, new_file)
    except InputError as error:
        raise ValueError("the server sent a damaged file") from error
    if old.empty:
        return None
    if new.empty:
        return "has no values"
    if new.index[0] > old.index[0]:
        return f"starts in {month_label(new.index[0])}, and this one in {month_label(old.index[0])}"
    if new.index[-1] < old.index[-1]:
        return f"ends in {month_label(new.index[-1])}, and this one in {month_label(old.index[-1])}"
    lost = (old - new.reindex(old.index, fill_value=0)).clip(lower=0)
    if lost.sum() > MOST_LOST * old.sum():
        return f"lacks {lost.sum() / old.sum():.0%} of this one's values"
    if lost.iloc[-1] > old.iloc[-1] / 2:  # few of them all, but those that an outlook starts from
        return f"lacks most of this one's values in {month_label(old.index[-1])}"
    return None


def last_month(entry: Entry, path: Path) -> int | None:
    if entry.variable:
        return int(open_field(path, entry.variable, entry.level).months[-1])
    return max(_values_by_month(entry, path).index, default=None)


def _values_by_month(entry: Entry, path: Path) -> pd.Series:
    """How many values each month has, for the months that have any."""
    if entry.variable:
        field = open_field(path, entry.variable, entry.level)
        decades = np.split(field.months, range(120, len(field.months), 120))  # the whole may not fit in memory
        parts = (field.read(months) for months in decades)
        counts = pd.Series(np.concatenate([part.count(part.dims[1:]) for part in parts]), field.months)
    else:
        series = read_monthly_table(path, entry.column)
        counts = pd.Series(np.isfinite(series.to_numpy()).astype(int), months_of(series.time))
    return counts[counts > 0]


def _kept_at(path: Path, digest: str) -> Path:
    return path.parent / EARLIER / digest / path.name
