"""How each forecast would change with the SST of each cell."""

import numpy as np
import xarray as xr

from sstcast.hindcast import Hindcast


def sensitivity(result: Hindcast) -> xr.Dataset:
    """For each tested year of a seasonal task, from that year's own model, to the season's mean SST.

    For a linear model, `sensitivity` times `sst_anomaly`, summed over the grid, is the forecast less `intercept`.
    """
    plan = result.plan
    record, time = plan.task.predictors, plan.samples.timing.time
    parts = []
    for (_, test), prepared, forecaster in zip(plan.folds, plan.preparations, result.forecasters, strict=True):
        x, inputs = prepared.predictors[test], plan.samples.inputs[test]
        # Warming every month of the season alike moves every step of the predictors alike.
        slopes = prepared.extractor.to_columns(forecaster.gradient(x).sum(axis=1))
        anomaly = (record.values[inputs] - prepared.predictor_baseline.at(record.months[inputs])).mean(axis=1)
        intercept = (forecaster.baseline.at(time[test]) + forecaster.anomaly(np.zeros_like(x)))[:, 0]
        parts.append((np.where(np.isnan(anomaly), np.nan, slopes), anomaly, intercept))
    slopes, anomaly, intercept = map(np.concatenate, zip(*parts, strict=True))
    units, predictions = plan.task.units, result.predictions
    return xr.Dataset(
        {
            "sensitivity": record.columns.on_grid(slopes, "year").assign_attrs(
                long_name="change in the forecast for 1 °C more in one cell", units=f"{units} / °C"
            ),
            "sst_anomaly": record.columns.on_grid(anomaly, "year").assign_attrs(units="degC"),
            "intercept": ("year", intercept, {"long_name": "forecast for no SST anomaly", "units": units}),
            **{
                name: ("year", getattr(predictions, name)[:, 0], {"units": units})
                for name in ("forecast", "observed", "baseline")
            },
        },
        coords={"year": predictions.time // 12},
    )
