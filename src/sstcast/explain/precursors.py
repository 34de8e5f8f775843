"""What the field looks like before a high forecast."""

import numpy as np
import xarray as xr

from sstcast.climate.anomalies import Climatology
from sstcast.data.task import Driver
from sstcast.hindcast import Hindcast
from sstcast.verify.scores import mean

MONTHS_BEFORE = (12, 6, 3, 0)  # the last month read
LEAST_YEARS = 3  # fewer leave next to nothing beside their annual cycle and their trend


def precursors(result: Hindcast, field: Driver) -> xr.DataArray | None:
    """The field's anomalies regressed on the test's forecasts, for one standard deviation of those.

    Both lose the annual cycle and the trend of the test years. None if those are too few, or the forecasts never vary.
    """
    starts = result.plan.samples.timing.last_usable[result.plan.tested]
    has_all = starts - max(MONTHS_BEFORE) >= field.months[0]
    starts, forecast = starts[has_all], result.predictions.forecast[has_all]
    if len(starts) < 12 * LEAST_YEARS:
        return None

    def anomalies(values: np.ndarray) -> np.ndarray:
        return values - Climatology.fit(starts, values).at(starts)

    forecast = anomalies(forecast)
    if not (spread := float(forecast.std())) > 1e-9:
        return None
    patterns = []
    for months in MONTHS_BEFORE:
        rows = field.months.searchsorted(starts - months)
        patterns.append(np.hstack([mean(forecast / spread * anomalies(block[rows])) for block in field.blocks()]))
    maps = field.columns.placed(np.array(patterns, np.float32), "months_before").rename("precursor")
    return maps.assign_coords(months_before=list(MONTHS_BEFORE)).assign_attrs(
        long_name="anomaly, that many months before the last one read, when the forecast is higher by `effect`",
        units=field.units,
        effect=spread,
    )
