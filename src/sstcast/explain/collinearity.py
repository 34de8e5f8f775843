"""How much the series of a task repeat one another."""

from itertools import combinations

import numpy as np
import pandas as pd

from sstcast.verify.uncertainty import correlation_p_value


def correlation_p_values(series: pd.DataFrame) -> pd.DataFrame:
    """For every pair of columns, allowing for their autocorrelation."""
    table = pd.DataFrame(0.0, series.columns, series.columns)
    for a, b in combinations(series.columns, 2):
        table.loc[a, b] = table.loc[b, a] = correlation_p_value(series[a].to_numpy(), series[b].to_numpy())
    return table


def variance_inflation(series: pd.DataFrame) -> pd.Series:
    """1 / (1 - R²) of each column regressed on the others."""
    return pd.Series(np.linalg.pinv(series.corr().fillna(0).to_numpy()).diagonal(), series.columns)
