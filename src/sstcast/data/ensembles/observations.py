"""Observations that are kept beside forecasts, on the same starts and leads, as a record in time."""

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, to_dates
from sstcast.data.ensembles.ensemble import Ensemble
from sstcast.errors import InputError


def as_record(ensembles: list[Ensemble], key: str) -> xr.Dataset:
    """Along `time`, with its bounds. A month that two starts reach must have one value."""
    ensemble = ensembles[0]
    refusal = f"{ensemble.label}: {ensemble.variable!r} is a forecast, and {key} takes observations: it has"
    advice = f"name them in {key}.variable or {key}.path"
    if len(ensembles) > 1 or ensemble.parts[0].member_count > 1:
        raise InputError(f"{refusal} several {'models' if len(ensembles) > 1 else 'members'}; {advice}")

    columns, starts = ensemble.columns(None), np.array(list(ensemble.leads))
    by_month: dict[int, np.ndarray] = {}
    for lead in ensemble.every_lead:
        means = ensemble.read(starts, lead, columns)
        for month, values in zip(starts[means.members > 0] + lead, means.values[means.members > 0], strict=True):
            if not np.allclose(by_month.setdefault(month, values), values, rtol=1e-4, equal_nan=True):
                raise InputError(f"{refusal} different values for {month_label(month)}; {advice}")
    if not by_month:
        raise InputError(f"{ensemble.label}: every value of {ensemble.variable!r} is missing")

    months = np.array(sorted(by_month))
    record = columns.placed(np.array([by_month[month] for month in months]), "time")
    if record.sizes.get("station") == 1:
        record = record.squeeze("station", drop=True)
    dataset = xr.Dataset({ensemble.variable: record.assign_attrs(units=ensemble.units)}, {"time": to_dates(months)})
    if ensemble.span > 1:
        dataset["time_bnds"] = ("time", "edge"), to_dates(months[:, None] + [0, ensemble.span])
    return dataset
