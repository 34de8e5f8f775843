"""A ridge hindcast of 10,000 cells from 20 indices, in 62 folds, on one core.

Each side removes the fold's own trends, standardises, fits with the same penalty, and forecasts the fold's year.
sstcast also makes its four reference forecasts, with the earned trend that two of them need, which the
scikit-learn pipeline does not.
"""

import numpy as np
from harness import Side, compare, one_core, require, timed
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sstcast.data.record import Columns, Record
from sstcast.data.task import Driver, Task
from sstcast.extractors import Lags
from sstcast.hindcast import Hindcast, Pipeline, Strict, TwoWay
from sstcast.models import Ridge

YEARS, INDICES, CELLS, ALPHA = np.arange(1961, 2023), 20, 10_000, 30.0


def main() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(len(YEARS), INDICES))
    y = x[:, :3] @ rng.normal(size=(3, CELLS)) + rng.normal(size=(len(YEARS), CELLS)) + 0.02 * (YEARS[:, None] - 1990)

    def ours() -> Hindcast:
        predictors = Record(12 * YEARS + 1, x, Columns(np.arange(INDICES).astype(str)))
        target = Record(12 * YEARS + 5, y, Columns(np.arange(CELLS).astype(str)))
        task = Task("cells", "cells", "", Driver.of(predictors, season_length=1), target, predictors.months)
        return Pipeline(
            task, Lags(), Ridge(ALPHA, threads=1), TwoWay(1992), Strict(), threads=1, baseline="trend"
        ).run()

    def theirs(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        x_trend, y_trend = (linear_model.LinearRegression().fit(YEARS[train, None], each[train]) for each in (x, y))
        anomalies = x - x_trend.predict(YEARS[:, None])
        model = make_pipeline(StandardScaler(), linear_model.Ridge(ALPHA))
        model.fit(anomalies[train], y[train] - y_trend.predict(YEARS[train, None]))
        return model.predict(anomalies[test]) + y_trend.predict(YEARS[test, None])

    with one_core():
        seconds, result = timed(ours, repeats=3)
        peer_seconds, forecast = timed(lambda: np.vstack([theirs(*fold) for fold in result.plan.folds]), repeats=3)
    require(np.allclose(forecast, result.predictions.forecast), "the forecasts differ")
    sides = [
        Side(name, time, 1 - ((own - y) ** 2).mean() / y.var(axis=0).mean())
        for name, time, own in (
            ("sstcast", seconds, result.predictions.forecast),
            ("scikit-learn", peer_seconds, forecast),
        )
    ]
    compare(f"Ridge for {CELLS:,} cells in {len(YEARS)} folds", sides[0], sides[1:], skill="R²", tolerance=1e-9)


if __name__ == "__main__":
    main()
