"""What is expected, where, how surely, and whether to trust it, in plain sentences."""

from typing import NamedTuple

import numpy as np

from sstcast.climate.regions import unbroken
from sstcast.reports.bulletin.issued import ABOVE, BELOW, NO_LEAN, NORMAL, Basis, Issued
from sstcast.reports.bulletin.wording import Wording, months_in_words, percent_in_words
from sstcast.reports.words import capitalised, listed
from sstcast.verify.distribution import INTERVAL
from sstcast.verify.scores import mean

MOST_NAMED = 5  # places in one sentence
MOST_OF = 0.6  # of the places
OFF_CENTRE = 0.45  # of the places' own scatter: from there on, a group lies to one side
CLEARLY_WORSE = -0.05  # of `msss`
GRADES = {"good": 0.3, "moderate": 0.1, "low": -np.inf}  # the least `msss` of each


class Statement(NamedTuple):
    """Of one case."""

    months: str
    headline: str
    details: list[str]
    trust: str
    has_forecast: bool

    @property
    def text(self) -> str:
        return " ".join([f"{self.months}: {self.headline}", *self.details])


def statement(case: Issued, wording: Wording) -> Statement:
    headline, *details = (_of_places if case.task.gridded else _of_one_series)(case, wording)
    months = months_in_words(case.first_month, case.last_month)
    return Statement(months, headline, details, _trust(case, wording), bool(case.has_forecast[case.shown].any()))


def grade(msss: float) -> str:
    return next(word for word, least in GRADES.items() if msss >= least)


def _of_one_series(case: Issued, wording: Wording) -> list[str]:
    basis, lean = Basis(case.basis[0]), int(case.lean[0])
    amount, normal = (wording.number(values[0], case) for values in (case.amount, case.usual))
    span = wording.with_units(wording.span(case, 0))
    percents = list(map(percent_in_words, case.percents[0]))
    sides = zip(percents, wording.sides, strict=True)
    chances = [f"The chances are {listed([f'{p} {side.lower()}' for p, side in sides])}."] if percents[0] else []
    if case.failure_chance is not None:
        chances.append(f"The chance of {wording.quantity.failure} is {percent_in_words(100 * case.failure_chance[0])}.")
    if not case.has_forecast[0]:
        usual = (
            f"The normal is {wording.with_units(normal)}, and {10 * INTERVAL:.0f} years in 10 lie in the range {span}."
        )
        return [_without_forecast(basis, wording), *chances, usual]
    headline = "No outcome is much likelier than usual."
    if lean != NO_LEAN:
        headline = f"{capitalised(wording.event(lean))} is likeliest, with a chance of {percents[lean]}."
    if basis == Basis.TREND_ONLY:
        headline = f"No skill beyond the long-term trend. By that alone: {headline[0].lower()}{headline[1:]}"
    expected = (
        f"Expect about {wording.with_units(amount)}, against a normal of {wording.with_units(normal)}; "
        f"it has {10 * INTERVAL:.0f} chances in 10 of lying in the range {span}."
    )
    return [headline, expected, *chances]


def _without_forecast(basis: Basis, wording: Wording) -> str:
    usual = "so this shows climatology: what past years have brought"
    return {
        Basis.NO_SKILL: f"No skill. In tests on past years this forecast did not clearly beat the normal, {usual}.",
        Basis.UNTESTED: f"Untested. Too few past years could be tested to know whether it has skill, {usual}.",
        Basis.DRY_SEASON: f"Dry {wording.period}. Too little falls for a forecast to mean much, {usual}.",
        Basis.NO_TERCILES: f"No skill, and too many past years are alike to give three chances, {usual}.",
        Basis.NO_DATA: "No data in the normal years, so there is no forecast.",
    }[basis]


def _of_places(case: Issued, wording: Wording) -> list[str]:
    total = int(case.shown.sum())
    skilful, trending = case.where(Basis.FORECAST), case.where(Basis.TREND_ONLY)
    if not (skilful | trending).any():
        commonest = Basis(int(np.bincount(case.basis[case.shown]).argmax()))
        are_thirds = (case.chances[:, case.shown] == 1 / 3).mean() > MOST_OF
        even = [f"Each of the three outcomes has its usual chance of {1 / 3:.0%}."] if are_thirds else []
        return [_without_forecast(commonest, wording), *even, *_of_the_rest(case, wording, but=commonest)]

    groups = {tercile: case.shown & (case.lean == tercile) for tercile in (BELOW, ABOVE, NORMAL)}
    leans = [
        f"{capitalised(wording.event(tercile))} is likeliest {_where(group, case, wording)}, "
        f"with {_chances_at(group, tercile, case)}."
        for tercile, group in sorted(groups.items(), key=lambda pair: -pair[1].sum())
        if group.any()
    ]
    if (even := (skilful | trending) & (case.lean == NO_LEAN)).any():
        leans.append(f"No outcome is much likelier than usual {_where(even, case, wording)}.")
    unskilled = case.where(Basis.NO_SKILL, Basis.UNTESTED).sum()
    if unskilled > (skilful | trending).sum():
        first = f"No skill at {unskilled:,} of the {wording.places(total)}, which show climatology's chances."
        return [first, *leans, *_of_trends(case, wording), *_of_the_rest(case, wording, but=Basis.NO_SKILL)]
    if not skilful.any():
        return ["No skill beyond the long-term trend, which alone gives this outlook.", *leans]
    return [*leans, *_of_trends(case, wording), *_of_the_rest(case, wording)]


