from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.datasets import pdo
from sstcast.data.samples import Fold, Timing
from sstcast.data.simulated import SimulatedOcean
from sstcast.errors import InputError
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcast
from sstcast.models import TrainingSet
from sstcast.models.base import FitJob
from sstcast.models.nets import Net, stack
from tests.models.nets.twins import DEVICES


def training_set(rows=80, predictors=5, targets=slice(None)):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 2, predictors))
    y = np.column_stack([x[:, 1, 2], -x[:, 0, 0]]) + 0.3 * rng.normal(size=(rows, 2))

    def divide(timing, blocks):
        every = np.arange(len(timing.time))
        return [Fold(np.setdiff1d(every, held), held) for held in np.array_split(every, blocks)]

    return TrainingSet(x, y[:, targets], Timing(*[np.arange(rows)] * 5), divide)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "settings", [{"architecture": "gru"}, {"architecture": "mlp", "linear_start": False, "screen": 2, "keep": 3}]
)
def test_folds_and_targets_in_one_stack_equal_each_on_its_own(settings, device):
    net = Net(**settings, seeds=7, epochs=12, batch_size=16, patience=2, weight_decay=0.01, device=device)
    sets = [training_set(60), training_set(80), training_set(70, predictors=3)]
    for together, training in zip(net.fit_folds(sets), sets, strict=True):
        rows, _, predictors = training.x.shape
        for target in (0, 1):
            (alone,) = net.fit_folds([training_set(rows, predictors, [target])])
            forecast = together.predict(training.x)[:, target]
            assert_allclose(forecast, alone.predict(training.x)[:, 0], atol=1e-4)
            assert np.corrcoef(forecast, training.y[:, target])[0, 1] > 0.6


@pytest.mark.parametrize("device", DEVICES)
def test_the_seed_decides_the_result_and_the_threads_do_not(device):
    def weights(**settings):
        return Net("lstm", epochs=4, batch_size=32, device=device, **settings).fit_folds([training_set()])[0].weights_

    assert_array_equal(weights(seed=1, threads=1), weights(seed=1, threads=2))
    assert not np.allclose(weights(seed=1), weights(seed=2))


def test_jobs_too_many_for_memory_train_in_waves_and_none_notices(monkeypatch):
    net, sets = Net("mlp", screen=2, keep=3, epochs=5, batch_size=16), [training_set(60), training_set(80)]
    surrogates = [replace(training, y=training.y[::-1]) for training in sets]
    jobs = [FitJob(net, sets), FitJob(net.with_settings({"learning_rate": 1e30}), sets), FitJob(net, surrogates)]
    alone, waves, train = [net.fit_folds(sets), net.fit_folds(surrogates)], [], stack.train_stack
    monkeypatch.setattr(stack, "train_stack", lambda *a, **k: waves.append(len(a[1])) or train(*a, **k))
    monkeypatch.setattr("sstcast.models.nets.waves.WAVE_FLOATS", 70_000)
    first, diverged, last = Net.fit_jobs(jobs)
    assert len(waves) > 1
    assert max(waves) > 20  # the groups of one set
    assert isinstance(diverged, InputError)
    for ours, theirs in zip(first + last, alone[0] + alone[1], strict=True):
        assert_array_equal(ours.inputs_, theirs.inputs_)
        assert_allclose(ours.weights_, theirs.weights_, atol=1e-4)


def test_screening_picks_each_targets_own_inputs():
    (fitted,) = Net("mlp", linear_start=False, screen=1, epochs=1).fit_folds([training_set()])
    assert fitted.inputs_.tolist() == [[7], [0]]


def test_the_seeds_kept_are_the_best_of_each_block():
    def held_losses(keep):
        net = Net("mlp", seeds=12, keep=keep, blocks=3, epochs=3, patience=100)
        return np.nanmin(net.fit_folds([training_set(targets=[0])])[0].held_loss_, axis=1)

    by_block = held_losses(None).reshape(4, 3)
    assert (np.diff(by_block, axis=0) > 0).all()
    assert_allclose(held_losses(3), by_block.min(axis=0))


def test_without_patience_every_epoch_trains_on_every_row():
    training = training_set()
    whole = replace(training, divide=None)
    curves = Net("mlp", linear_start=False, epochs=7, patience=None).fit_folds([whole])[0].loss_curves()
    assert list(curves) == ["train_loss"]
    assert np.isfinite(curves["train_loss"]).sum(axis=1).tolist() == [7] * 10


@pytest.mark.parametrize("patience", [15, None])
def test_divergence_is_an_error_and_not_a_forecast(patience):
    with pytest.raises(InputError, match="diverged"):
        Net("mlp", epochs=3, patience=patience, learning_rate=1e30).fit_folds([training_set()])


def test_settings_mean_the_same_on_any_scale():
    training = training_set()
    stretched = replace(training, x=0.3 * training.x + 1, y=50 * training.y - 7)
    plain, other = Net("gru", epochs=5).fit_folds([training, stretched])
    assert_allclose((other.predict(stretched.x) + 7) / 50, plain.predict(training.x), atol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("architecture", ["mlp", "cnn", "lstm", "gru"])
def test_a_whole_cuda_hindcast_agrees_with_the_cpus(architecture):
    cpu, gpu = (
        hindcast(pdo(SimulatedOcean()), Lags(), Net(architecture, device=device), Holdout(1982)).predictions
        for device in ("cpu", "cuda")
    )
    assert_allclose(gpu.forecast, cpu.forecast, atol=1e-3 * cpu.observed.std())
