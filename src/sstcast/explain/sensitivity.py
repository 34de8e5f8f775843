"""How each forecast would change with the SST of each cell."""

from dataclasses import replace
from typing import cast

import numpy as np
import xarray as xr

from sstcast.hindcast import Hindcast
from sstcast.hindcast.ocean import OceanDriver, OceanForecast


def sensitivity(result: Hindcast) -> xr.Dataset:
    """For each tested year, from that year's own model, to the first field's mean over the months that it reads.

    Of a monthly task, the year's first sample. For a linear model of a season's mean, `sensitivity` times
    `sst_anomaly`, summed over the grid, is the forecast less `intercept`.
    """
    plan, predictions = result.plan, result.predictions
    record = plan.task.predictors[0]
    time = plan.samples.timing.time
    years, firsts = np.unique(predictions.time // 12, return_index=True)
    parts = []
    for fold, prepared, forecaster in zip(plan.folds, plan.preparations, result.forecasters, strict=True):
        test = np.intersect1d(fold.test, plan.tested[firsts])
        extractor = prepared.extractor
        inputs = prepared.windows.inputs[0][test]
        # Warming every month alike moves every step of the predictors alike.
        gradient = forecaster.gradient(prepared.windows[test], time[test]).sum(axis=1)
        slopes = extractor.to_columns(gradient[:, : len(extractor.names_)])
        first = prepared.windows.extractions[0]
        blocks = record.without_scattered_gaps(first.view.baseline_rows).blocks()
        anomaly = np.hstack([first.view.anomalies(block)[inputs].mean(axis=1) for block in blocks])
        extractions = [replace(first, series=first.kept_trend), *prepared.windows.extractions[1:]]
        roles = np.array([feature.role for feature in prepared.features])
        for number, driver in enumerate(plan.task.predictors):
            if driver.role == "near":  # the same field, read again
                slopes += extractions[number].extractor().to_columns(gradient[:, roles == "near"])
                extractions[number] = replace(extractions[number], series=extractions[number].kept_trend)
            if isinstance(driver, OceanDriver) and driver.projection.field.values is record.values:
                ocean = cast(OceanForecast, extractions[number].extractor())
                for slope, of_ocean, window in zip(slopes, gradient[:, roles == "ocean"], inputs, strict=True):
                    slope += ocean.on_cells(of_ocean, window)
                extractions[number] = replace(extractions[number], series=extractions[number].kept_trend)
        without_field = replace(prepared.windows, extractions=extractions)[test]
        intercept = (forecaster.baseline.at(time[test]) + forecaster.anomaly(without_field, time[test]))[:, 0]
        parts.append((np.where(np.isnan(anomaly), np.nan, slopes), anomaly, intercept))
    slopes, anomaly, intercept = map(np.concatenate, zip(*parts, strict=True))
    units = plan.task.units
    field_units = record.units
    return xr.Dataset(
        {
            "sensitivity": record.columns.placed(slopes, "year").assign_attrs(
                long_name=f"change in the forecast for 1 {field_units} more in one cell",
                units=f"{units} / {field_units}",
            ),
            "sst_anomaly": record.columns.placed(anomaly, "year").assign_attrs(units=field_units),
            "intercept": ("year", intercept, {"long_name": "forecast for no anomaly of the field", "units": units}),
            **{
                name: ("year", getattr(predictions, name)[firsts, 0], {"units": units})
                for name in ("forecast", "observed", "baseline")
            },
        },
        coords={"year": years},
    )
