"""A table of days, pentads or dekads, made monthly: the same for a text file, a netCDF file and an object.

Such a table has the first day of each step for its `time`, and names its `Step` in `attrs["step"]`.
"""

import re
from dataclasses import dataclass
from typing import Literal

import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.climate.steps import Step, monthly_means, monthly_totals

_PER_STEP = re.compile(r" ?(?:/ ?|per |a )(?:pentad|de[ck]ad|5 ?day|10 ?day)\w*$| (?:pentad|de[ck]ad)\W*-1$", re.I)
_AMOUNT = re.compile(r"[mc]?m|millimet(?:er|re)s?|in(?:ch(?:es)?)?|kg ?(?:/ ?m\W*[2²]|m\W*-2)|毫米", re.I)
_RATE = re.compile(r"/|-1|⁻¹|(?<![a-z])(?:per|daily)(?![a-z])", re.I)
_RAIN = re.compile(r"rain|pr[eé]cip|prcp|pluie|lluvia|chuva|降水|雨量|(?<![a-z])(?:rr|rfe|ppt|pcp)(?![a-z])", re.I)


@dataclass(frozen=True)
class MonthRule:
    """What the user says of how steps make a month. `sstcast.Input` documents the first four."""

    missing_days: int | None = None
    each_step: Literal["mean", "total"] | None = None
    total: bool = False
    units: str | None = None
    key: str = ""  # of the input's settings, for remarks
    sums_days: bool = False  # a task takes the mean of days, from which `as_totals` makes the total

    def sums(self, step: Step, name: str, units: str, stated: str | None = None) -> bool:
        """Whether a pentad's or a dekad's value is a total. `stated` is what the file says: "mean" or "total"."""
        if step == "daily":
            return self.sums_days
        units = self.units or units
        if self.each_step or _PER_STEP.search(units):
            return self.each_step != "mean"
        if _RATE.search(units or name) and not _AMOUNT.fullmatch(units):
            return False
        if stated:
            return stated == "total"
        return bool(self.total or _AMOUNT.fullmatch(units) or (not units and _RAIN.search(name)))

    def allowed(self, sums: bool) -> int | None:
        """The days that a month may lack. None stands for WMO's rule."""
        return 0 if self.missing_days is None and (sums or self.total) else self.missing_days

    def remark(self, step: Step, sums: bool, lost: int, places: int = 1) -> str:
        """What was done, and how many months were `lost` at all the `places` together."""
        prefix = f"{self.key}." if self.key else ""
        text = (
            f"{'days' if step == 'daily' else f'{step}s'} {'summed' if sums or self.total else 'averaged'} into months"
        )
        if step != "daily" and not (self.each_step or self.total):
            text += f" ({prefix}each_step={'mean averages' if sums else 'total sums'} them)"
        if not lost:
            return text
        allowed = self.allowed(sums)
        lack = {None: "11 days, or 5 in a row", 0: "a day"}.get(allowed, f"more than {allowed} days")
        months = f"{lost:,} {'month' if lost == 1 else 'months'}{f' in {places:,} series' if places > 1 else ''}"
        return f"{text}; {months} lost for lack of {lack} ({prefix}missing_days sets how many may be missing)"


def without_step(units: str) -> str:
    """`mm` of `mm/dekad`."""
    return _PER_STEP.sub("", units)


def by_month(table: xr.Dataset, rule: MonthRule) -> xr.Dataset:
    """With `encoding["remarks"]` on what was done, and `attrs["summed"]` if every column was. Other tables pass."""
    if "step" not in table.attrs:
        return table
    step, dates = table.attrs["step"], table.time.to_numpy()
    columns = {name: table.variables[name].transpose("time", ...) for name in table.data_vars}
    kinds: dict[bool, list] = {}
    for name, column in columns.items():
        sums = rule.sums(step, str(name), column.attrs.get("units", ""), column.attrs.get("each_step"))
        kinds.setdefault(sums, []).append(name)
    remarks = []
    for sums, names in kinds.items():
        values = xr.Variable.concat([columns[name] for name in names], "column").transpose(..., "column").to_numpy()
        monthly = (monthly_totals if sums else monthly_means)(values, dates, step, rule.allowed(sums))
        remarks.append(rule.remark(step, sums, int(monthly.lost.sum()), monthly.lost[0].size))
        for index, name in enumerate(names):
            attrs = columns[name].attrs
            if sums and "units" in attrs:
                attrs = attrs | {"units": without_step(attrs["units"])}
            columns[name] = xr.Variable(columns[name].dims, monthly.values[..., index], attrs)
    coords = {name: coord for name, coord in table.coords.items() if "time" not in coord.dims}
    attrs = {name: value for name, value in table.attrs.items() if name != "step"} | {"span": 1}
    if step == "daily":
        attrs["daily"] = 1
    if all(kinds):
        attrs["summed"] = 1
    result = xr.Dataset(columns, {"time": to_dates(monthly.months), **coords}, attrs)
    result.encoding["remarks"] = remarks
    result.encoding["step"] = "hourly" if "hourly" in attrs else step
    return result
