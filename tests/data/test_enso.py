"""The SST indices of `data=enso`, and their base period."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import months_of
from sstcast.data.enso import enso
from sstcast.data.observed import Observed
from sstcast.data.own import Input
from sstcast.errors import InputError
from sstcast.extractors import Lags
from sstcast.hindcast import Blocked, Holdout, hindcast
from sstcast.models import Ridge
from tests.configs import config_of
from tests.sst_indices import OCEAN, task_of, world


@pytest.mark.parametrize(
    ("index", "boxes"),
    [
        ("nino34", [(-5, 5, 190, 240)]),
        ("iod", [(-10, 10, 50, 70), (-10, 0, 90, 110)]),
        ("tna", [(5.5, 23.5, 302.5, 345)]),
    ],
)
def test_an_index_is_the_weighted_mean_anomaly_of_its_boxes(index, boxes):
    task = enso(OCEAN, index, leads=1, years=(1971, 1990), field={})
    sst = OCEAN.sst(task.target.months).astype(float)
    means = []
    for south, north, west, east in boxes:
        cells = sst.sel(lat=slice(south, north), lon=slice(west, east))
        means.append(cells.weighted(np.cos(np.deg2rad(cells.lat))).mean(["lat", "lon"]))
    series = means[0] - sum(means[1:])
    expected = series.groupby("time.month") - series.sel(time=slice("1971", "1979")).groupby("time.month").mean()
    assert_allclose(task.target.values[:, 0], expected, atol=1e-6)
    assert "anomalies from 1971-1979" in task.notes[0]


def test_it_is_noaas_nino34(real_data):
    task = enso(Observed(), leads=1, years=(1950, 1981), field={})
    published = Observed().index("nino34")
    published = published[np.isin(months_of(published.time), task.target.months)]
    assert np.corrcoef(task.target.values[:, 0], published)[0, 1] > 0.93  # that one is of HadISST


def test_a_cell_that_goes_missing_does_not_move_the_index():
    sst, _ = world()
    sst = sst + xr.DataArray([0, 5], {"lon": sst.lon})
    gappy = sst.copy()
    gappy[-5:, 0, 0] = np.nan
    gappy[-1, :, 1] = np.nan
    whole, found = (task_of(field).target.values[:, 0] for field in (sst, gappy))
    assert_allclose(found[:-1], whole[:-1], atol=1e-5)
    assert np.isnan(found[-1])  # a quarter of the box is too little


def test_the_base_period_follows_the_split():
    assert config_of("data=enso", "split.first=1950")["data"]["tested_from"] == 1950
    sst, _ = world()
    assert task_of(sst, tested_from=1950).target.base == (1918, 1947)
    assert task_of(sst).target.base == task_of(sst, tested_from=None).target.base == (1950, 1979)


@pytest.mark.parametrize("split", [Blocked(2), Holdout(1960)])
def test_no_fold_measures_anomalies_from_years_that_it_tests(split):
    sst, _ = world()
    warmed = sst + 3 * (sst.time.dt.year.isin(range(1965, 1975)) & (sst.time.dt.month < 7))
    clean, changed = (hindcast(task_of(field), Lags(2), Ridge(1), split).predictions for field in (sst, warmed))
    later = clean.time >= 12 * 1976
    assert_allclose(changed.observed[later], clean.observed[later], atol=1e-5)
    assert_allclose(changed.forecast[later], clean.forecast[later], atol=1e-5)


def test_mistakes_are_named():
    sst, heat = world()
    for settings, message in (
        ({"leads": 25}, "leads=25"),
        ({"leads": []}, "give one lead"),
        ({"index": "pdo"}, "index=pdo"),
        ({"index": "iod"}, "box"),
        ({"field": Input(heat)}, "must be a grid"),
        ({"field": Input(sst.rename("ssh").assign_attrs(units="m"))}, "is in m; give another field as"),
        ({"field": Input(sst, season="DJF")}, "every single month"),
        ({"indices": Input(heat["2000":]), "years": (1901, 1990)}, "data.indices has no month of the years read"),
    ):
        with pytest.raises(InputError, match=message):
            enso(OCEAN, **{"field": Input(sst), **settings})
