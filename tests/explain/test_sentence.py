"""The explanation's sentence and maps, where the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import sstcast
from tests.known_seas import ATLANTIC, INDIAN, PACIFIC, YEARS, rain, sst, trained

EL_NINO = "warmer central and eastern equatorial Pacific"


def explained(run, **options):
    return run.explain(selection_repeats=0, shap_background=4, **options)


def without_trend(values):
    line = np.column_stack([np.ones(len(values)), np.arange(len(values))])
    return values - line @ (np.linalg.pinv(line) @ values)


@pytest.mark.parametrize(
    ("model", "signal", "sentence"),
    [
        ("auto", -PACIFIC, f"A {EL_NINO} in March to May goes with a drier season."),
        ("auto", ATLANTIC, "A warmer tropical North Atlantic in March to May goes with a wetter season."),
        (
            "lr",
            1.5 * PACIFIC - INDIAN,
            f"A {EL_NINO} and a cooler tropical Indian Ocean in March to May go with a wetter season.",
        ),
    ],
    ids=["Pacific", "Atlantic", "two seas"],
)
def test_it_names_the_sea_and_the_direction(model, signal, sentence):
    found = explained(trained(rain(signal), model=model))
    assert found.sentence == sentence
    assert sentence in repr(found)


def test_places_of_opposite_signs_do_not_cancel():
    run = trained(rain(-PACIFIC, -PACIFIC, PACIFIC, PACIFIC, 0 * PACIFIC))
    assert explained(run).sentence == (
        f"A {EL_NINO} in March to May goes with a drier season at 2 of the 5 stations (S0 and S1), "
        "and with a wetter season at 2 (S2 and S3)."
    )
    assert (
        explained(run, station="S3").sentence
        == f"At station S3: a {EL_NINO} in March to May goes with a wetter season."
    )


def test_an_index_is_named_in_the_words_of_a_temperature():
    indices = {"path": pd.DataFrame({"idle": INDIAN, "soi": PACIFIC}, YEARS), "season": "MAM"}
    heat = (rain(-PACIFIC) / 20).rename("t2m").assign_attrs(units="degC")
    run = trained(heat, field=None, indices=indices, extractor="lags", model="ridge")
    assert explained(run).sentence == "A higher soi in March to May goes with a colder season."


def test_a_hint_needs_some_gain_and_the_record():
    found = explained(trained(rain(PACIFIC), model="lr"))._found
    unsure, (link, *_) = replace(found.whole, has_skill=False), found.whole.links
    stories = unsure, replace(unsure, msss=0.01), replace(unsure, links=[replace(link, is_borne_out=False)])
    hint, *others = (found.wording.sentence(story, found.readings, "") for story in stories)
    assert hint.endswith("only a hint.")
    assert all(text.startswith("No sea is shown to matter") for text in others)


def test_a_link_that_failed_in_the_test_is_not_sold():
    run = trained(rain(np.where(YEARS < 1991, PACIFIC, -PACIFIC)), model="lr", split_first=1991)
    assert explained(run).sentence.startswith(
        f"No sea is shown to matter, since the run has no skill; in its forecasts, a {EL_NINO}"
    )


def test_a_model_that_chose_nothing_says_so():
    found = explained(trained(rain(PACIFIC), model="lr", model_p_enter=1e-300))
    assert found.sentence.startswith("No sea matters: the model chose no predictor in any year")
    assert found.patterns is None
    assert list(found.all_years) == ["outcome"]


def test_years_without_a_predictor_are_counted_and_not_drawn():
    signal = np.where(YEARS > 1985, PACIFIC, 0)
    run = trained(rain(signal), model="lr", model_p_enter=1e-3, extractor_modes=2, split="forward", split_first=1981)
    found = explained(run)
    is_idle = ~found.shap.value.to_numpy().any(axis=1)
    assert 5 <= is_idle.sum() < 30
    assert f"No predictor was chosen in {is_idle.sum()} of the 40 test years (1981 to " in repr(found)


def test_the_maps_are_plain_regressions():
    target = rain(-PACIFIC)
    run = trained(target, model="ridge", extractor_modes=3)
    found = explained(run)
    spring = sst().sel(lat=found.all_years.lat, lon=found.all_years.lon).to_numpy().reshape(60, 3, -1).mean(axis=1)
    forecasts = (run.predictions.forecast - run.predictions.baseline).to_numpy().ravel()
    for name, values in (("outcome", target.to_numpy().ravel()), ("forecast", forecasts)):
        drier = -without_trend(values) / without_trend(values).std()
        expected = drier @ without_trend(spring[-len(values) :]) / len(values)
        assert_allclose(found.all_years[name].to_numpy().ravel(), expected, atol=1e-4)
    leading = found.patterns.sel(predictor=found.importance.index[0])
    assert float(leading.effect * leading.sel(lat=0, lon=230)) == pytest.approx(-40, rel=0.25)  # mm times 1 °C


@pytest.mark.slow
@pytest.mark.parametrize(("country", "season", "outcome"), [("PHL", "FMA", "drier"), ("URY", "OND", "wetter")])
def test_el_nino_does_what_it_is_known_to(real_data, country, season, outcome):
    if not (path := real_data.parent / "countries" / "rain.nc").exists():
        pytest.skip("needs countries/rain.nc beside the observations")
    target = xr.load_dataarray(path).sel(station=country, drop=True).sel(time=slice("1950", None))
    sentence = explained(sstcast.train(target, season, probabilities=False)).sentence
    assert EL_NINO in sentence
    assert f"goes with a {outcome} season" in sentence
