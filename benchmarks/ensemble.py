"""Study A's ensemble, 62 folds of 200 seeds: one stack against an `MLPRegressor` loop and `torch.func.vmap`.

All train networks of one size for the same epochs, on the same rows and screened inputs, with Adam on one core. The
loop is timed on `--peer-seeds` of each fold's 200 seeds, and its time multiplied up. vmap runs in full, its seeds
sharing their inputs and its folds in chunks that fit the cache. A peer's time is that of training alone; sstcast's
includes screening, the held-out loss of every epoch, and the forecasts. Runs on the simulated ocean.
"""

from typing import NamedTuple

import numpy as np
import torch
from harness import Side, compare, network_options, one_core, timed
from plain_gru import floats
from sklearn.neural_network import MLPRegressor
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap
from torch.nn.utils.rnn import pad_sequence

from sstcast.climate.regions import INDO_PACIFIC
from sstcast.data.datasets import wpshrl
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Eofs
from sstcast.hindcast import Hindcast, Strict, TwoWay, plan
from sstcast.models.nets import Net
from sstcast.models.scaling import Scaling
from sstcast.verify.scores import correlation

INPUTS, HIDDEN, SEEDS, KEEP, BLOCKS, EPOCHS, RATE, DECAY, INIT_SCALE = 6, 4, 200, 10, 5, 300, 0.01, 0.3, 0.3


class Block(NamedTuple):
    """One inner fold of one fold: standardised, and with the screened inputs only."""

    x: np.ndarray
    y: np.ndarray
    held_x: np.ndarray
    held_y: np.ndarray
    test_x: np.ndarray


def blocks_of(stacked: Hindcast) -> list[Block]:
    prepared, blocks = stacked.plan, []
    for training, fold, preparation, forecaster in zip(
        prepared.sets, prepared.folds, prepared.preparations, stacked.forecasters, strict=True
    ):
        net, test = forecaster.model, preparation.predictor_scaling.apply(preparation.windows[fold.test])
        x, test = (Scaling(*net.x_scaling_).apply(rows)[:, 0, net.inputs_[0]] for rows in (training.x, test))
        y = Scaling(*net.y_scaling_).apply(training.y)[:, 0]
        blocks += [Block(x[fit], y[fit], x[held], y[held], test) for fit, held in training.inner_folds(BLOCKS)]
    return blocks


def skill(stacked: Hindcast, outputs: list[np.ndarray]) -> float:
    """Of the mean of each fold's blocks, from each block's standardised forecast."""
    anomalies = [
        forecaster.target_scaling.undo(Scaling(*forecaster.model.y_scaling_).undo(own))
        for forecaster, own in zip(stacked.forecasters, np.reshape(outputs, (-1, BLOCKS, 1)).mean(axis=1), strict=True)
    ]
    return correlation(stacked.predictions.observed - stacked.predictions.baseline, np.array(anomalies)).item()


def loop(blocks: list[Block], epochs: int, seeds: int, shuffle: bool) -> tuple[float, list[np.ndarray]]:
    """Seconds for all the seeds, and the mean forecast of the `seeds` of each block that ran."""

    def fit(block: Block, seed: int) -> MLPRegressor:
        return MLPRegressor(
            hidden_layer_sizes=(HIDDEN,), activation="tanh", alpha=DECAY * len(block.y) / 2, learning_rate_init=RATE,
            max_iter=epochs, n_iter_no_change=epochs, shuffle=shuffle, random_state=seed,
        ).fit(block.x, block.y)  # fmt: skip

    seconds, fitted = timed(
        lambda: [[fit(block, seed * BLOCKS + n % BLOCKS) for seed in range(seeds)] for n, block in enumerate(blocks)]
    )
    outputs = [np.mean([peer.predict(b.test_x) for peer in own], axis=0) for b, own in zip(blocks, fitted, strict=True)]
    return seconds * SEEDS / (seeds * BLOCKS), outputs


