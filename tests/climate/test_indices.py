import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.indices import Definition, Index, thermocline_depth
from sstcast.climate.regions import Box
from sstcast.errors import InputError

MONTHS = 24000 + np.arange(72)
EARLY = MONTHS[:48]
BOX = Box(0, 80, 0, 360)
PATTERN = Definition(BOX, core=Box(60, 80, 0, 360), sign=-1)


def field(columns, seed=0):
    """A dipole between north and south, with noise, an annual cycle and a trend."""
    rng, lat = np.random.default_rng(seed), np.array([10.0, 30, 50, 70])
    values = rng.standard_normal((72, 1, 1)) * (40 - lat[:, None]) / 10 + rng.standard_normal((72, 4, columns))
    values += (1000 + 5 * np.cos(MONTHS * np.pi / 6) + np.arange(72) / 20)[:, None, None]
    return xr.DataArray(values, {"lat": lat, "lon": np.arange(columns)}, ("time", "lat", "lon"))


def by_the_definition(data, definition, fit):
    values, areas = data.values.reshape(72, -1), np.cos(np.deg2rad(data.lat.values)).repeat(data.sizes["lon"])
    kept = np.isfinite(values[fit]).all(axis=0)
    values, areas = values[:, kept], areas[kept]
    design = np.column_stack([np.eye(12)[MONTHS % 12], MONTHS - MONTHS[fit].mean()])
    coefficients = np.linalg.lstsq(design[fit], values[fit])[0]
    detrended = np.nan_to_num(values - design @ coefficients)
    anomalies = detrended + np.outer(design[:, -1], coefficients[-1])
    if definition.core is None:
        return anomalies @ areas / areas.sum()
    weights = np.linalg.svd(detrended[fit] * np.sqrt(areas))[2][0] * np.sqrt(areas)
    return -np.sign(weights[-1]) * anomalies @ weights / (detrended[fit] @ weights).std()


@settings(max_examples=25)
@given(st.sampled_from([3, 30]), st.sampled_from([PATTERN, Definition(BOX)]), st.integers(0, 36), st.integers(0, 99))
def test_an_index_equals_its_definition_whatever_is_fitted_or_missing(columns, definition, start, seed):
    data, rng = field(columns, seed), np.random.default_rng(seed)
    data.values[rng.integers(72, size=3), rng.integers(3, size=3), rng.integers(3, size=3)] = np.nan
    index, fit = Index("x", definition, MONTHS, data), np.arange(start, start + 36)
    index.fitted_on(MONTHS)  # must leave nothing behind
    assert_allclose(index.fitted_on(MONTHS[fit]), by_the_definition(data, definition, fit), atol=1e-6)


@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize("cut", [48, 60])
def test_no_value_depends_on_a_later_month_that_was_not_fitted(columns, cut):
    data, spoilt = field(columns), field(columns)
    spoilt[cut:] *= -7
    spoilt[cut + 1, 0], spoilt[cut + 2] = np.nan, np.nan
    first, second = (Index("x", PATTERN, MONTHS, each).fitted_on(EARLY) for each in (data, spoilt))
    assert_array_equal(first[:cut], second[:cut])
    assert np.flatnonzero(np.isnan(second)).tolist() == [cut + 2]


def test_a_month_with_no_map_costs_no_cells():
    data = field(3)
    data[5] = np.nan
    fit = np.delete(np.arange(72), 5)
    assert_allclose(
        Index("x", PATTERN, MONTHS, data).fitted_on(MONTHS)[fit], by_the_definition(data, PATTERN, fit)[fit]
    )


def test_what_cannot_be_fitted_is_named():
    patchy = field(3).where(np.arange(72)[:, None, None] % 3 != np.arange(3))
    cases = [
        ("needs 3 years", field(3), MONTHS[:30]),
        ("does not vary", field(3) * 0 + 1013.1, MONTHS),
        ("does not vary", field(30) * 0 + 1013.1, MONTHS),
        ("no cell of the x index", patchy, MONTHS),
        ("takes its sign from", field(3)[:, :2], MONTHS),
    ]
    for message, data, months in cases:
        with pytest.raises(InputError, match=message):
            Index("x", PATTERN, MONTHS, data).fitted_on(months)


def test_the_thermocline_is_the_steepest_layer_not_the_largest_step():
    profiles = [
        [20, 20, 17, 12, 4],  # 3° in 20 m beats 5° in 100 m and 8° in 400 m
        [20, 20, 19.9, 12, 4],
        [20, 19, np.nan, np.nan, np.nan],  # a shelf
        [2, 8, 8, 7, 6],  # cold water on top
        [20, np.nan, np.nan, np.nan, np.nan],
        [np.nan] * 5,
        [4] * 5,
    ]
    temperature = xr.DataArray(profiles, {"level": [0, 30, 50, 150, 550]}, ("lon", "level"))
    expected = [40, 100, 15, 100, np.nan, np.nan, np.nan]
    assert_array_equal(thermocline_depth(temperature), expected)
    heights = temperature.assign_coords(level=-temperature.level).sortby("level").T
    assert_array_equal(thermocline_depth(heights), expected)
