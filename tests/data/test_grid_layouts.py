"""Files as their providers publish them."""

import numpy as np
import pytest

from sstcast.climate.months import month_index, month_label
from sstcast.climate.regions import NINO34
from sstcast.data.grids import describe_grid, is_grid, open_field, read_calendar_months
from sstcast.errors import InputError


@pytest.fixture
def grids(real_data):
    if not (folder := real_data.parent / "layouts" / "grids").is_dir():
        pytest.skip("needs the providers' layouts")
    return folder


def nino34(field, year, month, length=1):
    return float(field.read(month_index(year, month) + np.arange(length), NINO34).mean())


def test_ersst_from_three_providers(grids):
    monthly = open_field(grids / "ncei_monthly")
    assert (nino34(monthly, 1997, 12, 3), nino34(monthly, 2007, 12, 3)) == pytest.approx((28.87, 25.00), abs=0.01)
    assert nino34(open_field(grids / "psl_ersst_v5_2010-2020.nc"), 2011, 1) == pytest.approx(25.02, abs=0.01)
    erddap = open_field(grids / "erddap_ersst_v5_npac_1950-2019.nc").read()
    assert erddap[0].sel(lat=40, lon=180) == pytest.approx(12.31, abs=0.01)


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("erddap_ersst_v5_npac_1950-2019.nc", "1950-01", "2019-04"),
        ("erddap_soda224_ssh_bering.nc", "1950-01", "2010-12"),
        ("era5_cds2024_t2m_monthly.nc", "2005-01", "2024-12"),
    ],
)
def test_periods(grids, name, first, last):
    months = open_field(grids / name).months
    assert (month_label(months[0]), month_label(months[-1]), set(np.diff(months))) == (first, last, {1})


def test_levels_and_kelvin(grids):
    height = open_field(grids / "psl_ncep_hgt_202201-02.nc", level=500).read()
    assert 5800 < height.sel(lat=15).mean() < 5900
    assert 10 < open_field(grids / "psl_ncep_uwnd_202201-02.nc", level=500).read().sel(lat=35).mean() < 25
    assert 22 < open_field(grids / "era5_cds2024_t2m_monthly.nc").read().mean() < 28


def test_era_interims_july_ridge(grids):
    path = grids / "erainterim_uvz_jan_jul.nc"
    with pytest.raises(InputError, match="no years"):
        open_field(path, "z", 500)
    sector = {"month": 7, "lat": slice(20, 35), "lon": slice(110, 150)}
    height, wind = (read_calendar_months(path, name, 500).sel(sector).mean("lon") for name in "zu")
    assert np.interp(0, wind, wind.lat) == pytest.approx(26.3, abs=0.1)
    assert 5860 < height.max() < 5900


def test_every_file_is_described(grids):
    described = {path.name: "\n".join(describe_grid(path)) for path in grids.iterdir() if is_grid(path)}
    assert "curvilinear cells averaged onto a grid of 1°" in described.pop("cmip6_tos_curvilinear_noleap.nc")
    assert len(described) == 8
    assert all("  grid: " in text and "cannot be used" not in text for text in described.values())
