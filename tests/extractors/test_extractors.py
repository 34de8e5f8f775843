import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from sstcast.data.record import Columns
from sstcast.extractors import BoxMean, Eofs, Zones


def grid(lat, lon):
    lat, lon = np.meshgrid(np.array(lat, float), np.array(lon, float), indexing="ij")
    return Columns(lat=lat.ravel(), lon=lon.ravel())


CELLS = grid(range(0, 80, 10), range(0, 360, 30))


def noise(samples, cells=96):
    x = np.random.default_rng(0).normal(size=(samples, cells))
    return x - x.mean(axis=0)


@pytest.mark.parametrize("samples", [30, 200])
@pytest.mark.parametrize("area_weights", [True, False])
def test_eofs_agree_with_scikit_learn(samples, area_weights):
    x = noise(samples)
    weighted = x * np.sqrt(np.cos(np.deg2rad(CELLS.lat))) if area_weights else x
    ours, theirs = (
        Eofs().fit(x, columns=CELLS, area_weights=area_weights),
        PCA(20, svd_solver="full").fit(weighted),
    )
    signs = np.sign(theirs.components_.sum(axis=1))
    assert_allclose(ours.transform(x), theirs.transform(weighted) * signs, atol=1e-8)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)


def test_there_are_no_more_modes_than_the_samples_allow():
    assert Eofs(modes=20).fit(noise(8), columns=CELLS).names_ == [f"eof{i}" for i in range(1, 8)]


@pytest.mark.parametrize("extractor", [BoxMean(), Zones(), Zones(contiguous=True), Eofs()], ids=repr)
def test_gaps_and_constant_cells_are_left_out_and_gradients_return_to_the_grid(extractor):
    x = noise(30)
    x[4, 7], x[:, 9] = np.nan, -1.8
    extractor.fit(x, columns=CELLS)
    assert np.isfinite(extractor.components_).all()
    assert not extractor.components_[:, [7, 9]].any()

    sample = noise(2)[0]
    gradient = np.arange(len(extractor.names_)) + 1.0
    assert extractor.to_columns(gradient) @ sample == pytest.approx(gradient @ extractor.transform(sample))
    gappy, zeroed = (np.where(np.arange(96) == 3, fill, sample) for fill in (np.nan, 0))
    assert_allclose(extractor.transform(gappy), extractor.transform(zeroed))


def test_a_box_mean_weights_by_area():
    mean = BoxMean().fit(noise(10, 2), columns=grid([0, 60], [200]))
    assert_allclose(mean.transform(np.array([3.0, 6.0])), [4])


@pytest.mark.parametrize(("contiguous", "expected"), [(False, [[0, 5, 11], [2, 3]]), (True, [[0, 11], [5], [2, 3]])])
def test_planted_zones_are_found_in_order_of_variance(contiguous, expected):
    x = 0.1 * noise(60, 12)
    first, second = noise(60, 2).T
    x[:, [0, 11, 5]] += np.outer(first, [5, 4, 4])
    x[:, [2, 3]] += np.outer(second, [2, 2])
    x[:, 6] -= 1.0 * first  # correlates strongly, with the wrong sign
    zones = Zones(zones=len(expected), contiguous=contiguous).fit(x, columns=grid([0], range(0, 360, 30)))
    assert [np.flatnonzero(zone).tolist() for zone in zones.components_] == expected
    assert_allclose(zones.transform(x)[:, 0], x[:, expected[0]].mean(axis=1))
