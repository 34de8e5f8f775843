"""What an outlook's anomaly is made of."""

import numpy as np
import pandas as pd

from sstcast.explain.attribution import attribute
from sstcast.hindcast.outlook import Outlook
from sstcast.verify.scores import mean

SHAP_BACKGROUND = 32
TREND, REST = "trend", "rest"


def outlook_drivers(outlook: Outlook, *, seed: int = 0, threads: int | None = None) -> pd.DataFrame:
    """A row for each case, which adds up to its anomaly; of many places, to their mean anomaly.

    `trend` is how far the baseline has moved since the normal years, or the model's own trend, and each predictor has
    its Shapley value. `rest` is what the model would forecast for those years, on average, less their normal.
    """
    rows = []
    for result, normal, normal_rows in zip(outlook.results, outlook.normal, outlook.normal_rows, strict=True):
        plan = result.plan
        baseline = result.forecasters[-1].baseline
        found = attribute(result, plan.tested[-1:], background=SHAP_BACKGROUND, seed=seed, threads=threads)
        predictors = found.values.iloc[0]
        weighed_trend = predictors.pop(TREND) if TREND in predictors and plan.preparations[-1].weighs_trend else 0.0
        predictors = predictors.rename({name: f"{name} (predictor)" for name in (TREND, REST)})
        observed = np.isfinite(plan.samples.observed[normal_rows])
        normal_baseline = mean(np.where(observed, baseline.at(plan.samples.timing.time[normal_rows]), np.nan))
        trend = weighed_trend + float(mean(baseline.at(result.predictions.time[-1:])[0] - normal_baseline))
        anomaly = float(mean(result.predictions.forecast[-1] - normal))
        rows.append({TREND: trend, **predictors, REST: anomaly - trend - predictors.sum()})
    table = pd.DataFrame(rows).fillna(0)
    return table[[*table.columns.drop(REST), REST]]
