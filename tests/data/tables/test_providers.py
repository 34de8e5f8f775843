import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sstcast.data.tables import pick_column, read_table
from sstcast.errors import InputError


@pytest.fixture
def published(real_data):
    def path(name):
        if not (found := real_data.parent / name).exists():
            pytest.skip(f"needs {name} beside the observations")
        return found

    return path


@pytest.mark.parametrize(
    ("file", "column", "month", "value"),
    [
        ("NCC_ATM_ID_27.txt", None, "1998-01", 15.808),
        ("NCC_ATM_ID_27.txt", None, "1952-07", np.nan),
        ("ao.long.csv", None, "1998-01", -2.081),
        ("ao.long.csv", None, "2025-12", np.nan),
        ("ersst5.nino.mth.91-20.ascii", "nino3.4", "1998-01", 28.93),
        ("oni.ascii.txt", "ANOM", "1997-12", 2.24),
        ("soi.txt", 1, "1998-01", -4.4),
        ("soi.txt", "standardized data", "1998-01", -2.7),
        ("tele_index.nh", "POL", "1998-01", -1.75),
        ("tele_index.nh", "PT", "1998-01", np.nan),
        ("tele_index.nh", "Expl. Var.", "1950-01", 86),
        ("iersst_nino3.4a.txt", None, "1998-01", 2.374),
        ("ipdo_ersst.dat.txt", None, "1998-01", 1.786103),
        ("nao_station_monthly.txt", None, "1998-01", -0.7),
        ("nao_station_monthly.txt", None, "2018-05", np.nan),
        ("sahelrain.long.data.txt", None, "1998-01", -2),
    ],
)
def test_the_providers_tables(published, file, column, month, value):
    series = pick_column(read_table(path := published(f"layouts/tables/{file}")), column, path, "column")
    assert_array_equal(series.sel(time=month), [value])
    assert (np.diff(series.time.values.astype("datetime64[M]")).astype(int) == 1).all()


@pytest.mark.parametrize(("file", "column"), [("soi.txt", None), ("ersst5.nino.mth.91-20.ascii", "ANOM")])
def test_the_user_is_asked_which(published, file, column):
    with pytest.raises(InputError, match="set column to one of"):
        pick_column(read_table(path := published(f"layouts/tables/{file}")), column, path, "column")


def test_the_sahels_driest_month_is_a_value(published):
    rain = read_table(published("layouts/tables/sahelrain.long.data.txt")).value
    assert (float(rain.min()), int(rain.count())) == (-702, 117 * 12)


def test_the_yangtze_is_the_mean_of_its_stations(published):
    rain = read_table(published("targets/china_july_stations.csv")).rain_mm
    basin = rain.where((rain.lat >= 28) & (rain.lat <= 33) & (rain.lon >= 110) & (rain.lon <= 122), drop=True)
    assert (rain.shape, basin.shape, bool(rain.notnull().all())) == ((71, 160), (71, 23), True)
    assert abs(basin.mean("station") - read_table(published("targets/yangtze_july.csv")).rain_mm).max() < 0.051


def test_a_grid_from_the_iri(published):
    dataset = read_table(published("layouts/grids/cpt_v10_gridded_prcp.tsv"))
    assert (dataset.prate.shape, dataset.attrs, dataset.prate.units) == ((42, 33, 30), {"span": 4}, "mm/month")
    assert dataset.prate.sel(time="1979-06-01", lat=37, lon=69) == 31.0096
