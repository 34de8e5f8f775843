"""Exact Shapley values of the GRU on the simulated PDO: sstcast against `shap.explainers.Exact`, on one core.

All explain the same ensemble, with the same samples and background. shap calls it first as ten `nn.GRU`s that hold its
weights, and then as sstcast's own model, where only the explainers differ.
"""

from collections.abc import Callable

import numpy as np
import shap
import torch
from harness import Side, compare, one_core, timed
from plain_gru import PlainGRU, floats

from sstcast.data.datasets import pdo
from sstcast.data.simulated import SimulatedOcean
from sstcast.explain.attribution import evenly, representative
from sstcast.explain.shapley import Predict, shapley
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcast
from sstcast.hindcast.forecaster import Forecaster
from sstcast.models.nets import Net
from sstcast.models.scaling import Scaling

SAMPLES, BACKGROUND, REPEATS = 120, 32, 3


def with_torchs_layers(forecaster: Forecaster) -> Predict:
    net = forecaster.model
    modules = [PlainGRU(len(forecaster.names), net.hidden) for _ in net.weights_[0]]
    for module, weights in zip(modules, net.weights_[0], strict=True):
        torch.nn.utils.vector_to_parameters(torch.tensor(weights), module.parameters())

    @torch.inference_mode()
    def predict(rows: np.ndarray) -> np.ndarray:
        x = floats(Scaling(*net.x_scaling_).apply(forecaster.predictor_scaling.apply(rows)))
        mean = torch.stack([module(x) for module in modules]).mean(dim=0).numpy()
        return forecaster.target_scaling.undo(Scaling(*net.y_scaling_).undo(mean))[:, 0]

    return predict


def shaps_explainer(predict: Predict, x: np.ndarray, background: np.ndarray) -> Callable[[], np.ndarray]:
    """shap masks one number for each predictor: the row that all its lags are read from."""
    pool, players = np.concatenate([x, background]), np.arange(x.shape[2])
    numbers = np.arange(len(pool), dtype=float)[:, None].repeat(len(players), axis=1)
    explainer = shap.explainers.Exact(
        lambda rows: predict(pool[rows.astype(int), :, players].transpose(0, 2, 1)),
        shap.maskers.Independent(numbers[len(x) :]),
    )
    explainer(numbers[:1], silent=True)  # compiles its loops, which is not counted
    return lambda: explainer(numbers[: len(x)], silent=True).values


def main() -> None:
    with one_core():
        net = Net("gru", linear_start=False, epochs=5, device="cpu", threads=1)
        result = hindcast(pdo(SimulatedOcean()), Lags(), net, Holdout(1982))
        (forecaster,), (fold,) = result.forecasters, result.plan.folds
        predictors = result.plan.preparations[0].windows[:]
        x, background = predictors[evenly(fold.test, SAMPLES)], representative(predictors[fold.train], BACKGROUND)

        def predict(rows: np.ndarray) -> np.ndarray:
            return forecaster.anomaly(rows)[:, 0]

        explainers = {
            "sstcast": lambda: shapley(predict, x, background).values,
            "shap on nn.GRU": shaps_explainer(with_torchs_layers(forecaster), x, background),
            "shap on sstcast's model": shaps_explainer(predict, x, background),
        }
        found = {name: timed(explain, repeats=REPEATS) for name, explain in explainers.items()}
    _, reference = found["shap on nn.GRU"]
    ours, *peers = (
        Side(name, seconds, 1 - np.abs(values - reference).max() / np.abs(reference).max())
        for name, (seconds, values) in found.items()
    )
    job = f"Exact Shapley values of the GRU: {len(x)} samples, {x.shape[2]} predictors, background of {BACKGROUND}"
    compare(job, ours, peers, skill="agreement", tolerance=1e-5)


if __name__ == "__main__":
    main()
