"""forecast.html, and the figures in it."""

from concurrent.futures import Future
from datetime import date
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from sstcast.climate.months import month_label, to_dates
from sstcast.data.summary import describe
from sstcast.explain.drivers import REST, TREND
from sstcast.plots.maps import positions
from sstcast.plots.outlook import drivers_figure, plume_figure
from sstcast.plots.outlook_maps import on_the_figure, shades
from sstcast.plots.page import drawn, file_name
from sstcast.plots.style import save
from sstcast.reports.bulletin.bulletin import Bulletin
from sstcast.reports.bulletin.earlier import PAGE, list_of_files
from sstcast.reports.bulletin.files import write_files
from sstcast.reports.bulletin.issued import Issued
from sstcast.reports.bulletin.lookup import charts_of, listed_places, rows_of
from sstcast.reports.bulletin.maps import MapSeries, anomaly_maps, exceedance_maps, tercile_maps
from sstcast.reports.bulletin.wording import Wording, months_in_words
from sstcast.reports.words import capitalised
from sstcast.runs.result import UNTRACKED

PAST_SAMPLES = 30  # in the plume
MOST_IN_FULL = 3  # cases whose sentences all stand at the top; of more, all but the first get a line each
MOST_DRIVEN = 6  # cases whose drivers are drawn
# Of a table that is printed with the summary:
MOST_PRINTED_CASES, MOST_PRINTED_ROWS, MOST_PRINTED_LINES, LETTERS_IN_A_LINE = 4, 24, 32, 22


class Picture(NamedTuple):
    png: Future[str]  # in base64
    words: str
    case: int | None = None  # of a map
    key: int = 0  # which of the page's lists of positions is that map's


def write_bulletin(bulletin: Bulletin, folder: Path) -> None:
    """The page, its figures and its tables."""
    places = listed_places(bulletin)
    drawing = _Drawing(bulletin, folder / "figures", places)
    figures = main_figures(bulletin)
    save(*figures[0], folder / "forecast.png")
    details: dict[str, list[Picture]] = {}
    if bulletin.task.gridded:
        pictures = drawing.maps(tercile_maps(bulletin))
        if any(statement.has_forecast for statement in bulletin.statements):
            details["How far from normal"] = drawing.maps(anomaly_maps(bulletin))
        details |= {capitalised(series.subject): drawing.maps(series) for series in exceedance_maps(bulletin)}
    else:
        pictures = [drawing.picture(figure, "outlook", title) for figure, title in figures]
    drivers = drawing.picture(_drivers_figure(bulletin), "drivers", "The largest drivers of the model's anomaly")
    write_files(bulletin, folder)

    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    wording, as_of = bulletin.wording, bulletin.outlook.as_of
    failure = [wording.quantity.failure] if bulletin.cases[0].failure_chance is not None else []
    html = templates.get_template("bulletin.html").render(
        bulletin=bulletin,
        wording=wording,
        as_of=months_in_words(as_of, as_of),
        issued_on=f"{date.today().day} {months_in_words(bulletin.today, bulletin.today)}",
        in_full=MOST_IN_FULL if len(bulletin.cases) <= MOST_IN_FULL else 1,
        pictures=pictures,
        details=details,
        rows=(rows := rows_of(bulletin, places)),
        prints_table=_prints_table(bulletin, rows),
        is_coarsened=bulletin.task.target.columns.grid is not None and len(places) < bulletin.shown.sum(),
        charts=charts_of(bulletin, places) | {"positions": drawing.positions},
        other_chances=[capitalised(words) for words in (*failure, *bulletin.threshold_words)],
        tints=[shades(wording.quantity.colours, side, 2)[0] for side in (-1, 1)],
        drivers=drivers,
        driven=_drivers_in_words(bulletin),
        read=_inputs_in_words(bulletin),
    )
    (folder / PAGE).write_text(html + list_of_files(folder), encoding="utf-8")


def main_figures(bulletin: Bulletin) -> list[tuple[Figure, str]]:
    """With their titles: maps of the likeliest tercile; or a plume, and one for each season if there are several."""
    if bulletin.task.gridded:
        series, cases = tercile_maps(bulletin), list(range(len(bulletin.cases)))
        return [(series.figure(cases), series.title(cases))]
    if bulletin.phases:
        return [(bulletin.phases.figure(), bulletin.title)]
    by_season: dict[str, list[int]] = {}
    for number, case in enumerate(bulletin.outlook.cases):
        by_season.setdefault(case.season, []).append(number)
    if len(by_season) == 1:
        return [(_plume(bulletin, cases), bulletin.title) for cases in by_season.values()]
    name, marks = bulletin.wording.title_case, bulletin.marks
    return [(_plume(bulletin, cases), f"{name}, {_months(bulletin, cases[0])}{marks}") for cases in by_season.values()]


def _months(bulletin: Bulletin, number: int, *, short: bool = False) -> str:
    return months_in_words(bulletin.cases[number].first_month, bulletin.cases[number].last_month, short=short)


