"""Skill at the default settings: against the simulated ocean's known best, and on the observations."""

import numpy as np
import pytest

from sstcast.data.record import at_months
from sstcast.data.simulated import SimulatedOcean
from tests.configs import config_of, run


def shortfall(target, smoothing, seeds, *overrides):
    """The correlation of the target's predictable part, less the hindcast's: the mean over several oceans."""
    gaps = []
    for seed in seeds:
        ocean = SimulatedOcean(seed)
        result = run(config_of(*overrides), ocean).predictions
        best = at_months(ocean.predictable[target].rolling(time=smoothing).mean(), result.time)
        truth = at_months(
            ocean.index("pdo").copy(data=ocean.series[target]).rolling(time=smoothing).mean(), result.time
        )
        anomaly = (result.forecast - result.baseline)[:, 0]
        gaps.append(np.corrcoef(best, truth)[0, 1] - np.corrcoef(anomaly, truth)[0, 1])
    return np.mean(gaps)


@pytest.mark.parametrize("model", ["lr", "ann", "svr", "xgboost", "cnn", "lstm", "gru"])
@pytest.mark.slow
def test_the_pdo_comes_near_the_best_attainable_and_no_further(model):
    gap = shortfall("pdo", 6, range(2), "data=pdo", "data.years=[1851,2024]", "split.first=1951", f"model={model}")
    assert 0 < gap < (0.1 if model in ("svr", "xgboost") else 0.03)


@pytest.mark.parametrize(
    ("extractor", "model"),
    [("nino34", "lr"), ("zone", "lr"), ("eofp", "lr"), ("eofp", "nn_ensemble"), ("eofp", "gru")],
)
def test_the_ridge_line_comes_near_the_best_attainable_and_no_further(extractor, model):
    settings = ["data=wpshrl", "data.years=[1852,2024]", "split=holdout", "split.first=1951"]
    gap = shortfall("ridge_line", 1, range(4), *settings, f"extractor={extractor}", f"model={model}")
    assert 0 < gap < 0.1


@pytest.mark.parametrize(
    ("extractor", "variances", "cor", "tolerance"),
    [
        ("nino34", None, 0.11, 0.03),
        ("zone", None, 0.31, 0.08),
        ("eofg", [30.99, 5.56, 85.82], -0.13, 0.08),
        ("eofp", [41.17, 6.44, 92.47], -0.20, 0.08),
    ],
)
def test_study_a_agrees_with_an_independent_computation(real_data, extractor, variances, cor, tolerance):
    result = run(config_of("data=wpshrl", f"extractor={extractor}", "model=lr", "protocol=paper"))
    assert result.predictions.scores()["cor"] == pytest.approx(cor, abs=tolerance)
    if variances:
        shares = 100 * result.plan.preparations[0].extractor.explained_variance_ratio_
        assert [shares[0], shares[2], shares.sum()] == pytest.approx(variances, abs=0.05)


@pytest.mark.parametrize("protocol", ["strict", "paper"])
@pytest.mark.slow
def test_the_gru_reconstructs_the_observed_pdo(real_data, protocol):
    scores = run(config_of("data=pdo", "model=gru", f"protocol={protocol}")).predictions.scores()
    assert scores["n"] == 348
    assert scores["cor"] >= 0.68
