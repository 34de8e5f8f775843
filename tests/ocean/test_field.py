"""From a user's SST to the forecast field."""

from functools import cache

import numpy as np
import pytest

import sstcast
from sstcast.climate.months import to_dates
from sstcast.data.record import Record
from sstcast.data.simulated import SimulatedOcean
from sstcast.ocean import Projection, shipped
from sstcast.ocean.reading import Reading
from sstcast.ocean.recognition import is_sst

MODEL = shipped()
MONTHS = np.arange(12 * 1990, 12 * 2002)
AMPLITUDES = np.random.default_rng(0).multivariate_normal(np.zeros(40), MODEL.covariance, len(MONTHS))
NINO34 = {"lat": slice(-5, 5), "lon": slice(190, 240)}


def field_of(amplitudes):
    maps = MODEL.squares.placed(amplitudes @ MODEL.patterns, "time")
    return maps.assign_coords(time=to_dates(MONTHS)).rename("sst")


def projected(field):
    return Projection(MODEL, Record.of_field(field, MONTHS)).amplitudes(lambda values: values)


@cache
def sst():
    return (field_of(AMPLITUDES) + 20).assign_attrs(units="degC")


@cache
def usual():
    return sstcast.forecast_sst(sst())


def test_a_finer_grid_with_gaps_gives_the_same_amplitudes():
    fine = field_of(AMPLITUDES).sel(lat=np.arange(-58.75, 60, 2.5), lon=np.arange(1.25, 360, 2.5), method="nearest")
    fine = fine.assign_coords(lat=np.arange(-58.75, 60, 2.5), lon=np.arange(1.25, 360, 2.5))
    np.testing.assert_allclose(projected(fine), AMPLITUDES, atol=1e-3)
    fine[::2, ::2] = np.nan
    np.testing.assert_allclose(projected(fine), AMPLITUDES, atol=1e-3)


def test_missing_squares_are_filled_in_and_not_taken_for_no_anomaly():
    field = field_of(AMPLITUDES)
    half = projected(field.where(np.random.default_rng(1).random(field.shape) < 0.5))
    assert (half[:, 0] @ AMPLITUDES[:, 0]) / (AMPLITUDES[:, 0] @ AMPLITUDES[:, 0]) == pytest.approx(1, abs=0.03)


def test_kelvin_and_another_layout_give_the_same_forecast():
    kelvin = (sst() + 273.15).assign_attrs(units="K").assign_coords(lon=(sst().lon + 180) % 360 - 180)
    kelvin = kelvin.sortby("lon").sortby("lat", ascending=False).rename(lat="latitude", lon="longitude")
    np.testing.assert_allclose(sstcast.forecast_sst(kelvin), usual(), atol=1e-4)
    assert usual().dims == ("lead", "lat", "lon")
    assert usual().time.values.tolist() == to_dates(MONTHS[-1] + np.arange(1, 25)).tolist()


def test_an_el_nino_in_august_lasts_into_winter_and_is_gone_a_year_later():
    amplitudes = np.zeros(AMPLITUDES.shape)
    amplitudes[-9:-4, 0] = np.linspace(0.2, 1, 5) / field_of(np.eye(len(MONTHS), 40)).sel(NINO34)[0].mean().item()
    nino34 = sstcast.forecast_sst(field_of(amplitudes), start="2001-08").sel(NINO34).mean(["lat", "lon"])
    assert nino34.sel(lead=4) > 0.8
    assert nino34.sel(lead=16) < 0.1


def test_nothing_after_the_start_is_read_and_the_base_only_shifts_the_result():
    later = sstcast.forecast_sst(sst().where(sst().time.dt.year < 2001, 30), start=["2000-12", "2001-06"])
    alone = sstcast.forecast_sst(sst()[:-12])
    np.testing.assert_allclose(later.isel(start=0), alone, atol=1e-5)
    januaries = sst()[::12]
    shift = sstcast.forecast_sst(sst(), base=(1990, 1994)) - usual()
    np.testing.assert_allclose(shift.sel(lead=13), januaries.mean("time") - januaries[:5].mean("time"), atol=1e-4)


def test_a_field_without_the_equatorial_pacific_says_so(caplog):
    forecast = sstcast.forecast_sst(sstcast.Input(sst(), box=(-60, 60, 290, 20)))
    assert 0.1 < forecast.coverage < 0.4
    assert "lacks the equatorial Pacific" in caplog.text


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda field: field.rename("t2m"), {}, "does not seem to be SST"),
        (lambda field: field.sel(NINO34), {}, "covers 2% of the oceans"),
        (lambda field: field[-100:], {}, "needs 10 years"),
        (lambda field: field, {"start": "2002-01"}, "not among the months"),
        (lambda field: field, {"start": "May"}, "give a month"),
        (lambda field: field, {"base": (1981, 2000)}, "reaches past"),
        (lambda field: field, {"base": 1991}, "first and the last year"),
        (lambda field: field.mean(["lat", "lon"]), {}, "on a grid"),
    ],
)
def test_what_cannot_be_forecast_is_refused(change, options, message):
    with pytest.raises(sstcast.InputError, match=message):
        sstcast.forecast_sst(change(sst()), **options)


def test_only_sst_is_taken_for_sst():
    ocean = Record.of_field(SimulatedOcean().sst(MONTHS[:12]), MONTHS[:12])
    for called in (
        "sst",
        "ssta",
        "tos",
        "anom Extended reconstructed SST anomalies",
        "x sea_surface_temperature",
        "field",
    ):
        assert is_sst(ocean, called, "°C"), called
    for called in ("t2m", "thetao", "sst_error", "slp"):
        assert not is_sst(ocean, called, "°C"), called
    assert not is_sst(ocean, "sst", "hPa")
    for values in (np.nan_to_num(ocean.values, nan=25), ocean.values - 10):  # the air, and the deep
        assert not is_sst(Record(ocean.months, values, ocean.columns), "temp", "°C")


def test_a_reading_finds_an_index_ignores_a_trend_and_does_not_flatter_noise():
    rng, rows = np.random.default_rng(0), np.arange(240)
    amplitudes = rng.normal(size=(240, 40))
    amplitudes[:, 1] += rows / 24
    index = amplitudes[:, 0] - 2 * amplitudes[:, 3]
    with_gaps = np.where(rng.random(240) < 0.2, np.nan, index)
    targets = np.column_stack([index, with_gaps, rows / 24 + rng.normal(size=240), *rng.normal(size=(20, 240))])
    reading = Reading.fit(amplitudes, targets, rows)
    np.testing.assert_allclose(reading.coef[[0, 1, 3], :3].T, [[1, 0, -2], [1, 0, -2], [0, 0, 0]], atol=0.3)
    assert reading.explained[0] > 0.99 > 0.05 > reading.explained[2:].max()
    as_read = reading.of(amplitudes)[:, 3:]
    assert np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(as_read.T, targets.T[3:], strict=True)]) < 0.05


@pytest.mark.slow
def test_ersst_foretells_the_el_nino_of_1972(real_data):
    forecast = sstcast.forecast_sst(start=["1972-06", "1973-06"]).sel(NINO34).sel(lead=6).mean(["lat", "lon"])
    assert forecast[0] > 0.7 > -0.5 > forecast[1]
