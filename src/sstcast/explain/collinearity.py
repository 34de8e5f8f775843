"""How much the series of a task repeat one another."""

from itertools import combinations

import numpy as np
import pandas as pd

from sstcast.verify.uncertainty import correlation_p_value


def correlation_p_values(series: pd.DataFrame) -> pd.DataFrame:
    """For every pair of columns, allowing for their autocorrelation."""
    table = pd.DataFrame(0.0, series.columns, series.columns)
    for one, other in combinations(series.columns, 2):
        p_value = correlation_p_value(series[one].to_numpy(), series[other].to_numpy())
        table.loc[one, other] = table.loc[other, one] = p_value
    return table


def variance_inflation(series: pd.DataFrame) -> pd.Series:
    """1 / (1 - R²) of each column regressed on the others."""
    correlations = series.corr().fillna(0).to_numpy()
    return pd.Series(np.linalg.pinv(correlations).diagonal(), series.columns)
