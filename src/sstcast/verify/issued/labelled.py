"""Verified forecasts as a Dataset and as tables."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import month_label, to_dates
from sstcast.verify.distribution import CATEGORIES
from sstcast.verify.issued.pairs import STATUSES, Scores, Verified
from sstcast.verify.labelled import placed
from sstcast.verify.probabilistic import reliability
from sstcast.verify.scores import mean, skill

SIDES = ("below", "normal", "above")
MANY_PAIRS = 200  # fewer fill only five bins
_IN_THE_OBSERVATIONS_UNITS = ("observed", "tercile_lower", "tercile_upper")
_LONG_NAMES = {
    **{name: f"chance of {side}, as issued" for name, side in zip(CATEGORIES, SIDES, strict=True)},
    "observed": "observed value",
    "tercile_lower": "lowest value that is normal",
    "tercile_upper": "highest value that is normal",
    "observed_category": "category that was observed",
    "hit": "1 if the likeliest category came, 0.5 if one of two that tied, and 0 otherwise",
    "rps": "ranked probability score",
    "climatology_rps": "ranked probability score of climatology's chances",
    "rpss": "ranked probability skill score",
    "status": "whether the place is scored, or why not",
    "place_rpss": "ranked probability skill score over all the forecasts",
    "place_hit_rate": "share of hits over all the forecasts that had a likeliest category",
}
_FLAGS = {"observed_category": (1, SIDES), "status": (0, STATUSES)}


def pairs_dataset(verified: list[Verified]) -> xr.Dataset:
    """By `forecast`, and by place if there are many."""
    every = [_arrays(each) for each in verified]
    columns = _shown(verified)
    arrays = {name: np.array([of_one[name][columns] for of_one in every]) for name in every[0]}
    places = verified[0].places.take(columns) if verified[0].places.count > 1 else None
    dataset = xr.Dataset({name: placed(values, places, "forecast") for name, values in arrays.items()})
    dataset["place_rpss"] = placed(skill(mean(arrays["rps"]), mean(arrays["climatology_rps"])), places)
    dataset["place_hit_rate"] = placed(mean(arrays["hit"]), places)

    labels = pd.DataFrame(map(_labels, verified))
    units, *others = dict.fromkeys(each.limits.seasons.units for each in verified)
    if others:
        labels["observed_units"], units = [each.limits.seasons.units for each in verified], "see observed_units"
    for name, long_name in _LONG_NAMES.items():
        dataset[name].attrs = {"long_name": long_name, "units": units if name in _IN_THE_OBSERVATIONS_UNITS else "1"}
    for name, (first, meanings) in _FLAGS.items():
        dataset[name].attrs["flag_values"] = first + np.arange(len(meanings))
        dataset[name].attrs["flag_meanings"] = " ".join(meaning.replace(" ", "_") for meaning in meanings)
    return dataset.assign_coords({name: ("forecast", labels[name].tolist()) for name in labels})


def pairs_tables(verified: list[Verified]) -> Iterator[pd.DataFrame]:
    """For each forecast, a row for each place, with words for the categories."""
    columns = _shown(verified)
    for each in verified:
        arrays = {name: values[columns] for name, values in _arrays(each).items()}
        places = each.places.take(columns).labels() if each.places.count > 1 else {}
        table = pd.DataFrame({**_labels(each), **places, **arrays}).astype({"lead": "Int64"})
        table.insert(table.columns.get_loc("observed_category"), "units", each.limits.seasons.units)
        table.insert(table.columns.get_loc("hit"), "likeliest", _likeliest_in_words(each.favoured[:, columns]))
        yield table.assign(
            **{name: table[name].map(dict(enumerate(meanings, first))) for name, (first, meanings) in _FLAGS.items()}
        )


def _likeliest_in_words(favoured: np.ndarray) -> np.ndarray:
    words = [" or ".join(side for number, side in enumerate(SIDES) if bits >> number & 1) for bits in range(8)]
    return np.array(words, object)[[1, 2, 4] @ (favoured > 0)]


def scores_table(verified: list[Verified]) -> pd.DataFrame:
    """A row for each forecast; if there are several, one for each lead where leads differ, and one for them all."""
    groups = [(_labels(each), [each]) for each in verified]
    leads = sorted({each.forecast.lead for each in verified if each.forecast.lead is not None})
    if 1 < len(leads) < len(verified):
        for lead in leads:
            groups.append(({"season": "all", "lead": lead}, [each for each in verified if each.forecast.lead == lead]))
    if len(verified) > 1:
        groups.append(({"season": "all"}, verified))
    return pd.DataFrame([labels | asdict(Scores.of(group)) for labels, group in groups]).astype({"lead": "Int64"})


def reliability_table(verified: list[Verified]) -> pd.DataFrame:
    """For each category and each bin of its chance, over all the forecasts and places."""
    chances = np.concatenate([each.chances[:, each.is_scored] for each in verified], axis=1)
    category = np.concatenate([each.category[each.is_scored] for each in verified])
    bins = 10 if len(category) > MANY_PAIRS else 5
    tables = []
    for number, side in enumerate(SIDES):
        # Chances are often round, and rounding must not move 40% into the bin below.
        given, came, count = reliability(chances[number] + 1e-9, category == number, bins)
        tables.append(pd.DataFrame({"category": side, "mean_chance": given, "share_observed": came, "count": count}))
    return pd.concat(tables, ignore_index=True)


def _shown(verified: list[Verified]) -> np.ndarray:
    """The places, without the cells that are never both forecast and observed."""
    return np.flatnonzero(np.any([each.is_listed for each in verified], axis=0))


def _labels(verified: Verified) -> dict[str, object]:
    forecast = verified.forecast
    return {
        "time": pd.Timestamp(to_dates(forecast.first)[()]),
        "season": forecast.label,
        "first_month": month_label(forecast.first),
        "last_month": month_label(forecast.last),
        "lead": np.nan if forecast.lead is None else forecast.lead,
        "file": forecast.source,
    }


def _arrays(verified: Verified) -> dict[str, np.ndarray]:
    statistics = verified.statistics
    return {
        **dict(zip(CATEGORIES, verified.chances, strict=True)),
        "observed": verified.observed,
        "tercile_lower": verified.limits.values[0],
        "tercile_upper": verified.limits.values[1],
        "observed_category": verified.category + 1,
        **{name: statistics[name] for name in ("hit", "rps", "climatology_rps")},
        "rpss": skill(statistics["rps"], statistics["climatology_rps"]),
        "status": verified.status,
    }
