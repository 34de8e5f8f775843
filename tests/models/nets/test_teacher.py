"""Pre-training and fine-tuning on each device, with no files of simulations."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from sstcast.errors import InputError
from sstcast.models.nets import Net
from sstcast.models.nets.architectures import GRU
from sstcast.models.nets.fine_tuning import LEARNING_RATE, STEPS, FineTunable
from sstcast.models.nets.pretraining import Corpus, Input, Learnt, Pretrainer, pretrain
from sstcast.settings.commands import Pretrain
from tests.models.nets.test_net import training_set
from tests.models.nets.twins import DEVICES, twin

NET = GRU(steps=2, predictors=2, hidden=4)
SETTINGS = Pretrain(hidden=NET.hidden, epochs=2, learning_rate=0.03)


def corpus():
    """The next row's target is this row's first input."""
    series = np.random.default_rng(0).normal(size=(500, 2))
    fit, held = np.arange(1, 400), np.arange(400, 499)
    return Corpus([Input(series, np.eye(2)[[1, 0]])], np.roll(series[:, :1], 1), np.array([1]), fit, held, held % 2)


@pytest.mark.parametrize("device", DEVICES)
def test_pretraining_learns_a_known_rule_and_resumes_as_if_never_stopped(device, tmp_path):
    def interrupt(_):
        raise InterruptedError

    whole = pretrain(NET, corpus(), SETTINGS, tmp_path / "whole.npz", device=device)
    assert whole.held_loss[-1] < 0.1  # of the variance
    with pytest.raises(InterruptedError):
        pretrain(NET, corpus(), SETTINGS, tmp_path / "cut.npz", device=device, on_epoch=interrupt)
    assert_allclose(pretrain(NET, corpus(), SETTINGS, tmp_path / "cut.npz", device=device).body, whole.body, atol=1e-5)


def test_pretraining_that_does_not_fit_in_memory_names_its_settings(monkeypatch, tmp_path):
    def run_out(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Pretrainer, "_squares", run_out)
    with pytest.raises(InputError, match=r"pretrain\.hidden=4 does not fit in memory"):
        pretrain(NET, corpus(), SETTINGS, tmp_path / "network.npz", device="cpu")


@pytest.mark.parametrize("device", DEVICES)
def test_fine_tuning_goes_on_from_the_teachers_weights_as_a_plain_loop_does(device):
    training, weights = training_set(predictors=3, targets=[0]), GRU(2, 3, 4).initial_weights(7)
    learnt = Learnt(weights[:-5], weights[None, None, -5:], *np.ones((3, 1)))
    net = FineTunable.like(Net("gru", options={"memory": 0}, device=device), SETTINGS)
    (tuned,) = net.starting_from(learnt, learnt.heads[0], inputs=3).fit_folds([training])

    module = twin(GRU(2, 3, 4), torch.tensor(weights))
    adam = torch.optim.Adam(module.parameters(), LEARNING_RATE)
    x, y = torch.tensor(training.x).float(), torch.tensor(training.y).float()
    for _ in range(STEPS):
        adam.zero_grad()
        (module(x) - y).square().mean().backward()
        adam.step()
    assert_allclose(tuned.predict(training.x), module(x).detach(), atol=1e-4)
