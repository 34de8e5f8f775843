"""The table of places, and the numbers from which the page draws the one that is chosen."""

from functools import partial
from typing import Any

import numpy as np

from sstcast.climate.months import to_dates
from sstcast.data.localities import Localities
from sstcast.reports.bulletin.bulletin import Bulletin
from sstcast.reports.bulletin.issued import Basis, Issued
from sstcast.reports.bulletin.summary import grade
from sstcast.reports.bulletin.wording import months_in_words, percent_in_words

# These keep a page to a few megabytes.
MOST_CELLS = 3000
MOST_ROWS_OF_CELLS = 6000  # over all the cases
MOST_PAST_FORECASTS = 240_000  # over all the rows
PAST_YEARS = (5, 45)  # the fewest and the most for a row
CURVE_POINTS = 31
CURVE_REACH = 0.45  # of the range, beyond each of its ends


def listed_places(bulletin: Bulletin) -> np.ndarray:
    """Every named place; of a large grid, the middle cell of each of many small squares."""
    places = np.flatnonzero(bulletin.shown & np.any([case.basis != Basis.NO_DATA for case in bulletin.cases], axis=0))
    columns = bulletin.task.target.columns
    if columns.grid is None:
        return places
    most = min(MOST_CELLS, MOST_ROWS_OF_CELLS // len(bulletin.cases))
    return places[Localities.of(columns.take(places), len(places), most).central]


def rows_of(bulletin: Bulletin, places: np.ndarray) -> list[dict[str, Any]]:
    """By case and then by place. A cell is its text, and the number that it sorts by."""
    wording, rows = bulletin.wording, []
    names = wording.place_names(bulletin.task, places)
    for case, exceedances in zip(bulletin.cases, bulletin.exceedances, strict=True):
        months = months_in_words(case.first_month, case.last_month, short=True)
        others = [each for each in (case.failure_chance, *(one.chance for one in exceedances)) if each is not None]
        for name, place, chances in zip(names, places, case.percents[places], strict=True):
            outcome = partial(wording.outcome, case=case, place=place)
            amount, normal = case.amount[place], case.usual[place]
            passing = [100 * chance[place] for chance in others]
            cells = [(outcome(amount), amount), (outcome(normal), normal)]
            cells.append((wording.span(case, place), case.range[0, place]))
            cells += [(percent_in_words(percent), percent) for percent in (*chances, *passing)]
            basis, msss = Basis(case.basis[place]), case.test.msss[place]
            cells.append((grade(msss), msss) if basis == Basis.FORECAST else (basis.words, -basis))
            rows.append(
                {
                    "name": name,
                    "months": months,
                    "order": case.last_month,
                    "lean": int(case.lean[place]),
                    "cells": [(text, "" if np.isnan(value) else f"{value:.6g}") for text, value in cells],
                }
            )
    return rows


def charts_of(bulletin: Bulletin, places: np.ndarray) -> dict[str, Any]:
    """Values are whole numbers of a `step`, and chances are per thousand."""
    wording = bulletin.wording
    step = 10.0 ** -(wording.decimals + 1)
    years = int(np.clip(MOST_PAST_FORECASTS // (len(places) * len(bulletin.cases)), *PAST_YEARS))
    cases = []
    for case in bulletin.cases:
        values = _curve_values(case, places)
        cases.append(
            {
                "months": months_in_words(case.first_month, case.last_month),
                "firstDay": str(to_dates(case.first_month))[:10] if wording.quantity.is_date else None,
                "never": float(np.nanmax(case.model["ceiling"])) if wording.quantity.is_date else None,
                "terciles": [wording.terciles(case, place) for place in places],
                "hasForecast": _whole(case.has_forecast[places], 1),
                "ends": _whole(values[[0, -1]].T, step),
                "chances": _whole(case.chance_above(values, places).T, 0.001),
                "usualChances": _whole(case.usual_chance_above(values, places).T, 0.001),
                "normal": _whole(case.usual[places], step),
                **_past_forecasts(case, places, years, step),
            }
        )
    return {
        "name": wording.title_case,
        "units": wording.units,
        "isDate": wording.quantity.is_date,
        "failure": wording.quantity.at_ceiling,
        "hasPlaces": bulletin.task.gridded,
        "isGrid": bulletin.task.target.columns.grid is not None,
        "step": step,
        "decimals": wording.decimals,
        "places": len(places),
        "cases": cases,
    }


def _curve_values(case: Issued, places: np.ndarray) -> np.ndarray:
    """[point, place], evenly spaced over the forecast's values and climatology's."""
    lower, upper = case.range[:, places]
    reach = CURVE_REACH * (upper - lower)
    start = np.fmin(lower - reach, case.quantile(0.02)[places])
    end = np.fmax(upper + reach, case.quantile(0.98)[places])
    floor, ceiling = (case.model[name][places] if name in case.model else np.nan for name in ("floor", "ceiling"))
    start, end = np.fmax(start, floor), np.fmin(end, ceiling)
    if case.is_in_days:  # at whole days, between which its chances only step
        start = np.floor(start)
        stride = np.ceil((end - start) / (CURVE_POINTS - 1)).clip(min=1)
        return start + stride * np.arange(1 + np.fmax.reduce(np.ceil((end - start) / stride), initial=1))[:, None]
    return np.linspace(start, end, CURVE_POINTS)


def _past_forecasts(case: Issued, places: np.ndarray, years: int, step: float) -> dict[str, Any]:
    """The latest, of the same months of the year."""
    tested = case.test.predictions
    if tested is None:
        return {"years": []}
    samples = np.flatnonzero(tested.time % 12 == case.task.time[-1] % 12)[-years:]
    columns = case.test.columns[places]
    arrays = tested.arrays | {"forecast": tested.odds.get("distribution_mean", tested.forecast)}
    past = {
        name: np.where(columns >= 0, arrays[name][np.ix_(samples, columns)] - case.offset, np.nan).T
        for name in ("observed", "forecast", "lower", "upper")
        if name in arrays
    }
    return {"years": (tested.time[samples] // 12).tolist()} | {name: _whole(past[name], step) for name in past}


def _whole(values: np.ndarray, step: float) -> list[Any]:
    """With None for a gap, which JSON cannot hold."""
    is_known = np.isfinite(values)
    return np.where(is_known, np.rint(np.where(is_known, values, 0) / step).astype(int), None).tolist()  # type: ignore[call-overload]
