"""Pre-training a GRU on a device, against the same on one core of the CPU.

The network and the batches are those of `pretrain`'s defaults. The simulations are 40 modes that each persist at its
own rate, so no file is needed. The skill is on samples that were held out.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Side, compare, network_options, one_core, timed
from scipy.signal import lfilter

from sstcast.models.nets.architectures import GRU
from sstcast.models.nets.pretraining import Corpus, Input, pretrain
from sstcast.settings.commands import Pretrain

MODES, STEPS, LEADS, EPOCHS = 40, 12, np.arange(1, 13), 3


def simulations(samples: int) -> Corpus:
    noise = np.random.default_rng(0).normal(size=(MODES, STEPS + samples + LEADS.max()))
    persistence = np.linspace(0.6, 0.95, MODES)
    series = np.column_stack([lfilter([1], [1, -kept], own) for kept, own in zip(persistence, noise, strict=True)])
    series /= series.std()
    fit, held = np.split(STEPS + np.arange(samples), [samples * 9 // 10])
    return Corpus([Input(series, np.eye(STEPS)[::-1].copy())], series, LEADS, fit, held, np.zeros(len(held), int))


def side(name: str, corpus: Corpus, device: str, epochs: int) -> Side:
    settings = Pretrain(epochs=epochs, patience=epochs)
    net = GRU(STEPS, MODES, settings.hidden)
    with TemporaryDirectory() as folder:
        checkpoint = Path(folder) / "network.npz"
        seconds, learnt = timed(lambda: pretrain(net, corpus, settings, checkpoint, device=device), wall=True)
    return Side(name, seconds, 1 - learnt.held_loss.min())


def main() -> None:
    parser = network_options(__doc__, EPOCHS)
    parser.add_argument("--samples", type=int, default=100_000)
    arguments = parser.parse_args()
    corpus, device, epochs = simulations(arguments.samples), arguments.device, arguments.epochs
    with one_core():
        side("a warm-up", simulations(10), device, 1)
        ours, on_a_core = side("sstcast", corpus, device, epochs), side("the same on one core", corpus, "cpu", epochs)
    job = f"Pre-training a GRU on {arguments.samples:,} samples, {epochs} epochs, {device}"
    compare(job, ours, [on_a_core], skill="msss", tolerance=arguments.tolerance, goal=arguments.goal)


if __name__ == "__main__":
    main()