def vmapped(blocks: list[Block], epochs: int, chunk: int, device: str) -> tuple[float, list[np.ndarray]]:
    """Seconds, and the mean forecast of each block's best seeds."""
    modules = [
        nn.Sequential(nn.Linear(INPUTS, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1)) for _ in range(SEEDS // BLOCKS)
    ]
    initial, _ = stack_module_state(modules)
    over_seeds = vmap(lambda weights, x: functional_call(modules[0], weights, x)[:, 0], in_dims=(0, None))
    forward = vmap(over_seeds)  # [block, row, input] to [block, seed, row]

    def padded(arrays: tuple[np.ndarray, ...]) -> Tensor:
        return pad_sequence([floats(array) for array in arrays], batch_first=True).to(device)

    def train(some: list[Block]) -> np.ndarray:
        xs, ys, held_xs, held_ys, test_xs = zip(*some, strict=True)
        fit, held = (
            (padded(x), padded(y)[:, None], padded([np.full(len(own), 1 / len(own)) for own in y])[:, None])
            for x, y in ((xs, ys), (held_xs, held_ys))
        )
        weights = {
            name: (INIT_SCALE * each.detach().expand(len(some), *each.shape)).to(device).requires_grad_()
            for name, each in initial.items()
        }

        def losses(x: Tensor, y: Tensor, row_weights: Tensor) -> Tensor:
            return ((forward(weights, x) - y).square() * row_weights).sum(dim=2)

        adam = torch.optim.Adam(weights.values(), RATE, weight_decay=DECAY, fused=True)
        for _ in range(epochs):
            adam.zero_grad()
            losses(*fit).sum().backward()
            adam.step()
        with torch.no_grad():
            best = losses(*held).argsort()[:, : KEEP // BLOCKS, None]
            return forward(weights, padded(test_xs)).take_along_dim(best, dim=1).mean(dim=1).cpu().numpy()

    order = np.argsort([len(block.y) for block in blocks])  # like with like, so that little is padding
    chunks = [[blocks[number] for number in order[first : first + chunk]] for first in range(0, len(blocks), chunk)]
    seconds, outputs = timed(lambda: np.concatenate([train(some) for some in chunks]), wall=device != "cpu")
    return seconds, list(outputs[order.argsort()])


def main() -> None:
    parser = network_options(__doc__, EPOCHS)
    parser.add_argument("--peer-seeds", type=int, default=BLOCKS, choices=range(BLOCKS, SEEDS + 1, BLOCKS), metavar="N")
    parser.add_argument("--vmap-chunk", type=int, default=80, help="inner folds at a time; a GPU takes all 310")
    arguments = parser.parse_args()
    device, epochs, seeds = arguments.device, arguments.epochs, arguments.peer_seeds // BLOCKS

    net = Net(
        "mlp", hidden=HIDDEN, screen=INPUTS, seeds=SEEDS, keep=KEEP, blocks=BLOCKS, epochs=1, batch_size=None,
        patience=None, learning_rate=RATE, weight_decay=DECAY, init_scale=INIT_SCALE, device=device, threads=1,
        linear_start=False,
    )  # fmt: skip
    torch.manual_seed(0)
    with one_core():
        prepared = plan(wpshrl(SimulatedOcean()), Eofs(INDO_PACIFIC), TwoWay(1992), Strict(), by_month=False, threads=1)
        blocks = blocks_of(prepared.run(net))  # also imports Lightning and wakes the device
        vmapped(blocks[:1], epochs, 1, device)
        ours, result = timed(lambda: prepared.run(net.set_params(epochs=epochs)), wall=device != "cpu")
        peers = {
            "MLPRegressor loop": loop(blocks, epochs, seeds, shuffle=True),
            # By default MLPRegressor shuffles even a single batch, which takes half its time.
            "the same, shuffle=False": loop(blocks, epochs, seeds, shuffle=False),
            "vmap": vmapped(blocks, epochs, arguments.vmap_chunk if device == "cpu" else len(blocks), device),
        }
    compare(
        f"Study A's ensemble: {len(prepared.folds)} folds x {SEEDS} seeds, {epochs} epochs, {device}",
        Side("sstcast", ours, result.predictions.scores()["cor"]),
        [Side(name, seconds, skill(result, outputs)) for name, (seconds, outputs) in peers.items()],
        skill="cor",
        tolerance=arguments.tolerance,
        goal=arguments.goal,
    )


if __name__ == "__main__":
    main()
