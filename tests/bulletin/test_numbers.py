"""What is issued at each place, in words, in colours and in files."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose
from scipy import stats

import sstcast
from sstcast.climate.quantities import quantity_of
from sstcast.errors import InputError
from sstcast.reports.bulletin.maps import anomaly_maps, tercile_maps
from sstcast.reports.bulletin.names import names_in
from sstcast.reports.bulletin.wording import months_in_words
from sstcast.verify.probabilistic import whole_percents
from tests.bulletin.conftest import NAMES
from tests.weather import weather

CHANCES = ["p_below", "p_normal", "p_above"]


@pytest.fixture(scope="module")
def outlook(run):
    return run.forecast(normal=(1981, 2010), exceed=[400, "90%"])


@pytest.fixture(scope="module")
def totals(rain):
    """[year, station], of the normal years."""
    summers = rain[rain.date.dt.month.between(6, 9) & rain.date.dt.year.between(1981, 2010)]
    return summers.pivot_table("rain", summers.date.dt.year, "station", "sum")[NAMES]


def table(folder, name):
    found = pd.read_csv(folder / f"{name}.csv")
    return found.set_index(found.station.str.removeprefix("'"))


def test_places_without_skill_get_climatology_and_a_dry_one_no_chances(outlook, totals, tmp_path, undrawn):
    issued = table(outlook.report(tmp_path).parent, "bulletin").loc[NAMES]
    assert issued.basis.tolist() == [*["forecast"] * 3, *["no skill"] * 2, "dry season"]
    assert set(issued.units) == {"mm"}
    assert issued.station.iloc[3] == "'=Noisy"
    assert_allclose(issued.normal, totals.mean(), atol=0.06)
    assert_allclose(issued.forecast[3:], totals.mean()[3:], atol=0.06)
    assert_allclose(issued[["lower", "upper"]][3:], totals.quantile([0.1, 0.9]).T[3:], atol=0.06)
    assert (issued[CHANCES][3:5] == 0.333).all(axis=None)
    assert issued[CHANCES][5:].isna().all(axis=None)
    model = outlook.predictions.squeeze("time").sel(station=NAMES[:3])
    assert_allclose(issued[CHANCES][:3], model[CHANCES].to_dataarray().T, atol=0.0006)


def test_the_chance_of_a_threshold_is_the_distributions_or_the_years(outlook, totals, tmp_path, undrawn):
    passing = table(outlook.report(tmp_path).parent, "exceedance")
    fixed, by_rank = passing[passing.percentile.isna()].loc[NAMES], passing[passing.percentile == 90].loc[NAMES]
    model = outlook.predictions.squeeze("time").sel(station=NAMES[:3])
    mean, spread = model.distribution_mean, model.distribution_spread
    assert_allclose(fixed.probability[:3], stats.gamma.sf(400, (mean / spread) ** 2, scale=spread**2 / mean), atol=0.03)
    assert_allclose(fixed.usual_probability, (totals > 400).mean(), atol=1 / 29)
    assert_allclose(fixed.probability[3:], fixed.usual_probability[3:])
    assert_allclose(by_rank.threshold, totals.quantile(0.9), atol=0.06)
    assert_allclose(by_rank.usual_probability[:5], 0.1)
    assert_allclose(outlook.exceedance.probability.sel(exceed=400, station=NAMES)[0], fixed.probability, atol=0.0006)


def test_a_terciles_limit_is_passed_with_that_terciles_chance(outlook):
    (case,) = outlook._bulletin.cases
    has_chances = np.isfinite(case.chances[0])
    above = case.chance_above(np.array([case.model["tercile_lower"], case.model["tercile_upper"]]))
    assert_allclose(above[:, has_chances], np.array([1 - case.chances[0], case.chances[2]])[:, has_chances], atol=1e-6)


@pytest.mark.parametrize(("quantity", "low", "high"), [("rain", 0, 1), ("temperature", 2, 0)])
def test_dry_is_brown_and_cold_is_blue(run, quantity, low, high):
    """`low` and `high` are the strongest of red, green and blue on each side."""
    bulletin = run.forecast(quantity=quantity)._bulletin
    (case,) = bulletin.cases
    assert {0, 2} <= set(case.lean)
    for series in (tercile_maps(bulletin), anomaly_maps(bulletin)):
        strongest = np.argmax([to_rgb(series.key.colours[int(code)]) for code in series.codes[0]], axis=1)
        assert set(strongest[case.lean == 0]) == {low}
        assert set(strongest[case.lean == 2]) == {high}
    key = tercile_maps(bulletin).key
    assert key.bars[1].title == f"Chance of a {'wetter' if quantity == 'rain' else 'warmer'} season than normal"
    assert len(set(key.colours)) == len(key.colours)


def test_a_model_that_fits_noise_says_first_that_it_has_no_skill(rain, trained):
    noise = rain[rain.station == "Also noisy"].set_index("date").rain
    outlook = trained(noise, model="mlr").forecast()
    (statement,) = outlook._bulletin.statements
    assert statement.headline.startswith("No skill.")
    assert "33% drier, 33% near normal and 33% wetter" in statement.text
    assert abs(outlook.predictions.p_above.item() - 1 / 3) > 0.001


def test_warming_alone_is_issued_as_the_trend(trained, rain):
    dates = pd.DatetimeIndex(rain.date.unique())
    warming = pd.Series(20 + 0.04 * (dates.year - 1960) + np.random.default_rng(0).normal(0, 0.6, len(dates)), dates)
    outlook = trained(warming.rename("t2m"), total=False, units="degC").forecast()
    assert "No skill beyond the long-term trend. By that alone: a warmer season than normal" in repr(outlook)
    assert not outlook.predictions.skilful.item()
    assert outlook.predictions.issued_p_above.item() > 0.8


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"exceed": ["lots"]}, "percentiles such as"),
        ({"exceed": ["150%"]}, "percentiles such as"),
        ({"exceed": list(range(13))}, "length should be"),
        ({"logo": "none.png"}, "no such file"),
        ({"logo": __file__}, "cannot be read as a picture"),
        ({"quantity": "wind"}, "should be one of rain"),
        ({"quantity": "onset"}, "should be one of rain"),
        ({"names": "Dodoma"}, "pair old names with new ones"),
    ],
)
def test_a_wrong_setting_is_named(run, wrong, cause):
    with pytest.raises(InputError, match=cause):
        run.forecast(**wrong)


def test_names_come_typed_or_from_a_file(tmp_path):
    (file := tmp_path / "names.csv").write_text('Stations\n007;"Dar, airport"\n\n北京;Beijing\n', encoding="utf-8-sig")
    assert names_in(file) == names_in("{007: Dar, airport, 北京:Beijing}") == {"007": "Dar, airport", "北京": "Beijing"}


def test_percents_add_up_and_months_are_in_words():
    chances = np.random.default_rng(0).dirichlet([1, 1, 1], 500)
    assert (whole_percents(chances).sum(axis=1) == 100).all()
    assert np.abs(whole_percents(chances) - 100 * chances).max() < 1
    assert months_in_words(12 * 2023 + 11, 12 * 2024 + 1) == "December 2023 to February 2024"


@pytest.mark.parametrize(
    ("units", "called", "values", "wanted"),
    [
        ("rain_mm", "July rain_mm at 160 stations", [1, 1], "rain"),
        ("K", "from rain_and_heat.nc", [1, 1], "temperature"),
        ("unknown units", "7月降水量", [1, 1], "rain"),
        ("mm", "sea level", [1, 1], "other"),
        ("m3/s", "Blue Nile", [1, 1], "flow"),
        ("value", "stations.csv", [80, 200], "amount"),
        ("value", "stations.csv", [24, 25], "other"),
    ],
)
def test_the_quantity_is_guessed(units, called, values, wanted):
    assert quantity_of(units, called, np.array(values, float)[:, None]) == wanted


def test_a_large_grid_is_sampled_on_the_page_and_whole_in_the_files(rain, trained, tmp_path, undrawn, monkeypatch):
    monkeypatch.setattr("sstcast.reports.bulletin.lookup.MOST_CELLS", 30)
    series = rain[rain.station == "Dodoma"].set_index("date").rain.rename_axis("time").to_xarray()
    scale = xr.DataArray(np.linspace(1, 2, 144).reshape(12, 12), {"lat": np.arange(12.0), "lon": np.arange(12.0)})
    page = trained((series * scale).rename("rain"), split="holdout").forecast(exceed=500).report(tmp_path)
    assert 10 < page.read_text(encoding="utf-8").count("<tr tabindex") <= 30
    assert len(pd.read_csv(tmp_path / "exceedance.csv")[["lat", "lon", "threshold", "probability"]]) == 144


def test_an_onset_is_told_in_dates_with_the_chance_that_none_comes(tmp_path, undrawn):
    rain, index = weather(years=40, places=1, signal=2)
    run = sstcast.train(rain[:-400], season="OND", statistic="onset", indices=index, extractor="lags", model="ridge")
    outlook = run.forecast(exceed=["1Nov", 31, 120], names={"s0": "Dodoma"})
    (statement,) = outlook._bulletin.statements
    assert statement.text.startswith("Dodoma, October to December 2010: ")
    assert re.search(r"(earlier|later|near-normal) start of the rains", statement.headline)
    assert re.search(r"Expect about \d+ (Oct|Nov|Dec), .* before \d+ Oct, .* The chance of no onset is", statement.text)
    by_date, by_number, past_the_season = outlook.exceedance.probability.values
    assert by_date == by_number == pytest.approx(outlook.chance_above(31).item())
    assert past_the_season == pytest.approx(outlook.predictions.at_ceiling.item())
    assert "Later than 1 Nov" in outlook.report(tmp_path).read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "exceedance.csv").date.tolist() == ["1 Nov", "1 Nov", "no onset"]


def test_rains_that_ended_before_the_search_began_get_no_exact_date(tmp_path, undrawn):
    rain, index = weather(years=40, places=2, wetness=(0.2, 0.95))
    settings = {"indices": index, "extractor": "lags", "model": "ridge", "cessation_from": "10Jan"}
    run = sstcast.train(rain[:-400], season="NDJFMA", statistic="cessation", **settings)
    page = run.forecast(exceed="10Jan").report(tmp_path).read_text(encoding="utf-8")
    dry, wet = (row for _, row in pd.read_csv(tmp_path / "bulletin.csv").iterrows())
    assert dry.normal_date == dry.lower_date == "10 Jan or earlier"
    assert "earlier" not in wet.normal_date
    assert "10 Jan or earlier<" in page
    assert "Later than 10 Jan<" in page


@pytest.fixture(scope="module")
def dodoma(rain):
    return rain[rain.station == "Dodoma"].set_index("date").rain


def test_a_lone_series_names_its_place_and_says_that_it_is_no_total(dodoma, trained, tmp_path, undrawn):
    outlook = trained(dodoma.rename("Dodoma"), total=False, split="holdout").forecast(exceed=400)
    told, folder = repr(outlook), outlook.report(tmp_path).parent
    assert {pd.read_csv(folder / f"{name}.csv").units.item() for name in ("bulletin", "exceedance")} == {"mm a month"}
    lower, upper = dodoma[dodoma.index.month.isin([6, 7, 8, 9])].resample("YS").mean().quantile([1 / 3, 2 / 3])
    assert "Dodoma, June to September 2011: A wetter season" in told
    assert f"Drier means under {lower:.0f} mm a month, and wetter over {upper:.0f} mm a month." in told
    assert "forecast.exceed=400 is far above the wettest year" in told


def test_the_spi_has_the_digits_of_an_index_and_not_of_its_totals(dodoma, trained):
    told = repr(trained(dodoma, total=False, statistic="spi", split="holdout").forecast())
    assert re.search(r"Expect about \d\.\d standard deviations", told)


def test_any_rain_at_all_is_not_certain_where_years_have_none(dodoma, trained):
    junes = (dodoma - dodoma[dodoma.index.month == 6].quantile(0.25)).clip(lower=0)
    outlook = trained(junes, season="jun", split="holdout").forecast(exceed=0)
    dry_share = (junes[junes.index.month == 6] == 0).mean()
    assert outlook.predictions.skilful.item()
    assert outlook.exceedance.usual_probability.item() == pytest.approx(1 - dry_share)
    none = 1 - outlook.exceedance.probability.item()
    assert none == pytest.approx(3 * dry_share * outlook.predictions.p_below.item(), rel=0.1)


def test_a_dry_season_heads_the_summary_only_if_it_is_everywhere(rain, trained):
    run = trained(rain[rain.station.isin(NAMES[4:])], split="holdout")
    (partly,), (wholly,) = (run.forecast(dry=dry)._bulletin.statements for dry in (30, 1000))
    assert partly.headline.startswith("No skill.")
    assert f"This is a dry season at {NAMES[5]}." in partly.details
    assert wholly.headline.startswith("Dry season.")
    assert "not been tested" not in wholly.trust


def test_a_second_outlook_leaves_nothing_of_the_first_but_the_users_files(outlook, run, tmp_path, undrawn):
    outlook.report(tmp_path)
    assert (tmp_path / "exceedance.csv").exists()
    (tmp_path / "phases.csv").write_text("mine")
    run.forecast().report(tmp_path)
    assert {file.stem for file in tmp_path.glob("*.csv")} == {"bulletin", "drivers", "forecast", "phases"}


def test_a_backdated_outlook_has_the_reports_verdict_on_the_years_known_by_then(run):
    now, then = (run.forecast(as_of=as_of)._bulletin.record.verdicts() for as_of in (None, "2004-05"))
    assert now[0] == then[0] == f"{run.name} has skill."
    assert " to 2010, against climatology" in now[1]
    assert " to 2003, against climatology" in then[1]
