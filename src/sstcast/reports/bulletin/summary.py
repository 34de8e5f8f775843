"""What is expected, where, how surely, and whether to trust it, in plain sentences."""

from typing import NamedTuple

import numpy as np

from sstcast.climate.regions import unbroken
from sstcast.reports.bulletin.issued import ABOVE, BELOW, NO_LEAN, NORMAL, Basis, Issued
from sstcast.reports.bulletin.wording import Wording, months_in_words, percent_in_words
from sstcast.reports.words import listed
from sstcast.verify.distribution import INTERVAL
from sstcast.verify.scores import mean

MOST_NAMED = 5  # places in one sentence,
MOST_LETTERS = 100  # and the letters of their names
WORTH_A_SENTENCE = 0.05  # of a grid's area, where nothing unusual is expected
MOST_OF = 0.6  # of the places
OFF_CENTRE = 0.45  # of the places' own scatter: from there on, a group lies to one side
CLEARLY_WORSE = -0.05  # of `msss`
GRADES = {"good": 0.3, "moderate": 0.1, "low": -np.inf}  # the least `msss` of each


class Statement(NamedTuple):
    """Of one case."""

    subject: str  # its months, after the place of a lone series
    headline: str
    details: list[str]
    trust: str
    skill: str  # as in "good skill at 3 of the 6 stations"; empty without any
    has_forecast: bool

    @property
    def text(self) -> str:
        return " ".join([f"{self.subject}: {self.headline}", *self.details])


def statement(case: Issued, wording: Wording) -> Statement:
    headline, *details = (_of_places if case.task.gridded else _of_one_series)(case, wording)
    months = months_in_words(case.first_month, case.last_month)
    subject = f"{wording.locality}, {months}" if wording.locality else months
    skilful = case.where(Basis.FORECAST)
    skill = f"{grade(float(mean(case.test.msss[skilful])))} skill" if skilful.any() else ""
    if skill and case.task.gridded:
        skill += f" {_share(skilful, case, wording)}"
    has_forecast = bool(case.has_forecast[case.shown].any())
    return Statement(subject, headline, details, _trust(case, wording, skill), skill, has_forecast)


def grade(msss: float) -> str:
    return next(word for word, least in GRADES.items() if msss >= least)


def _of_one_series(case: Issued, wording: Wording) -> list[str]:
    basis, lean = Basis(case.basis[0]), int(case.lean[0])
    amount, normal = (wording.with_units(wording.outcome(values[0], case)) for values in (case.amount, case.usual))
    span = wording.with_units(wording.span(case, 0))
    percents = list(map(percent_in_words, case.percents[0]))
    sides = zip(percents, wording.sides, strict=True)
    chances = [f"The chances are {listed([f'{p} {side.lower()}' for p, side in sides])}."] if percents[0] else []
    chances += filter(None, [wording.terciles(case, 0)])
    if case.failure_chance is not None:
        chances.append(f"The chance of {wording.quantity.failure} is {percent_in_words(100 * case.failure_chance[0])}.")
    if not case.has_forecast[0]:
        usual = f"The normal is {normal}, and the range of {10 * INTERVAL:.0f} years in 10 is {span}."
        return [_without_forecast(basis, wording), *chances, usual]
    headline = "No outcome is much likelier than usual."
    if lean != NO_LEAN:
        headline = f"{wording.likeliest(lean)}, with a chance of {percents[lean]}."
    if basis == Basis.TREND_ONLY:
        headline = _by_the_trend(headline)
    about = "" if amount == wording.quantity.at_ceiling else "about "
    expected = (
        f"Expect {about}{amount}, against a normal of {normal}. "
        f"The range, with {10 * INTERVAL:.0f} chances in 10, is {span}."
    )
    return [headline, expected, *chances]


def _without_forecast(basis: Basis, wording: Wording) -> str:
    usual = "so this shows climatology: what past years have brought"
    return {
        Basis.NO_SKILL: "No skill. This shows climatology: what past years have brought.",
        Basis.UNTESTED: f"Untested. Too few past years could be tested to know whether it has skill, {usual}.",
        Basis.DRY_SEASON: f"Dry {wording.period}. Too little falls for a forecast to mean much, {usual}.",
        Basis.NO_TERCILES: f"No skill, and too many past years are alike to give three chances, {usual}.",
        Basis.NO_DATA: "No data in the normal years, so there is no forecast.",
    }[basis]


