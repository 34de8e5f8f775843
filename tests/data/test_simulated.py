import numpy as np
import pytest
import xarray as xr

from sstcast.climate.regions import Box
from sstcast.data.simulated import MONTHS, SimulatedOcean


def test_a_seed_fixes_the_ocean_whichever_months_are_read():
    xr.testing.assert_allclose(SimulatedOcean(3).sst(MONTHS[100:110])[5:], SimulatedOcean(3).sst(MONTHS[105:110]))
    assert SimulatedOcean(3).provenance() == SimulatedOcean(3).provenance() != SimulatedOcean(4).provenance()


def test_the_indices_describe_the_field():
    ocean = SimulatedOcean()
    sst = ocean.sst(MONTHS[::12])
    box = sst.sel(lat=slice(-5, 5), lon=slice(190, 240)).mean(["lat", "lon"])
    assert np.corrcoef(box, ocean.index("nino34")[::12])[0, 1] > 0.95
    assert np.corrcoef(sst.sel(lat=36, lon=192), ocean.index("pdo")[::12])[0, 1] < -0.7
    assert 0.1 < sst[0].isnull().mean() < 0.4


def test_enso_oscillates():
    enso = SimulatedOcean().series["enso"]
    lagged = [np.corrcoef(enso[lag:], enso[:-lag])[0, 1] for lag in (3, 22)]
    assert lagged[0] > 0.5 > -0.1 > lagged[1]


def test_a_seeds_state_and_sst_stay_as_stored_runs_knew_them():
    ocean = SimulatedOcean()
    assert ocean.provenance()["simulated ocean"]["sha256"].startswith("3c471dd31f102a12")
    assert SimulatedOcean(1).sst(MONTHS[5:6])[0, 17, 50] == pytest.approx(27.911064641, abs=1e-9)


def test_a_box_is_a_part_of_the_whole_field():
    ocean = SimulatedOcean()
    part = ocean.sst(ocean.sst_months()[:2], Box(-4, 4, -8, 4))
    xr.testing.assert_equal(part, ocean.sst(MONTHS[:2]).sel(lat=[-4, 0, 4], lon=[0, 4, 352, 356]))
