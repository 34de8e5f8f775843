"""Study A's ensemble, 62 folds of 200 seeds, as one stack and as a loop of scikit-learn's MLPRegressor.

Both train the same networks for the same epochs, on the same rows, with Adam on one core. The loop is timed
on `--peer-seeds` of each fold's 200 seeds, and its time multiplied up. Runs on the simulated ocean.
"""

import argparse
import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from sstcast.climate.regions import INDO_PACIFIC
from sstcast.data.datasets import wpshrl
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Eofs
from sstcast.hindcast import Hindcast, Plan, Strict, TwoWay, plan
from sstcast.models.nets import Net
from sstcast.verify.scores import correlation

SEEDS, BLOCKS, EPOCHS, RATE, DECAY = 200, 5, 300, 0.01, 0.3


def time_stack(prepared: Plan, device: str) -> tuple[float, Hindcast]:
    net = Net(
        "mlp", hidden=4, screen=6, seeds=SEEDS, keep=10, blocks=BLOCKS, epochs=1, batch_size=None, patience=None,
        learning_rate=RATE, weight_decay=DECAY, init_scale=0.3, device=device, threads=1,
    )  # fmt: skip
    prepared.run(net)  # imports Lightning and wakes the device
    start = time.perf_counter()
    result = prepared.run(net.set_params(epochs=EPOCHS))
    return time.perf_counter() - start, result


def time_loop(prepared: Plan, stacked: Hindcast, seeds: int, shuffle: bool) -> tuple[float, np.ndarray]:
    """Seconds for all 200 seeds, and the anomalies that the mean of those that ran forecasts."""
    seconds, anomalies = 0.0, []
    for training, fold, preparation, forecaster in zip(
        prepared.sets, prepared.folds, prepared.preparations, stacked.forecasters, strict=True
    ):
        inputs, inner = forecaster.model.inputs_[0], training.inner_folds(BLOCKS)
        test = preparation.predictor_scaling.apply(preparation.predictors[fold.test])[:, 0, inputs]
        forecasts = []
        for seed in range(seeds):
            rows = inner[seed % BLOCKS].train
            peer = MLPRegressor(
                hidden_layer_sizes=(4,), activation="tanh", alpha=DECAY * len(rows) / 2, learning_rate_init=RATE,
                max_iter=EPOCHS, n_iter_no_change=EPOCHS, shuffle=shuffle, random_state=seed,
            )  # fmt: skip
            start = time.perf_counter()
            peer.fit(training.x[rows, 0][:, inputs], training.y[rows, 0])
            seconds += time.perf_counter() - start
            forecasts.append(peer.predict(test))
        anomalies.append(preparation.target_scaling.undo(np.mean(forecasts, axis=0)))
    return seconds * SEEDS / seeds, np.array(anomalies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-seeds", type=int, default=BLOCKS)
    parser.add_argument("--device", default="cpu", help="for the stack")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)

    prepared = plan(wpshrl(SimulatedOcean()), Eofs(INDO_PACIFIC), TwoWay(1992), Strict(), by_month=False)
    with threadpool_limits(1):
        ours, result = time_stack(prepared, arguments.device)
        # By default MLPRegressor shuffles even a single batch, which takes half its time.
        peers = {
            name: time_loop(prepared, result, arguments.peer_seeds, shuffle)
            for name, shuffle in (("MLPRegressor loop", True), ("the same, shuffle=False", False))
        }
    observed = result.predictions.observed - result.predictions.baseline
    print(f"{len(prepared.folds)} folds x {SEEDS} seeds, {EPOCHS} epochs, simulated ocean")
    print(f"{'stack on ' + arguments.device:24} {ours:7.2f} s  cor {result.predictions.scores()['cor']:.3f}")
    for name, (seconds, anomalies) in peers.items():
        cor = correlation(observed, anomalies).item()
        print(f"{name:24} {seconds:7.2f} s  cor {cor:.3f}  the stack is {seconds / ours:.0f} times faster")


if __name__ == "__main__":
    main()
