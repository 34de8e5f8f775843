import hashlib
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from shapely import Polygon, box

import sstcast
from sstcast.climate.zone_means import zone_mean
from sstcast.data.own import Input, dynamical, monthly, seasonal, zones
from sstcast.errors import InputError
from sstcast.reports.geography import geography_of
from tests.shapes import write_geojson

TIME = pd.date_range("1981-01", periods=12 * 24, freq="MS")
INDEX = Input(xr.DataArray(np.random.default_rng(1).normal(size=len(TIME)), {"time": TIME}, name="index"))


@pytest.fixture
def rain():
    """In cells of 2°, from 50°N to 60°N and across 0°."""
    values = np.random.default_rng(0).gamma(4, 20, (len(TIME), 5, 8))
    return xr.DataArray(values, {"time": TIME, "lat": np.arange(51, 60, 2), "lon": np.arange(-7, 8, 2)}, name="rain")


def julys(target, path, **settings):
    return seasonal(Input(target, season="jul", zones=path, **settings), indices=INDEX)


def test_cells_count_by_their_area_in_the_zone(rain, tmp_path):
    rain.loc[{"lat": 51, "lon": -1}] = np.nan  # sea
    shapes = {
        "triangle": Polygon([(-3, 50.5), (4.5, 51), (0.2, 58.7)]),
        "tiny": box(4.1, 56.1, 4.2, 56.2),
        "far": box(100, 0, 101, 1),
        "next door": box(7.9, 50, 30, 60),
    }
    task = julys(rain, path := write_geojson(tmp_path / "z.json", shapes))
    july = rain.sel(time=rain.time.dt.month == 7)
    areas = [
        [shapes["triangle"].intersection(box(x - 1, y - 1, x + 1, y + 1)).area for x in july.lon.values]
        for y in july.lat.values
    ]
    expected = july.weighted(july[0].copy(data=areas).drop_vars("time") * np.cos(np.deg2rad(july.lat))).mean(
        ["lat", "lon"]
    )
    assert task.target.columns.names.tolist() == ["triangle", "tiny"]
    np.testing.assert_allclose(task.target.values, np.column_stack([expected, july.sel(lat=57, lon=5)]), rtol=1e-6)
    assert "left out for lack of data: far, next door" in task.notes[0]
    assert task.inputs["z.json"]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_every_dataset_and_a_large_grid_give_the_same_means(rain, tmp_path, monkeypatch):
    path = write_geojson(tmp_path / "z.json", {"west": box(-1.5, 54, 0, 56), "east": box(0, 54.5, 0.5, 57)})
    expected = julys(rain, path).target
    monkeypatch.setattr(zones, "MANY_CELLS", 0)
    model = rain[6::12].rename(time="init").expand_dims(lead=[0], member=[0], axis=(1, 2))
    by_month = monthly(Input(rain, zones=path), indices=INDEX).target
    by_start = dynamical(Input(rain, season="jul", zones=path), {"model": model}).target
    for target in (by_month.take_rows(by_month.months % 12 == 6), by_start):
        assert target.columns.names.tolist() == ["west", "east"]
        np.testing.assert_allclose(target.values, expected.values)


def test_a_statistic_of_days_is_that_of_each_station_before_the_median(tmp_path):
    days = pd.date_range("1981-01-01", "2004-12-31")
    values = 5.0 * (np.random.default_rng(0).random((len(days), 2)) < 0.3)
    places = {"station": ["a", "b"], "lat": ("station", [1, 2]), "lon": ("station", [1, 2])}
    daily = xr.DataArray(values, {"time": days, **places}, ("time", "station"), "rain", {"units": "mm"})
    task = julys(daily, write_geojson(tmp_path / "z.json", {"all": box(0, 0, 3, 3)}), statistic="rainy_days")
    expected = (daily.sel(time=days.month == 7) > 0).groupby("time.year").sum().min("station")  # the lower of two
    np.testing.assert_allclose(task.target.values[:, 0], expected)
    assert "rainy days in all" in task.description


@pytest.mark.parametrize("by_ratio", [True, False])
def test_stations_that_come_and_go_leave_no_step(by_ratio):
    weather, levels = np.random.default_rng(0).gamma(4, 1, (40, 1)), np.array([10.0, 20, 60, 35])
    whole = weather * levels if by_ratio else weather + levels
    values = whole.copy()
    values[25:, 2] = values[:3, 1] = values[12, 0] = values[:36, 3] = np.nan  # the last has too few years
    values[30, :2] = np.nan
    expected = whole[:, :3].mean(axis=1)
    expected[[0, 1, 2, 30]] = np.nan
    np.testing.assert_allclose(zone_mean(values, np.ones(4), by_ratio=by_ratio), expected, rtol=1e-4)


