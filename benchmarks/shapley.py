"""Exact Shapley values of the GRU on the simulated PDO: sstcast against `shap.explainers.Exact`, on one core.

Both call the same fitted model on the same samples and background, so only the explainers differ.
"""

import time

import numpy as np
import shap
from threadpoolctl import threadpool_limits

from sstcast.data.datasets import pdo
from sstcast.data.simulated import SimulatedOcean
from sstcast.explain.attribution import evenly, representative
from sstcast.explain.shapley import shapley
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcast
from sstcast.models.nets import Net


def main() -> None:
    result = hindcast(pdo(SimulatedOcean()), Lags(), Net("gru", epochs=5, device="cpu"), Holdout(1982))
    predictors, (fold,) = result.plan.preparations[0].predictors, result.plan.folds
    x, background = predictors[evenly(fold.test, 120)], representative(predictors[fold.train], 32)
    pool, players = np.concatenate([x, background]), np.arange(x.shape[2])

    def predict(rows: np.ndarray) -> np.ndarray:
        return result.forecasters[0].anomaly(rows)[:, 0]

    # shap masks one number for each predictor: the row that all its lags are read from.
    numbers = np.arange(len(pool), dtype=float)[:, None].repeat(len(players), axis=1)
    peer = shap.explainers.Exact(
        lambda rows: predict(pool[rows.astype(int), :, players].transpose(0, 2, 1)),
        shap.maskers.Independent(numbers[len(x) :]),
    )
    peer(numbers[:1], silent=True)  # compiles its loops, which is not counted
    with threadpool_limits(1):
        start = time.perf_counter()
        ours = shapley(predict, x, background).values
        middle = time.perf_counter()
        theirs = peer(numbers[: len(x)], silent=True).values
        end = time.perf_counter()
    ratio = (end - middle) / (middle - start)
    print(f"{len(x)} samples, {len(players)} predictors, {len(background)} background samples, simulated ocean")
    print(f"sstcast {middle - start:.2f} s, shap {end - middle:.2f} s: {ratio:.2f} times faster")
    print(f"largest difference {np.abs(ours - theirs).max():.1e}")


if __name__ == "__main__":
    main()
