import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import month_index, to_dates
from sstcast.climate.ridge_line import ridge_latitude
from sstcast.data.datasets import pdo, wpshrl
from sstcast.data.grids import open_field
from sstcast.data.observed import Observed
from sstcast.data.observed.ocean import join_to
from sstcast.data.record import at_months
from sstcast.errors import InputError, UnavailableError


def junes(first, last):
    return np.arange(month_index(first, 6), month_index(last, 6) + 1, 12)


def test_a_gap_is_filled_with_the_offset_of_earlier_years_only():
    published = np.array([20, 22, np.nan, 21, np.nan, np.nan])
    computed = np.array([19, 21, 25, 17, 30, np.nan])
    assert_allclose(join_to(published, computed, junes(2000, 2005)), [20, 22, 26, 21, 32, np.nan])


def test_the_reanalysis_is_needed_only_for_years_that_the_table_lacks(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (folder / "M_Atm_Nc.txt").write_text("".join(f"{y}06{' 0' * 26} {y - 1980} 0\n" for y in (2001, 2002)))
    assert_allclose(at_months(Observed().ridge_line(junes(2001, 2002)), junes(2001, 2002)), [21, 22])
    with pytest.raises(UnavailableError, match=r"ncep_hgt\.nc"):
        Observed().ridge_line(junes(2001, 2003))

    years = junes(2001, 2003)
    grid = xr.Dataset(coords={"time": to_dates(years), "lat": np.arange(60, 0, -2.5), "lon": [120.0, 130.0]})
    ridge = xr.DataArray([20.5, 21.5, 26], dims="time")
    (5900 - (grid.lat - ridge) ** 2 + 0 * grid.lon + 0 * grid.time.dt.year).rename("hgt").to_netcdf(
        folder / "ncep_hgt.nc"
    )
    assert_allclose(at_months(Observed().ridge_line(years), years), [21, 22, 26.5])

    wind = grid.lat - ridge.copy(data=[20.5, 21.5, 25]) + 0 * grid.lon + 0 * grid.time.dt.year
    wind.rename("uwnd").to_netcdf(folder / "ncep_uwnd.nc")
    assert_allclose(at_months(Observed().ridge_line(years), years), [21, 22, 25.5])

    before_the_wind = Observed(recorded={"M_Atm_Nc.txt": "a", "ncep_hgt.nc": "b"})
    assert_allclose(at_months(before_the_wind.ridge_line(years), years), [21, 22, 26.5])


def test_the_computed_ridge_tracks_the_published_one(real_data):
    years = junes(1981, 2020)
    computed = at_months(ridge_latitude(open_field(real_data / "ncep_hgt.nc", "hgt", 500).read(years)), years)
    published = at_months(Observed().index("ridge_line"), years)
    known = np.isfinite(computed)
    assert (years[~known] // 12).tolist() == [1984, 1986]
    assert np.corrcoef(computed[known], published[known])[0, 1] > 0.98
    assert (computed - published)[known].mean() == pytest.approx(-0.3, abs=0.05)


def test_the_winter_takes_the_december_before(real_data):
    task = wpshrl(Observed())
    cells, months = task.predictors[0].columns, task.predictors[0].months
    nino34 = (abs(cells.lat) <= 5) & (cells.lon >= 190) & (cells.lon <= 240)
    winter = (months >= month_index(1997, 12)) & (months <= month_index(1998, 2))
    assert winter.sum() == 3
    assert task.predictors[0].values[winter][:, nino34].mean() == pytest.approx(28.87, abs=0.02)
    assert np.isfinite(task.target.values).sum() == 62


def test_years_past_a_table_are_refused(real_data):
    with pytest.raises(InputError, match=r"needs the npi index in 2020-12.*1871-01 to 2015-12"):
        pdo(Observed(), (1871, 2020))
