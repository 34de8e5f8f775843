"""A network that starts from the linear answer."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.samples import Timing
from sstcast.hindcast.loop import inner_folds
from sstcast.hindcast.protocols import Strict
from sstcast.models import Blend, Ridge, Stepwise, TrainingSet
from sstcast.models.base import FitJob
from sstcast.models.nets import Net
from sstcast.models.nets.evidence import improves_on_start
from sstcast.models.nets.members import Group, Trained
from sstcast.models.nets.start import LinearStart
from sstcast.models.registry import described, restored
from sstcast.models.scaling import Scaling

QUICK = {"seeds": 3, "blocks": 3, "epochs": 30, "batch_size": None, "learning_rate": 0.1, "weight_decay": 0.01}
NEW_X = np.random.default_rng(1).normal(size=(200, 2, 3))


def truth(x):
    """A straight target, and a bent one."""
    return np.column_stack([2 * x[:, 1, 0], x[:, 0, 1] + 2 * np.abs(x[:, 1, 2])])


def standardised(values):
    return Scaling.standard(values).apply(values)


@pytest.fixture(scope="module")
def training():
    rng, months = np.random.default_rng(0), np.arange(360)
    x = standardised(rng.normal(size=(360, 2, 3)))
    y = truth(x) + 0.3 * rng.normal(size=(360, 2))
    return TrainingSet(x, y, Timing(*[months] * 5), partial(inner_folds, Strict()))


@pytest.fixture(scope="module")
def fitted(training):
    return Net("mlp", **QUICK).fit_folds([training])[0]


def test_it_keeps_a_straight_answer_and_learns_a_bend(fitted):
    of_start, of_net = (np.std(model.predict(NEW_X) - truth(NEW_X), axis=0) for model in (fitted.start, fitted))
    assert fitted.adds_.tolist() == [False, True]
    assert of_net[0] == pytest.approx(of_start[0])
    assert of_net[0] < 0.1
    assert of_start[1] > 1.1  # the spread of 2 |x| is 1.2
    assert of_net[1] < 0.45


@pytest.mark.parametrize("seasonal", [False, True])
def test_networks_that_lose_on_their_held_out_blocks_leave_the_blend_of_lr_and_ridge(training, seasonal):
    season_scaling = Scaling.standard(training.x.mean(axis=1)) if seasonal else None
    training = replace(training, y=standardised(training.y), season_scaling=season_scaling)
    (wild,) = Net("gru", seeds=2, epochs=1, init_scale=30).fit_folds([training])
    (blend,) = Blend({"lr": Stepwise(), "ridge": Ridge()}).fit_folds([training])
    assert wild.stays_linear
    assert_allclose(wild.predict_members(NEW_X), [blend.predict(NEW_X)] * 2, atol=1e-9)
    assert_allclose(wild.gradient(NEW_X), blend.gradient(NEW_X), atol=1e-9)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([[0.9], [0.8], [1.05]], True),  # a gain of 0.083 ± 0.073
        ([[0.5], [1.1], [1.1]], False),  # 0.1 ± 0.2
        ([[0.5, 1.1, 1.2]] * 2, False),  # only the best seeds gain
        ([[0.9], [np.inf]], False),
        ([[0.99]], True),
    ],
)
def test_a_gain_must_exceed_its_standard_error_over_the_blocks(losses, expected):
    y, rows = np.array([[1.0], [-1.0]]), np.arange(2)  # the start's loss is 1
    groups = [Group(None, y, rows, rows, 0, np.zeros(len(seeds), int), None, None, None) for seeds in losses]
    trained = [Trained(None, np.array(seeds), None, None) for seeds in losses]
    assert improves_on_start(groups, trained).tolist() == [expected]


def test_the_gradient_is_that_of_the_start_and_the_networks_together(training):
    stretched = replace(training, x=3 * training.x, y=5 * training.y[:, [1]])
    (model,) = Net("mlp", **QUICK).fit_folds([stretched])
    nudge = 0.01 * np.random.default_rng(2).normal(size=(2, 3))
    change = (model.predict(NEW_X + nudge) - model.predict(NEW_X - nudge))[:, 0] / 2
    assert_allclose((model.gradient(NEW_X) * nudge).sum(axis=(1, 2)), change, atol=1e-4)


def test_targets_fitted_apart_join_to_the_same_model(training, fitted):
    net = Net("mlp", **QUICK)
    joined = net.joined(net.fit_folds([replace(training, y=training.y[:, [target]]) for target in (0, 1)]))
    assert_allclose(joined.predict_members(NEW_X), fitted.predict_members(NEW_X), atol=1e-3)


def test_it_is_restored_from_json_and_plain_arrays(fitted):
    arrays = fitted.to_arrays()
    assert not any(array.dtype.hasobject for array in arrays.values())
    again = restored(json.loads(json.dumps(described(fitted))), arrays)
    assert_array_equal(again.predict(NEW_X), fitted.predict(NEW_X))


def test_the_start_reads_what_screening_drops_and_trials_share_it(training):
    jobs = [FitJob(Net("mlp", screen=1, seeds=1, epochs=1, weight_decay=decay), [training]) for decay in (0.1, 1)]
    (first,), (second,) = Net.fit_jobs(jobs)
    assert first.predictors_read(3).all()
    assert isinstance(first.start, LinearStart)
    assert first.start is second.start
