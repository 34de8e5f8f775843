import numpy as np

from sstcast.climate.bounds import kept_clear


def test_a_mean_is_left_alone_away_from_its_bounds_and_never_reaches_them():
    linear = np.linspace(-300, 400, 7001)
    found = kept_clear(linear, np.array(60.0), 0.0, 100.0)
    assert 0 < found.min() < found.max() < 100
    assert 0 < np.diff(found).min() <= np.diff(found).max() < 0.1001
    away = (linear > 20) & (linear < 86)
    np.testing.assert_array_equal(found[away], linear[away])
    np.testing.assert_allclose(kept_clear(np.array([0.0]), np.array(60.0), 0.0, np.inf), 10)
    np.testing.assert_array_equal(kept_clear(linear, np.array(60.0), -np.inf, np.inf), linear)
