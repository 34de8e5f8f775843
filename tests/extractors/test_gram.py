"""The fold loop's shortcut for EOFs, against the extractor fitted on the field itself."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sstcast.data.datasets import pdo_forecast, wpshrl
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Eofs
from sstcast.hindcast import Blocked, Forward, Paper, Strict, TwoWay, hindcast, plan
from sstcast.models.nets import Net

OCEAN = SimulatedOcean()


class Plain(Eofs):
    """A subclass may change its patterns, so it gets no shortcut."""


@pytest.mark.parametrize("protocol", [Strict(), Paper()], ids=["strict", "paper"])
@pytest.mark.parametrize("task", [wpshrl(OCEAN), pdo_forecast(OCEAN, (1960, 1999), 3)], ids=["seasons", "months"])
def test_both_ways_agree_with_gaps_in_training_and_in_test(task, protocol):
    values = task.predictors[0].values.copy()
    cells = np.flatnonzero(np.isfinite(values[0]) & (abs(task.predictors[0].columns.lat) < 9))
    values[20, cells[:30]] = values[-20, cells[30:60]] = values[50] = np.nan
    task = replace(task, predictors=(replace(task.predictors[0], values=values), *task.predictors[1:]))
    quick, plain = (
        plan(task, kind(modes=8), Blocked(3), protocol, by_month=True).preparations for kind in (Eofs, Plain)
    )
    for one, other in zip(quick, plain, strict=True):
        assert_allclose(one.windows[:], other.windows[:], atol=1e-6)
        assert_allclose(one.extractor.components_, other.extractor.components_, atol=1e-8)
        assert_allclose(one.extractor.explained_variance_ratio_, other.extractor.explained_variance_ratio_)


def test_no_eof_flips_between_folds():
    preparations = plan(wpshrl(OCEAN), Eofs(), TwoWay(1992), Strict(), by_month=False).preparations[31:]
    patterns = np.array([each.extractor.components_ for each in preparations])
    likeness = (patterns[1:] * patterns[:-1]).sum(axis=2) / np.linalg.norm(patterns[1:], axis=2) ** 2
    assert likeness.min() > -0.5  # two modes may swap, and are then unlike
    assert (patterns.sum(axis=2) < 0).any()  # so a rule of one fold alone would have flipped some


def test_signing_a_fold_like_a_later_one_changes_no_forecast():
    net = Net("mlp", seeds=1, epochs=3)
    longer, shorter = (hindcast(wpshrl(OCEAN, (1961, last)), Eofs(), net, Forward(1992)) for last in (2022, 1995))
    assert (longer.plan.preparations[0].windows[:][0] * shorter.plan.preparations[0].windows[:][0] < 0).any()
    assert_allclose(longer.predictions.forecast[:4], shorter.predictions.forecast, atol=1e-5)
