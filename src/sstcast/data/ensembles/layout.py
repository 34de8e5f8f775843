"""Which of a dataset's axes are the start, the lead, the member and the model."""

import re
from dataclasses import dataclass
from typing import Self

import xarray as xr

from sstcast.data.grids.axes import attribute, role_of

# In order of preference. A lagged ensemble of C3S has its members' own starts beside the nominal `indexing_time`.
_STARTS = (
    "indexing_time",
    r"s|init(ial(i[sz]ation)?)?_?(time|date)?|forecast_reference_time|reftime|start(_?(time|date))?|sdate",
)
_LEADS = (r"forecast_?month|fcmonth|leadtime_month", r"l|leads?(_?(time|month)s?)?|forecast_period", "step")
_MEMBERS = r"m|members?(_id)?|number|reali[sz]ations?|ens(emble)?(_?mem(bers?)?)?|case|run"
_STANDARD = ("forecast_reference_time", "forecast_period")
_MODELS = r"models?|source_id"


@dataclass(frozen=True)
class Layout:
    """The names of the variables that date a dataset's forecasts."""

    start: str
    lead: str | None
    target: str | None  # the time that is forecast, which stands in for a lead
    dims: tuple[str, ...]  # along which those run

    @classmethod
    def of(cls, dataset: xr.Dataset) -> Self | None:
        """None for a dataset that does not say when its forecasts started, and for when."""
        # A series of values may be called S or L too. It is no coordinate, and has no standard name of ours.
        axes = {
            str(name): variable
            for name, variable in dataset.variables.items()
            if variable.ndim <= 1 and (name in dataset.coords or attribute(variable, "standard_name") in _STANDARD)
        }
        times = [name for name in axes if role_of(name, axes[name]) == "time"]
        lead = _named(axes, _LEADS, "forecast_period")
        start = _named(axes, _STARTS, "forecast_reference_time")
        if start is None and lead in dataset.dims:
            start = _named(axes, ("time",), "forecast_reference_time")
        if start is None:
            return None
        targets = [name for name in times if name != start and name.lower() in ("t", "time", "valid_time")]
        target = targets[0] if targets and (lead is None or "Ti" in axes) else None
        dating = target or lead
        if dating is None:
            return None
        dims = dict.fromkeys(map(str, axes[start].dims + axes[dating].dims))
        return cls(start, None if target else lead, target, tuple(dims))

    def variables(self, dataset: xr.Dataset) -> list[str]:
        """Those that hold forecasts."""
        dating = (self.start, self.lead, self.target, "Ti", "Tf", "valid_time", "verifying_time")
        return [
            str(name)
            for name, variable in dataset.data_vars.items()
            if set(self.dims) <= set(variable.dims)
            and (variable.ndim > 0 or len(dataset) == 1)
            and variable.dtype.kind in "iuf"
            and name not in dating
            and not str(name).endswith(("bnds", "bounds"))
        ]


def is_member(dim: str, dataset: xr.Dataset) -> bool:
    is_standard = dim in dataset.variables and attribute(dataset.variables[dim], "standard_name") == "realization"
    return is_standard or bool(re.fullmatch(_MEMBERS, dim.lower()))


def is_model(dim: str) -> bool:
    return bool(re.fullmatch(_MODELS, dim.lower()))


def counts_from_one(lead: str) -> bool:
    """C3S calls the month of the start forecastMonth 1."""
    return bool(re.fullmatch(_LEADS[0], lead.lower()))


def _named(axes: dict[str, xr.Variable], patterns: tuple[str, ...], standard_name: str) -> str | None:
    found = [name for pattern in patterns for name in axes if re.fullmatch(pattern, name.lower())]
    found += [name for name in axes if attribute(axes[name], "standard_name") == standard_name]
    return found[0] if found else None
