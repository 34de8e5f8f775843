"""The batched regressions, against a Gaussian process that is solved for one mix and one place at a time."""

import numpy as np
import pytest
from scipy.stats import multivariate_t

from sstcast.models.auto.mixes import PRIORS, draw_mixes
from sstcast.models.auto.regressions import CAUTION, Regressions
from sstcast.models.auto.sharing import chances, shared_prior
from sstcast.models.auto.terms import Group

ROWS, NEW, PLACES, MIXES = 25, 4, 3, 9


def one_by_one(terms, new_terms, y, means, variances):
    """The log evidence up to a constant, and the forecasts' mean and variance. The intercept has a flat prior."""
    every = np.vstack([terms, new_terms])
    covariance = every * variances @ every.T + np.eye(len(every)) + 1e6
    known, cross = covariance[:ROWS, :ROWS], covariance[ROWS:, :ROWS]
    left = y - terms @ means
    contrasts = np.linalg.svd(np.ones((1, ROWS)))[2][1:]
    evidence = multivariate_t(shape=contrasts @ known @ contrasts.T, df=1e-9).logpdf(contrasts @ left)
    noise = left @ np.linalg.solve(known, left) / (ROWS - 3)
    doubt = np.diag(covariance[ROWS:, ROWS:] - cross @ np.linalg.solve(known, cross.T))
    return evidence, new_terms @ means + cross @ np.linalg.solve(known, left), noise * doubt


@pytest.mark.parametrize("localities", [1, PLACES])
@pytest.mark.parametrize(("shared_terms", "local_terms"), [(6, 3), (6, 0), (0, 2), (40, 1)])
def test_evidence_mean_and_variance_are_those_of_a_gaussian_process(shared_terms, local_terms, localities):
    rng = np.random.default_rng(shared_terms + local_terms)
    shared = rng.normal(size=(ROWS + NEW, shared_terms))
    local = rng.normal(size=(local_terms, ROWS + NEW, localities)) + shared.sum(axis=1)[:, None] / 3
    shared -= shared[:ROWS].mean(axis=0)
    local -= local[:, :ROWS].mean(axis=1, keepdims=True)
    y = rng.normal(size=(ROWS, PLACES)) + local[:, :ROWS].sum(axis=0) / 2
    y -= y.mean(axis=0)
    variances = rng.exponential(0.2, (MIXES, shared_terms + local_terms))
    variances *= rng.random(variances.shape) < np.linspace(0, 1, MIXES)[:, None]
    variances = variances[np.argsort((variances[:, :shared_terms] > 0).sum(axis=1))]
    means = np.sqrt(variances) * (np.arange(variances.shape[1]) >= shared_terms)

    fits = Regressions(shared[:ROWS], variances, means[:, shared_terms:], 1).fit(y, local[:, :ROWS])
    weights = chances(fits.log_evidence)
    coef, variance = fits.coefficients(weights), fits.variance(weights, shared[ROWS:], local[:, ROWS:])

    for place in range(PLACES):
        terms = np.hstack([shared, local[..., place % localities].T])
        found = [
            one_by_one(terms[:ROWS], terms[ROWS:], y[:, place], *mix) for mix in zip(means, variances, strict=True)
        ]
        evidence, forecasts, spreads = map(np.array, zip(*found, strict=True))
        ours = fits.log_evidence[:, place]
        np.testing.assert_allclose(ours - ours[0], CAUTION * (evidence - evidence[0]), atol=2e-3)
        mean = weights[:, place] @ forecasts
        np.testing.assert_allclose(terms[ROWS:] @ coef[:, place], mean, atol=1e-3)
        np.testing.assert_allclose(
            variance[:, place], weights[:, place] @ (spreads + (forecasts - mean) ** 2), rtol=2e-3
        )


def test_each_group_is_in_as_many_mixes_as_its_prior_says_and_the_chances_add_up():
    groups = tuple(Group(kind, is_second=False) for kind in PRIORS)
    mixes = draw_mixes(groups, 1024, of_seasons=True)
    assert np.exp(mixes.log_prior).sum() == pytest.approx(1)
    sparse = mixes.strengths[1:1025]
    np.testing.assert_allclose((sparse > 0).mean(axis=0), [prior.chance for prior in PRIORS.values()], atol=0.01)
    medians = [np.median(strengths[strengths > 0]) for strengths in sparse.T]
    np.testing.assert_allclose(medians, [prior.strength for prior in PRIORS.values()], rtol=0.2)


def test_copies_of_a_series_lend_it_nothing_and_other_series_do():
    rng = np.random.default_rng(0)
    log_prior, log_evidence = np.log([[0.5], [0.5]]), np.tile([[0.0], [1.0]], 20)
    others = rng.normal(size=(40, 20))
    others -= others.mean(axis=0)
    close_by = np.zeros((20, 20))
    np.testing.assert_allclose(
        shared_prior(log_prior, log_evidence, others[:, [0] * 20], close_by, 2, 1), 0.5, atol=1e-4
    )
    assert (shared_prior(log_prior, log_evidence, others, close_by, 2, 1)[1] > 0.9).all()