def test_the_spi_of_a_zone_is_that_of_its_mean_rain(rain, tmp_path):
    path = write_geojson(tmp_path / "z.json", {"all": box(-2, 54, 2, 58)})
    of_rain, of_index = julys(rain, path, total=True).target, julys(rain, path, statistic="spi").target
    assert of_index.awaits_spi
    np.testing.assert_allclose(of_index.values, of_rain.values)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"season": "JJA", "split": "blocked"},
        {"season": "JJA", "total": True, "split_first": 1995, "years": [1981, 1999]},
        {"leads": 1, "split": "blocked"},
    ],
)
def test_a_test_year_reaches_no_estimate_of_a_gap(tmp_path, settings):
    random, months = np.random.default_rng(0), pd.date_range("1981", "2004-12", freq="MS")
    values = np.where(random.random((len(months), 8)) < 0.1, np.nan, random.gamma(4, 20, (len(months), 8)))
    places = {"station": list("abcdefgh"), "lat": ("station", np.ones(8)), "lon": ("station", np.arange(8))}
    rain = xr.DataArray(values, {"time": months, **places}, ("time", "station"), "rain", {"units": "mm"})
    path = write_geojson(tmp_path / "z.json", {"west": box(-1, 0, 3.5, 2), "east": box(3.5, 0, 8, 2)})
    is_changed = (rain.time >= np.datetime64("1995-06")) & (rain.time <= np.datetime64("1995-08"))
    before, after = (
        sstcast.train(each, indices=INDEX.path, extractor="lags", zones=path, **settings).predictions.sel(
            time="1995-06"
        )
        for each in (rain, rain.where(~is_changed, rain * (1 + rain.lon)))
    )
    assert (after.observed > 1.5 * before.observed).all()
    xr.testing.assert_allclose(before[["forecast", "p_above"]], after[["forecast", "p_above"]], rtol=1e-9)


def test_refusals(rain, tmp_path):
    path = write_geojson(tmp_path / "z.json", {"far": box(100, 0, 101, 1)})
    with pytest.raises(InputError, match=r"no zone has data; the zones lie in .*100 to 101°E"):
        julys(rain, path)
    with pytest.raises(InputError, match="stations with coordinates"):
        julys(INDEX.path, path)
    with pytest.raises(InputError, match="zone_name=name needs a file"):
        julys(rain, None, zone_name="name")
    with pytest.raises(InputError, match=r"only data\.target has zones"):
        seasonal(Input(rain, season="jul"), indices=Input(INDEX.path, zones=path))


def test_a_runs_maps_have_its_zones_while_the_file_is_as_it_was(rain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shapes = {"west": box(-4, 52, 0, 56), "east": box(0, 52, 4, 56)}
    path = write_geojson(tmp_path / "z.json", shapes)
    options = {"indices": INDEX.path, "extractor": "lags", "model": "lr", "probabilities": False}
    run = sstcast.train(rain, "jul", zones=Path("z.json"), **options)

    def drawn():
        return [shape and shape.bounds for shape in geography_of(run._result).shapes_of(run.scores)]

    assert drawn() == [(-4, 52, 0, 56), (0, 52, 4, 56)]
    monkeypatch.chdir(tmp_path.parent)
    write_geojson(path, shapes | {"east": box(0, 52, 6, 56)})
    assert drawn() == [(-4, 52, 0, 56), None]
    path.unlink()
    assert drawn() == [None, None]
    with pytest.raises(InputError, match="map_clip=True leaves nothing"):
        run.report(tmp_path / "a.html", map_borders=write_geojson(path, {"far": box(90, 0, 91, 1)}), map_clip=True)


def test_the_yangtze_is_the_mean_of_its_stations(tmp_path):
    folder = Path(os.environ.get("SSTCAST_SKILL_DATA", ""), "targets")
    if not (folder / "yangtze_july.csv").exists():
        pytest.skip("needs the stations: set SSTCAST_SKILL_DATA")
    task = julys(
        folder / "china_july_stations.csv", write_geojson(tmp_path / "z.json", {"长江": box(110, 28, 122, 33)})
    )
    expected = pd.read_csv(folder / "yangtze_july.csv", index_col="year").loc[1981:2004]
    np.testing.assert_allclose(task.target.values, expected, atol=0.051)