def _prints_table(bulletin: Bulletin, rows: list[dict[str, Any]]) -> bool:
    """Whether it fits on the summary's second sheet. A long name takes several lines."""
    if bulletin.phases or (bulletin.task.gridded and len(bulletin.cases) > MOST_PRINTED_CASES):
        return False
    letters = [len(row["name"].encode()) if bulletin.task.gridded else 1 for row in rows]  # Chinese counts thrice
    return (
        len(rows) <= MOST_PRINTED_ROWS and sum(ceil(each / LETTERS_IN_A_LINE) for each in letters) <= MOST_PRINTED_LINES
    )


class _Drawing:
    """Hands figures to other processes, and remembers where the listed places lie on the maps."""

    def __init__(self, bulletin: Bulletin, folder: Path, places: np.ndarray) -> None:
        self.bulletin, self.folder, self.places = bulletin, folder, places
        self.positions: list[list[list[float]]] = []
        self._stems: list[str] = []

    def picture(self, figure: Figure, name: str, title: str) -> Picture:
        self._stems.append(stem := file_name(name))
        number = self._stems.count(stem)
        return Picture(drawn(figure, title, self.folder / (f"{stem}-{number}" if number > 1 else stem)), title)

    def maps(self, series: MapSeries) -> list[Picture]:
        bulletin, pictures = self.bulletin, []
        field = bulletin.on_the_map(np.zeros(len(bulletin.shown)))
        gathered = bulletin.task.target.columns.gathered
        x, y = (gathered(along.broadcast_like(field).to_numpy()) for along in positions(field, bulletin.geography))
        for number, label in enumerate(bulletin.labels):
            figure = series.figure([number])
            spots = np.nan_to_num(on_the_figure(figure, x[self.places], y[self.places]), nan=-1).round(3).tolist()
            if spots not in self.positions:
                self.positions.append(spots)
            name = series.name if len(bulletin.cases) == 1 else f"{series.name}-{label}"
            png, title, *_ = self.picture(figure, name, series.title([number]))
            words = f"Map. {'. '.join(title.splitlines())}. The colours show: {series.key.words.lower()}."
            pictures.append(Picture(png, words, number, self.positions.index(spots)))
        return pictures


def _plume(bulletin: Bulletin, numbers: list[int]) -> Figure:
    cases, wording = [bulletin.cases[number] for number in numbers], bulletin.wording
    task = cases[0].task
    past = pd.Series(task.target.values[:, 0], to_dates(task.time))
    past = past.loc[: past.last_valid_index()].iloc[-PAST_SAMPLES:]
    return plume_figure(
        past,
        bulletin.dataset.isel(time=numbers).assign(normal=("time", [case.usual[0] for case in cases])),
        [_months(bulletin, number, short=True) for number in numbers],
        has_forecast=np.array([case.has_forecast[0] for case in cases]),
        sides=wording.sides,
        colours=wording.quantity.colours,
        units="" if wording.quantity.is_date else wording.units,
        ticks=_dates_of(cases[0], wording) if wording.quantity.is_date else None,
    )


def _dates_of(case: Issued, wording: Wording) -> dict[float, str]:
    """By their days in the season: the first of each month and, after the last, "no onset" or the like."""
    firsts = to_dates(np.arange(case.first_month, case.last_month + 1)).astype("datetime64[D]")
    days = [*(firsts - firsts[0]).astype(float), float(case.model["ceiling"][0])]
    return {day: wording.number(day, case) for day in days}


def _drivers_figure(bulletin: Bulletin) -> Figure:
    months = [_months(bulletin, number, short=True) for number in range(len(bulletin.cases))]
    names = {old: new for old, new in bulletin.wording.names.items() if TREND not in (old, new)}
    drivers = bulletin.drivers.set_axis(months).rename(columns=names)
    drivers = drivers.T.groupby(level=0, sort=False).sum().T  # two may have been given one name
    evenly = np.unique(np.linspace(0, len(drivers) - 1, MOST_DRIVEN).round().astype(int))
    return drivers_figure(
        drivers.iloc[evenly], units=bulletin.wording.units, colours=bulletin.wording.quantity.colours, always=TREND
    )


def _drivers_in_words(bulletin: Bulletin) -> str:
    """Of the first case."""
    wording, first = bulletin.wording, bulletin.drivers.iloc[0]
    subject = "mean anomaly over the places" if bulletin.task.gridded else "anomaly"
    parts = first.sum(), first[TREND], first.drop([TREND, REST]).sum(), first[REST]
    anomaly, trend, predictors, rest = (f"{part:+z.{wording.decimals + 1}f}" for part in parts)
    return (
        f"For {_months(bulletin, 0)} the model's {subject} is {f'{anomaly} {wording.units}'.strip()}, of "
        f"which the trend gives {trend}, the predictors {predictors}, and the rest {rest}."
    )


def _inputs_in_words(bulletin: Bulletin) -> list[str]:
    """The task's own notes describe whole files, which a backdated outlook had not seen."""
    task, as_of = bulletin.task, bulletin.outlook.as_of
    run = bulletin.run.label if bulletin.run.id == UNTRACKED else f"run {bulletin.run.id}"
    fitted = f"This is {run}, fitted again on what was known by {month_label(as_of)}."
    if not bulletin.backdated:
        return [fitted, *task.notes]
    known = [
        describe(driver.name or "predictors", driver.take_rows(np.flatnonzero(driver.months <= as_of)))
        for driver in task.predictors
        if driver.role in ("", "forecast", "added")
    ]
    return [fitted, describe("Target", task.target), *known]
