import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from sstcast.verify.probabilistic import roc_area
from sstcast.verify.scores import rank_correlation


def test_spearman_is_scipys_with_ties_and_gaps():
    random = np.random.default_rng(0)
    observed = random.normal(size=(30, 4)).round().clip(min=0)
    forecast = observed + random.normal(size=(30, 4))
    observed[:7, 1] = observed[:, 3] = forecast[:7, 1] = forecast[:, 3] = np.nan
    forecast[:, 2] = 1 + 1e-15 * observed[:, 2]
    expected = [spearmanr(observed[:, place], forecast[:, place], nan_policy="omit").statistic for place in (0, 1)]
    np.testing.assert_allclose(rank_correlation(observed, forecast), [*expected, 0, np.nan])


@pytest.mark.parametrize("event", [0, 2])
def test_the_roc_area_is_scikit_learns_with_ties_and_gaps(event):
    random = np.random.default_rng(0)
    chance, category = random.random((30, 3)).round(1), random.integers(3, size=(30, 3)).astype(float)
    category[:5, 1], category[:, 2] = np.nan, 1
    expected = [
        roc_auc_score(category[first:, place] == event, chance[first:, place]) for place, first in ((0, 0), (1, 5))
    ]
    np.testing.assert_allclose(roc_area(chance, category, event), [*expected, np.nan])