def _of_trends(case: Issued, wording: Wording) -> list[str]:
    trending = case.where(Basis.TREND_ONLY)
    return [f"It rests on the long-term trend alone {_where(trending, case, wording)}."] if trending.any() else []


def _of_the_rest(case: Issued, wording: Wording, but: Basis | None = None) -> list[str]:
    sentences = {
        Basis.NO_SKILL: "There is no skill {}, so climatology's chances are shown there.",
        Basis.UNTESTED: "It could not be tested {}.",
        Basis.DRY_SEASON: f"This is a dry {wording.period} {{}}.",
        Basis.NO_TERCILES: "Too many past years are alike to give three chances {}.",
    }
    groups = {basis: case.where(basis) for basis in sentences if basis != but}
    return [sentences[basis].format(_where(group, case, wording)) for basis, group in groups.items() if group.any()]


def _chances_at(group: np.ndarray, tercile: int, case: Issued) -> str:
    percents = case.percents[group, tercile]
    least, most = percent_in_words(percents.min()), percent_in_words(percents.max())
    return f"a chance of {most}" if least == most else f"chances of {least} to {most}"


def _where(group: np.ndarray, case: Issued, wording: Wording) -> str:
    """As in "at Dodoma and Tabora" or "at 40 of the 160 stations, mainly in the north-east"."""
    count, total = int(group.sum()), int(case.shown.sum())
    at, is_grid = "in" if wording.place == "zone" else "at", case.task.target.columns.grid is not None
    if not is_grid and count <= MOST_NAMED:
        return f"{at} {listed(wording.place_names(case.task, np.flatnonzero(group)))}"
    if count == total:
        return "over the whole area" if is_grid else f"{at} all {wording.places(total)}"
    share = f"{at} {count:,} of the {wording.places(total)}"
    if is_grid:
        share = f"over {percent_in_words(100 * count / total)} of the area"
    side = _side_of(group, case) if count < MOST_OF * total else ""
    return f"{share}, mainly in the {side}" if side else share


def _side_of(group: np.ndarray, case: Issued) -> str:
    """The compass point at which a group lies among the places shown; nothing if it is scattered."""
    columns = case.task.target.columns
    if columns.lat is None or columns.lon is None or not np.isfinite(columns.lat + columns.lon).all():
        return ""
    points = []
    for along, names in ((columns.lat, ("south", "north")), (unbroken(columns.lon), ("west", "east"))):
        off_centre = along[group] - along[case.shown].mean()
        is_on_one_side = (np.sign(off_centre) == np.sign(off_centre.mean())).mean() > 0.7
        if is_on_one_side and abs(off_centre.mean()) > OFF_CENTRE * along[case.shown].std():
            points.append(names[int(off_centre.mean() > 0)])
    return "-".join(points)


def _trust(case: Issued, wording: Wording) -> str:
    tested = case.test.predictions
    places = case.shown & np.isfinite(case.test.msss) & (case.basis != Basis.DRY_SEASON)
    if tested is None or not places.any():
        return "It has not been tested on past years, so do not rely on it."
    years = f"{tested.time[0] // 12} to {tested.time[-1] // 12}"
    skilful = case.where(Basis.FORECAST)
    opening = f"Tested on {years}, this method"
    rival = "the long-term trend" if tested.reference == "trend" else "the normal"
    if not skilful.any():
        anywhere = f" at any {wording.place}" if case.task.gridded else ""
        advice = (
            "Use it as a guide to the trend only." if case.has_forecast[case.shown].any() else "Plan as in any year."
        )
        worse = " On the whole it did worse." if mean(case.test.msss[places]) < CLEARLY_WORSE else ""
        return f"{opening} did not beat {rival}{anywhere} by more than luck explains.{worse} {advice}"
    skill = grade(float(mean(case.test.msss[skilful])))
    finding = f"{opening} beat {rival} by more than luck explains, with {skill} skill."
    everywhere = "Its"
    if case.task.gridded:
        where = f"at {int(skilful.sum()):,} of {wording.places(int(places.sum()))}"
        finding = f"{opening} beat {rival} by more than luck explains {where}, with {skill} skill there."
        everywhere = "Over all of them, its"  # at those that passed, the figure would flatter
    if np.isnan(hits := case.test.hit_rate(places)):
        return finding
    return f"{finding} {everywhere} likeliest outcome came true {hits:.0%} of the time; a guess gets {1 / 3:.0%}."