def _of_places(case: Issued, wording: Wording) -> list[str]:
    forecast = case.where(Basis.FORECAST, Basis.TREND_ONLY)
    if not forecast.any():
        # A dry season, or the like, heads it only where no place simply lacks skill.
        first = Basis(int(case.basis[case.shown].min()))
        are_thirds = (case.chances[:, case.where(first)] == 1 / 3).mean() > MOST_OF
        even = [f"Each of the three outcomes has its usual chance of about {1 / 3:.0%}."] if are_thirds else []
        return [_without_forecast(first, wording), *even, *_of_the_rest(case, wording, but=first)]

    leans = _of_leans(case, wording, forecast)
    unskilled = case.where(Basis.NO_SKILL)
    if unskilled.sum() > forecast.sum():
        headline = f"No skill {_share(unskilled, case, wording)}, so climatology's chances are shown there."
        return [headline, *leans, *_of_trends(case, wording), *_of_the_rest(case, wording, but=Basis.NO_SKILL)]
    if not case.where(Basis.FORECAST).any():
        return [_by_the_trend(leans[0]), *leans[1:], *_of_the_rest(case, wording)]
    return [*leans, *_of_trends(case, wording), *_of_the_rest(case, wording)]


def _of_leans(case: Issued, wording: Wording, forecast: np.ndarray) -> list[str]:
    """The largest group first; but places without a lean lead only if they are most of those with a forecast."""
    groups = {lean: forecast & (case.lean == lean) for lean in (BELOW, ABOVE, NORMAL, NO_LEAN)}
    sizes = {lean: int(group.sum()) for lean, group in groups.items()}
    order = sorted((BELOW, ABOVE, NORMAL), key=lambda lean: -sizes[lean])
    order.insert(0 if 2 * sizes[NO_LEAN] > forecast.sum() else len(order), NO_LEAN)
    least = WORTH_A_SENTENCE * forecast.sum() if wording.place == "grid cell" else 0
    sentences = []
    for lean in order:
        if sizes[lean] <= (0 if lean in (BELOW, ABOVE) else least):
            continue
        where = _where(groups[lean], case, wording)
        if lean == NO_LEAN:
            sentences.append(f"No outcome is much likelier than usual {where}.")
        else:
            sentences.append(f"{wording.likeliest(lean)} {where}, with {_chances_at(groups[lean], lean, case)}.")
    return sentences


def _by_the_trend(sentence: str) -> str:
    return f"No skill beyond the long-term trend. By that alone: {sentence[0].lower()}{sentence[1:]}"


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
    if wording.place != "grid cell" and group.sum() <= MOST_NAMED:
        names = listed(wording.place_names(case.task, np.flatnonzero(group)))
        if len(names) <= MOST_LETTERS:
            return f"{'in' if wording.place == 'zone' else 'at'} {names}"
    side = _side_of(group, case) if group.sum() < MOST_OF * case.shown.sum() else ""
    return _share(group, case, wording) + (f", mainly in the {side}" if side else "")


def _share(group: np.ndarray, case: Issued, wording: Wording) -> str:
    """As in "at 40 of the 160 stations" or "over 25% of the area"."""
    count, total = int(group.sum()), int(case.shown.sum())
    if wording.place == "grid cell":
        areas = np.cos(np.deg2rad(np.asarray(case.task.target.columns.lat)))
        percent = percent_in_words(100 * areas[group].sum() / areas[case.shown].sum())
        return "over the whole area" if count == total else f"over {percent} of the area"
    at = "in" if wording.place == "zone" else "at"
    return f"{at} all {wording.places(total)}" if count == total else f"{at} {count:,} of the {wording.places(total)}"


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


def _trust(case: Issued, wording: Wording, skill: str) -> str:
    tested = case.test.predictions
    if not (case.shown & ~case.where(Basis.DRY_SEASON, Basis.NO_DATA)).any():
        return "No forecast is made: the numbers are those of past years."
    places = case.shown & np.isfinite(case.test.msss) & (case.basis != Basis.DRY_SEASON)
    if tested is None or not places.any():
        return "It has not been tested on past years, so do not rely on it."
    years = f"{tested.time[0] // 12} to {tested.time[-1] // 12}"
    opening = f"Tested on {years}, this method"
    rival = "the long-term trend" if tested.reference == "trend" else "the normal"
    if not skill:
        anywhere = " anywhere" if case.task.gridded else ""
        advice = (
            "Use it as a guide to the trend only." if case.has_forecast[case.shown].any() else "Plan as in any year."
        )
        worse = " On the whole it did worse." if mean(case.test.msss[places]) < CLEARLY_WORSE else ""
        return f"{opening} did not beat {rival}{anywhere} by more than luck explains.{worse} {advice}"
    finding = f"{opening} beat {rival} by more than luck explains, with {skill}."
    everywhere = "Over all the places, its" if case.task.gridded else "Its"  # those that passed would flatter
    if np.isnan(hits := case.test.hit_rate(places)):
        return finding
    return f"{finding} {everywhere} likeliest outcome came true {hits:.0%} of the time; a guess gets {1 / 3:.0%}."
