"""What a gridded file holds, in plain lines."""

import numpy as np

from sstcast.climate.months import month_label
from sstcast.climate.steps import step_in_words
from sstcast.data.flags import Flags
from sstcast.data.grids.axes import extent
from sstcast.data.grids.field import Field
from sstcast.data.grids.schedule import some_months
from sstcast.data.grids.stores import Grid, stores_of
from sstcast.data.grids.variables import choose, fields_of
from sstcast.data.stepped import MonthRule
from sstcast.errors import InputError

_SAMPLE_MONTHS = 12
_SAMPLE_VALUES = 2**24


def describe_grid(path: Grid, flags: Flags | None = None, rule: MonthRule | None = None) -> list[str]:
    """A few lines for each field. One that cannot be used gets the reason."""
    store = stores_of(path)[0]
    with store.opened() as dataset:
        names = fields_of(dataset) or [choose(dataset, None, store.label, "data.field")]  # which says what is there
        shapes = {name: ", ".join(f"{dim} {size}" for dim, size in dataset[name].sizes.items()) for name in names}
        others = [str(name) for name in dataset.data_vars if name not in names]
    lines = []
    for name in names:
        try:
            lines += _describe(path, name, flags, rule)
        except InputError as error:
            lines += [f"{name} ({shapes[name]})", f"  cannot be used: {error}"]
    if others:
        lines.append(f"not fields: {', '.join(others)}")
    return lines


def _describe(path: Grid, name: str, flags: Flags | None, rule: MonthRule | None) -> list[str]:
    field = Field(path, name, "all", "data.field", flags, rule)
    spacing = " × ".join(
        f"{np.median(np.diff(axis)):.3g}°" if len(axis) > 1 else "one" for axis in (field.lat, field.lon)
    )
    units = field.units or "no units"
    lines = [
        f"{field.name}: {field.long_name}, {units}" if field.long_name else f"{field.name}: {units}",
        f"  period: {_period(field)}",
        f"  grid: {len(field.lat)} × {len(field.lon)} cells of {spacing}, {extent(field.lat, field.lon)}",
    ]
    at_level = ""
    if field.levels is not None:
        lines.append(f"  levels: {', '.join(f'{level:g}' for level in field.levels)}")
        at_level = f" at level {field.levels[0]:g}"
        field = Field(path, name, field.levels[0], "data.field", flags, rule)
    lines.append(f"  gaps{at_level}: {_gaps(field)}")
    if notes := [*field.notes, *field.losses()]:
        lines.append(f"  notes: {'; '.join(notes)}")
    return lines


def _period(field: Field) -> str:
    months = field.months
    if not field.dated:
        return f"calendar months {', '.join(map(str, months + 1))} with no years, so no hindcast can use it"
    step = np.gcd.reduce(np.diff(months), initial=12)
    lacking = np.setdiff1d(np.arange(months[0], months[-1], step), months)
    missing = f"{len(lacking)} missing: {some_months(lacking)}" if len(lacking) else "none missing"
    often = step_in_words(field.step)
    if step > 1 and len(months) >= 3:
        often = f"every {step} months" if often == "monthly" else f"{often}, every {step} months"
    if field.span > 1:
        often = f"means of {field.span} months, {often}"
    held = "1 month" if len(months) == 1 else f"{len(months)} months"
    return f"{month_label(months[0])} to {month_label(months[-1])}, {often}; {held}, {missing}"


def _gaps(field: Field) -> str:
    count = np.clip(_SAMPLE_VALUES // (len(field.lat) * len(field.lon)), 2, _SAMPLE_MONTHS)
    sample = field.months[np.unique(np.linspace(0, len(field.months) - 1, count).round().astype(int))]
    missing = np.isnan(field.read(sample).to_numpy())
    always = missing.all(axis=0).mean()
    ever = missing.any(axis=0).mean()
    sampled = "the 1 month" if len(sample) == 1 else f"{len(sample)} months"
    return f"{always:.1%} of cells always missing, {ever - always:.1%} sometimes, in {sampled} sampled"
