"""`verify_outlook`: which category each observation falls in, and the scores that follow."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from sstcast import InputError, verify_outlook
from sstcast.data.cpt import write_cpt
from sstcast.runs.tables import write_csv
from tests.issued import (
    CHANCES,
    YEARS,
    cpt_grid,
    cpt_stations,
    earlier_outlook,
    monthly_rain,
    outlook,
    winters,
)

WINTER = "2021-12/2022-02"
NAMES = ["7", "SAO_TOME", "_b", "dry"]  # as another program spells them


def categories(values, years, levels=(1 / 3, 2 / 3)):
    lower, upper = np.quantile(years, levels, axis=0)
    return 2 - (values < lower) + (values > upper)


def rps(chances, category):
    """From the cumulative chances, as Epstein defined it. `chances` begin with their category."""
    return sum((np.sum(chances[:top], axis=0) - (category <= top)) ** 2 for top in (1, 2))


def observed(found):
    return found.predictions.observed_category.values[0].tolist()[:3]


EXPECTED = categories(winters()[-1], winters()[:-1])[:3]


def test_an_outlook_is_scored_as_issued_across_the_new_year():
    found = verify_outlook(outlook(), monthly_rain())
    assert found.predictions.observed.values[0] == pytest.approx(winters()[-1])
    assert observed(found) == EXPECTED.tolist()
    expected = 1 - rps(CHANCES[:, :3], EXPECTED).sum() / rps(np.full((3, 1), 1 / 3), EXPECTED).sum()
    assert found.metrics["rpss"] == pytest.approx(expected)
    assert found.metrics["hits"] == (EXPECTED[:2] == [1, 3]).sum()
    assert (found.metrics["scored"], found.metrics["climatological"]) == (3, 1)
    assert np.isnan(found.metrics["rpss_low"])
    assert "too dry or tied, 1" in repr(found)


def test_luck_is_the_same_chances_against_the_other_years():
    past = winters()[:-1, :3]
    then = categories(past, past)
    skill = 1 - rps(CHANCES[:, None, :3], then).sum(axis=1) / rps(np.full((3, 1, 1), 1 / 3), then).sum(axis=1)
    found = verify_outlook(outlook(), monthly_rain())
    assert f"as well or better in {(skill >= found.metrics['rpss'] - 1e-9).sum()} of 40 other years" in repr(found)

    alike = monthly_rain().copy(data=monthly_rain().values[:, [0] * 4])
    path = cpt_stations("alike.tsv", {WINTER: np.repeat([[50], [30], [20]], 4, axis=1)}, NAMES)
    assert "the 4 with a likeliest category count as little more than one" in repr(verify_outlook(path, alike))


@pytest.mark.parametrize("issued", [outlook(), outlook(total=False), earlier_outlook(), earlier_outlook(total=False)])
def test_totals_means_and_other_units_give_the_same_categories(issued):
    rain = monthly_rain()
    daily_rate = (rain / rain.time.dt.days_in_month).assign_attrs(units="mm/day").rename("rain")
    unlabelled_inches = (rain / 25.4).drop_attrs()
    for observations in (daily_rate, unlabelled_inches):
        assert observed(verify_outlook(issued, observations)) == EXPECTED.tolist()


def test_one_season_of_observations_is_converted_by_its_label_or_refused():
    season = monthly_rain()[-3:]
    found = verify_outlook(outlook(), (season / 10).assign_attrs(units="cm"))
    assert found.predictions.observed.values[0] == pytest.approx(winters()[-1])
    with pytest.raises(InputError, match="were 3% of the outlook's normal"):
        verify_outlook(outlook(), (season / 25.4).drop_attrs())
    with pytest.raises(InputError, match="total or of its mean"):
        verify_outlook(earlier_outlook(), season)
    assert observed(verify_outlook(earlier_outlook(), season, total=True)) == EXPECTED.tolist()


def test_a_biased_record_gets_terciles_of_its_own_unless_the_issued_ones_are_asked_for():
    wetter = (1.2 * monthly_rain()).assign_attrs(units="mm")
    found = verify_outlook(outlook(), wetter)
    assert observed(found) == EXPECTED.tolist()
    assert "120% of the outlook's normal" in repr(found)
    as_issued = categories(1.2 * winters()[-1], winters()[:-1])[:3].tolist()
    assert observed(verify_outlook(outlook(), wetter, terciles="issued")) == as_issued != EXPECTED.tolist()


def test_a_value_on_a_tercile_is_normal_although_the_file_rounded_it():
    issued = outlook()
    issued["tercile_lower"][0, 0] = np.float32(winters()[-1, 0] + 1e-5)
    issued["tercile_upper"][0, 0] = 1000
    assert observed(verify_outlook(issued, monthly_rain(), terciles="issued"))[0] == 2


def test_all_the_files_of_an_earlier_outlook_agree_and_count_once():
    issued, folder = earlier_outlook().drop_attrs(deep=False), Path("outlook")
    folder.mkdir()
    issued.assign_attrs(normal="1981-2020").to_netcdf(folder / "forecast.nc")
    table = issued.to_dataframe().reset_index().astype({"skilful": bool})
    write_csv(table, folder / "forecast.csv", simulated=False)
    chances = issued[["p_below", "p_normal", "p_above"]].where(issued.skilful == 1).to_dataarray("category")
    write_cpt(folder / "forecast_probabilities_cpt.tsv", chances, span=3, units="%")

    found = verify_outlook([folder, *folder.iterdir()], monthly_rain())
    assert (found.metrics["forecasts"], found.metrics["scored"]) == (1, 2)
    assert "3 of 4 were repeats" in repr(found)
    alone = shutil.copy(folder / "forecast.csv", "alone.csv")
    with pytest.raises(InputError, match="does not say which months"):
        verify_outlook(alone, monthly_rain())
    assert verify_outlook(alone, monthly_rain(), season="DJF").metrics["rpss"] == pytest.approx(found.metrics["rpss"])


@pytest.mark.parametrize(
    ("scale", "shares", "normal", "years"),
    [(100, (0.33, 0.34, 0.33), None, (1991, 2020)), (1, (0.2, 0.6, 0.2), (1981, 2000), (1981, 2000))],
)
def test_a_cpt_file_takes_its_limits_from_the_observations(scale, shares, normal, years):
    path = cpt_stations("theirs.txt", {WINTER: scale * CHANCES}, NAMES, shares=shares)
    found = verify_outlook(path, monthly_rain(), normal=normal)
    past = winters()[(years[0] <= YEARS) & (years[1] >= YEARS), :3]
    usual = np.array(shares if normal else [1 / 3] * 3)
    assert found.predictions.tercile_lower.values[0, :3] == pytest.approx(np.quantile(past, usual[0], axis=0))
    came = categories(winters()[-1, :3], past, usual.cumsum()[:2])
    assert found.metrics["rpss"] == pytest.approx(1 - rps(CHANCES[:, :3], came).sum() / rps(usual, came).sum())
    assert f"({years[0]}-{years[1]})" in repr(found)


def test_many_seasons_leave_each_out_of_its_terciles_and_get_an_interval():
    from scores.probability import brier_score

    totals = winters()[:, :3]
    came = np.array([categories(totals[row], np.delete(totals, row, axis=0)) for row in range(len(YEARS))])
    rng = np.random.default_rng(1)
    chances = 0.8 * rng.dirichlet([5, 5, 5], came.shape) + 0.2 * (came[..., None] == [1, 2, 3])
    periods = {f"{year}-12/{year + 1}-02": 100 * rows.T for year, rows in zip(YEARS, chances, strict=True)}
    found = verify_outlook(cpt_stations("hindcasts.tsv", periods, NAMES[:3]), monthly_rain())
    assert (found.predictions.observed_category == came).all()
    briers = [brier_score(xr.DataArray(chances[..., side]), xr.DataArray(1.0 * (came == side + 1))) for side in (0, 2)]
    assert found.metrics["rps"] == pytest.approx(float(sum(briers)))
    assert 0.1 < found.metrics["rpss_low"] < found.metrics["rpss"] < found.metrics["rpss_high"] < 0.5
    in_bin = (chances[..., 0] >= 0.4) & (chances[..., 0] < 0.6)
    row = found.reliability.query("category == 'below' and 0.4 <= mean_chance < 0.6").iloc[0]
    assert (row["count"], row.share_observed) == (in_bin.sum(), pytest.approx((came[in_bin] == 1).mean()))


def test_stations_are_matched_by_position_and_never_with_a_far_namesake():
    places = [(12.01, 3.01), (-30, 100), (10, 355)]
    chances = np.array([[40, 40, 20], [50, 30, 20], [33, 34, 33]]).T
    found = verify_outlook(cpt_stations("a.tsv", {WINTER: chances}, ["x", "dry", "y"], places=places), monthly_rain())
    np.testing.assert_allclose(found.predictions.observed[0], [winters()[-1, 2], np.nan, winters()[-1, 0]])
    tied = categories(winters()[-1, 2], winters()[10:-1, 2])
    assert (found.metrics["hits"], found.metrics["climatological"]) == (0.5 * (tied < 3), 1)


def test_grids_are_averaged_to_the_forecasts_cells_and_leads_are_scored_apart():
    coords = {"time": pd.date_range("1991-07", periods=31, freq="12MS"), "lat": [0, 1, 2, 3], "lon": [358, 359, 0, 1]}
    fine = xr.DataArray(np.random.default_rng(2).gamma(5, 20, (31, 4, 4)), coords, name="rain")
    wet, dry = (np.broadcast_to(np.array(row)[:, None, None], (3, 2, 2)) for row in ([20, 30, 50], [50, 30, 20]))
    maps = {"cpt:T=2021-07, cpt:S=2021-07-01": wet, "cpt:T=2021-07, cpt:S=2021-05-01T00:00": dry}
    found = verify_outlook(cpt_grid("grid.tsv", maps, [2.5, 0.5], [-1.5, 0.5]), fine)
    blocks = fine[-1].values.reshape(2, 2, 2, 2).mean(axis=(1, 3))
    assert found.predictions.observed[0].sel(lon=[358.5, 0.5]).values == pytest.approx(blocks, rel=1e-3)
    assert found.scores.lead.tolist()[:2] == [1, 3]
    assert (found.metrics["forecasts"], found.metrics["years"]) == (2, 1)

    gauge = fine.sel(lat=3, lon=1, drop=True).expand_dims(station=["in", "out"], axis=1)
    gauges = gauge.assign_coords(lat=("station", [3.0, 9.0]), lon=("station", [1.0, 1.0]))
    assert verify_outlook("grid.tsv", gauges).predictions.observed.values.tolist() == [float(fine[-1, 3, 3])] * 2


def test_seasons_that_are_not_whole_are_named_and_not_scored():
    periods = dict.fromkeys(["2020-12/2021-02", WINTER, "2998-12/2999-02"], 100 * CHANCES)
    found = verify_outlook(cpt_stations("three.tsv", periods, NAMES), monthly_rain()[:-1])
    assert found.scores.season.tolist() == ["DJF 2020/2021"]
    assert "lacks DJF 2021/2022, or a part of it" in repr(found)
    assert "DJF 2998/2999 is not over yet" in repr(found)
    with pytest.raises(InputError, match="has only December"):
        verify_outlook(outlook(), monthly_rain()[-3:-2], year_of="first")


def test_a_forecast_that_is_dated_by_its_start_is_refused_with_the_remedy():
    path = cpt_stations("start.tsv", {"2021-11-01": 100 * CHANCES}, NAMES)
    remedy = "the forecast is of November; if that is only its start, date it by its season"
    with pytest.raises(InputError, match=f"season=DJF, and {remedy}"):
        verify_outlook(path, monthly_rain(), season="DJF")
    seasons = pd.DataFrame(winters(), columns=NAMES).assign(season="DJF", year=range(1982, 2023))
    seasons[["year", "season", *NAMES]].to_csv("winters.csv", index=False)
    with pytest.raises(InputError, match=f"winters.csv holds only DJF, and {remedy}"):
        verify_outlook(path, "winters.csv")


def test_categories_may_be_words_and_a_year_may_cross_the_new_year():
    path = Path(cpt_stations("words.tsv", dict.fromkeys(["2021-10/12", WINTER], 100 * CHANCES), NAMES))
    by_numbers = verify_outlook(path, monthly_rain()).metrics
    text = path.read_text(encoding="utf-8")
    for number, word in enumerate(["Below_Normal", "Normal", "Above_Normal"], 1):
        text = text.replace(f"cpt:C={number}", f"cpt:C={word}")
    path.write_text(text, encoding="utf-8")
    by_words = verify_outlook(path, monthly_rain()).metrics
    assert (by_words["rpss"], by_words["years"]) == (by_numbers["rpss"], 1)


def test_a_bulletins_page_stands_for_its_outlook():
    outlook().to_netcdf("forecast.nc")
    Path("forecast.html").write_text("<!DOCTYPE html>")
    assert observed(verify_outlook("forecast.html", monthly_rain())) == EXPECTED.tolist()


def test_mistakes_name_their_cause():
    cut = Path(cpt_stations("cut.tsv", {WINTER: 100 * CHANCES}, NAMES))
    cut.write_text(cut.read_text().partition("cpt:C=3")[0])
    two = cpt_stations("two.tsv", dict.fromkeys(["2021-03/05", "2021-06/08"], 100 * CHANCES[:, :1]), ["rain"])
    onset = Path(cpt_stations("onset.tsv", {WINTER: 100 * CHANCES}, NAMES))
    onset.write_text(onset.read_text().replace("prcp", "onset_date"))
    mistakes = {
        "statistic of daily rain.*statistic=onset": (onset, monthly_rain()),
        "has 2 categories": (cut, monthly_rain()),
        "add up to 60%": (cpt_stations("odds.tsv", {WINTER: 60 * CHANCES}, NAMES), monthly_rain()),
        "holds temperature": (outlook(), monthly_rain().assign_attrs(units="°C")),
        "no station of the forecast": (cpt_stations("far.tsv", {WINTER: CHANCES}, list("wxyz")), monthly_rain()),
        "one value a year": (two, pd.Series(winters()[:, 0], YEARS, name="rain")),
        "no such file": ("nothing*.tsv", monthly_rain()),
    }
    for cause, arguments in mistakes.items():
        with pytest.raises(InputError, match=cause):
            verify_outlook(*arguments)
