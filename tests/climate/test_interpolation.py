import numpy as np
from scipy.interpolate import RegularGridInterpolator

from sstcast.climate.interpolation import area_means, interpolated


def test_it_is_bilinear():
    rng = np.random.default_rng(0)
    grid, maps = (np.arange(-10.0, 11, 2), np.arange(20.0, 50, 2.5)), rng.normal(size=(3, 11, 12))
    lat, lon = rng.uniform(-10, 10, 200), rng.uniform(20, 47.5, 200)
    expected = RegularGridInterpolator(grid, maps.transpose(1, 2, 0))(np.column_stack([lat, lon])).T
    np.testing.assert_allclose(interpolated(maps, grid, lat, lon), expected, atol=1e-6)


def test_it_crosses_greenwich_does_without_masked_cells_and_ends_near_the_grid():
    grid = np.array([0.0, 1.0]), np.array([0.0, 1.0, 358.0, 359.0])
    maps = np.array([[[2.0, np.nan, 8.0, 4.0]] * 2])
    found = interpolated(maps, grid, np.array([0.5, 0.5, 0.5, 0.5, 9.0]), np.array([-0.25, 0.9, 1.5, 3.0, 0.0]))
    np.testing.assert_allclose(found, [[2.5, 2, 2, np.nan, np.nan]], atol=1e-6)


def test_an_areas_mean_weighs_by_latitude():
    found = area_means(np.array([[3.0, 6.0], [np.nan, 6.0]]), np.array([0.0, 60.0]))
    np.testing.assert_allclose(found, [[4], [6]])
