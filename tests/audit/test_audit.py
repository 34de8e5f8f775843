from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.stats import skew
from statsmodels.stats.multitest import multipletests

from sstcast.audit.leak_gap import SCREENING, SHORTCUTS, leak_gap
from sstcast.audit.null_test import discoveries, null_skill, p_value, p_values_of_the_best
from sstcast.audit.surrogates import surrogates, with_target
from sstcast.data.datasets import pdo_forecast, wpshrl
from sstcast.data.record import Columns, Record
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import BoxMean, Eofs, Lags
from sstcast.hindcast import Blocked, Forward, Holdout, Paper, Pipeline, Strict
from sstcast.models import Lim, Ridge, Stepwise
from sstcast.verify.uncertainty import autocorrelation

OCEAN = SimulatedOcean()
RIDGE_LINE = Pipeline(wpshrl(OCEAN), Eofs(modes=10), Stepwise(), Blocked(4), Strict())


def red(shape, memory, seed=0):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=shape), axis=0)


def on(pipeline, values):
    return replace(pipeline, task=with_target(pipeline.task, values[:, :, None]))


def test_surrogates_keep_values_gaps_memory_and_the_link_between_stations():
    months, noise = np.arange(1200), red((1200, 2), 0.7)
    values = np.exp(0.3 * noise @ [[1, 1], [0, 0.5]]) * (2 + np.cos(months * np.pi / 6))[:, None]
    values[100:130, 1] = np.nan
    found = surrogates(record := Record(months, values, Columns()), range(20), 0)
    assert_array_equal(found[:, 7:9], surrogates(record, [7, 8], 0))
    for month in (0, 6):
        quantiles = [
            np.nanquantile(each[month::12].reshape(-1, 2), [0.1, 0.5, 0.9], axis=0) for each in (found, values)
        ]
        assert_allclose(*quantiles, rtol=0.2)
    assert_array_equal(np.isnan(found[:, 3]), np.isnan(values))
    standard = found[130:] / (2 + np.cos(months[130:] * np.pi / 6))[:, None, None]
    assert skew(standard[..., 0]).mean() > 1
    assert autocorrelation(standard[..., 0])[1] == pytest.approx(0.7, abs=0.08)
    assert np.corrcoef(standard.reshape(-1, 2).T)[0, 1] == pytest.approx(0.89, abs=0.05)
    assert abs(np.corrcoef(standard[..., 0].T, noise[130:, 0])[-1, :-1]).mean() < 0.1


@pytest.mark.parametrize("memory", [0, 0.4])
def test_on_noise_it_rejects_about_5_times_in_100(memory):
    """Each of 400 noises is a column with surrogates of its own, since its amplitudes and phases are its own."""
    pipeline = on(RIDGE_LINE, red((62, 400), memory) + 0.02 * np.arange(62)[:, None] - 99)
    p = p_value(skill := pipeline.run().predictions.column_msss(), null := null_skill(pipeline, 39)[:, 0])
    assert 0.025 <= (p <= 0.05).mean() <= 0.08
    assert 0.42 <= p.mean() <= 0.58
    assert null.mean() == pytest.approx(skill.mean(), abs=0.02)  # or the mean of a map would never be significant


@pytest.mark.slow
def test_on_noise_that_reads_its_own_past_it_rejects_about_5_times_in_100():
    """Surrogates that lost a little of their memory would be harder to forecast, and make every such run look good."""
    pipeline = Pipeline(pdo_forecast(OCEAN, (1971, 2010), 1, None), Lags(1), Ridge(1), Holdout(1998), Strict())
    runs = [on(pipeline, red((480, 1), 0.9, seed)) for seed in range(50)]
    p = np.array([p_value(run.run().predictions.msss(), null_skill(run, 19)[:, 0, 0]) for run in runs])
    assert (p <= 0.05).mean() <= 0.1
    assert 0.42 <= p.mean() <= 0.62


def test_real_skill_is_found():
    assert p_value(RIDGE_LINE.run().predictions.msss(), null_skill(RIDGE_LINE, 99)[:, 0, 0]) == 0.01


def test_picking_the_best_of_many_runs_is_allowed_for():
    noise = red((62, 300), 0) - 99
    boxes = [(lat, lat + 12, lon, lon + 12) for lat in (-48, -30) for lon in (60, 170, 210, 250, 335)]
    runs = [on(replace(RIDGE_LINE, extractor=BoxMean(box), split=Holdout(1992)), noise) for box in boxes]
    skill = np.array([run.run().predictions.column_msss() for run in runs])
    null = np.stack([null_skill(run, 19)[:, 0] for run in runs], axis=1)
    corrected = [p_values_of_the_best(skill[:, each], null[:, :, each]).min() for each in range(300)]
    assert np.mean(np.array(corrected) <= 0.05) < 0.09 < 0.2 < (p_value(skill, null).min(axis=0) <= 0.05).mean()


def test_surrogates_side_by_side_score_as_each_would_alone():
    searches = []
    apart = null_skill(RIDGE_LINE, 3, tune=lambda each: searches.append(each.task.target.values) or each)
    assert_allclose(apart, null_skill(RIDGE_LINE, 3))
    assert_array_equal(np.hstack(searches), surrogates(RIDGE_LINE.task.target, range(3), 0)[..., 0])


def test_a_surrogates_own_past_is_rebuilt():
    """So persistence, which is all that this pipeline has, is not taken for skill."""
    pipeline = Pipeline(pdo_forecast(OCEAN, (1931, 2010), (1, 3), None), Lags(2), Lim(), Holdout(1982), Strict())
    null = null_skill(pipeline, 19)[..., 0]
    assert null[:, 0].min() > 0.5
    assert (null[:, 0] > null[:, 1]).all()
    assert p_value(pipeline.by_case()[0].run().predictions.msss(), null[:, 0]) > 0.05


def test_the_false_discovery_rate_is_benjamini_and_hochbergs():
    p = np.random.default_rng(0).random(200) ** 3
    assert_array_equal(discoveries(np.append(p, np.nan)), [*multipletests(p, 0.05, "fdr_bh")[0], False])


def test_the_leak_gap_runs_from_strict_to_paper_and_screening_makes_skill_of_noise():
    pipeline = replace(on(RIDGE_LINE, red((62, 1), 0) - 99), model=Ridge(), split=Forward(2012))
    table = leak_gap(pipeline).set_index("preparation")
    assert table.msss["strict"] == pytest.approx(pipeline.run().predictions.msss())
    assert table.msss["paper"] == pytest.approx(replace(pipeline, protocol=Paper()).run().predictions.msss())
    *fitted_steps, overlap = SHORTCUTS
    assert table.msss_gap[overlap] == 0  # years a season apart never overlap
    assert all(table.msss_gap[step] != 0 for step in fitted_steps)
    noises = [replace(on(pipeline, red((62, 1), 0, seed) - 99), split=Holdout(1992)) for seed in range(5)]
    assert np.mean([leak_gap(each).set_index("preparation").cor_gap[SCREENING] for each in noises]) > 0.2
