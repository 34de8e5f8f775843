"""What drives a run, in a sentence."""

import re
from dataclasses import dataclass

import numpy as np

from sstcast.climate.quantities import QUANTITIES
from sstcast.climate.regions import unbroken
from sstcast.climate.seasons import MONTHS
from sstcast.data.record import Columns
from sstcast.data.task import Task
from sstcast.explain.links import Link
from sstcast.explain.patterns import Pattern
from sstcast.explain.signals import Reading
from sstcast.explain.story import Story
from sstcast.reports.words import capitalised, counted, listed
from sstcast.runs.result import Result

MOST_NAMED, LONGEST_NAMES = 4, 100  # stations, and their characters
LEAST_HINT = 0.02  # of msss: noise often scores a little above zero
OFF_CENTRE = 0.6  # standard deviations of the places' positions, from which some lie "mostly in the north"


@dataclass(frozen=True)
class Wording:
    """The words of one case of a run."""

    run: Result
    task: Task

    def side(self, sign: float) -> str:
        """As in "drier"."""
        quantity = QUANTITIES["other"] if self.task.target.index else self.run.quantity
        return quantity.above if sign > 0 else quantity.below

    def outcome(self, sign: float) -> str:
        """As in "a drier season", or "a higher PDO index"."""
        quantity, task = self.run.quantity, self.task
        if task.target.index or (quantity.colours == "low to high" and not task.gridded):
            # A description may begin with all the run's seasons, and goes on with how the target was made.
            name = re.sub(r"^(\w+, )+\w+", task.case.season, task.description) if task.case.season else task.description
            return f"a {self.side(sign)} {name.partition(', ')[0]}"
        period = "season" if task.target.span > 1 else "month"
        if task.is_seasonal and task.target.span == 1:
            period = _month(task.target.months[0])
        return quantity.event_of(self.side(sign), period)

    def when(self, reading: Reading) -> str:
        """As in "in March to May", or "6 months before"."""
        months = reading.driver.months[reading.rows[-1]]
        if reading.is_model:
            return f"in the forecast of {reading.driver.name}"
        if self.task.is_seasonal:
            ends = months[0] - reading.driver.span + 1, months[-1]
            return f"in {' to '.join(dict.fromkeys(map(_month, ends)))}"
        before = int(reading.time[-1] - months[-1])
        return f"{counted(before, 'month')} before" if before else "in the same month"

    def sentence(self, story: Story, readings: list[Reading], there: str) -> str:
        """Which seas matter and in which direction, and no more firmly than the run's skill allows."""
        fields = [reading.quantity.name for reading in readings if reading.is_map and not reading.is_model]
        noun = "sea" if "temperature" in fields else "region" if fields else "predictor"
        if story.unmoved == 1:
            return f"No {noun} matters: the model chose no predictor in any year, and forecast its baseline."
        if not readings:
            return "It reads no sea and no index: its forecasts rest on the target's own past."
        if not story.links:
            skill = (
                "" if story.has_skill else f", and the run shows no {'clear ' if story.msss > 0 else ''}skill{there}"
            )
            return f"No {noun} stands out: the forecasts follow no single one clearly{skill}."
        clauses = self._clauses(story)
        if story.msss <= 0:
            return f"No {noun} is shown to matter, since the run has no skill{there}; in its forecasts, {clauses}."
        if not story.has_skill and (story.msss < LEAST_HINT or not story.links[0].is_borne_out):
            lacking = f"the run has no clear skill{there}"
            return f"No {noun} is shown to matter, since {lacking}; in its forecasts, {clauses}."
        if not story.has_skill:
            return f"In its forecasts, {clauses}; but their skill{there} is not clear, so this is only a hint."
        if not story.links[0].is_borne_out:
            return f"In its forecasts, {clauses}; but the record does not confirm that link."
        return f"{capitalised(clauses)}."

    def _clauses(self, story: Story) -> str:
        """At one place, all the causes are turned so that they go with the same outcome."""
        first = story.links[0]
        links = [link for link in story.links if link.is_borne_out or link is first]
        if story.places.count > 1:
            return "; ".join(self._over_places(link, story.places) for link in links)
        by_time: dict[str, list[str]] = {}
        for link in links:
            by_time.setdefault(self.time_of(link), []).append(cause_of(link, link.main_sign * first.main_sign))
        causes = listed([f"{listed(named)}{when}" for when, named in by_time.items()])
        return f"{causes} {'go' if links[1:] else 'goes'} with {self.outcome(first.main_sign)}"

    def time_of(self, link: Link) -> str:
        is_at_places = link.signal.reading.is_model and link.signal.cells is None
        return "" if is_at_places else f" {self.when(link.signal.reading)}"

    def _over_places(self, link: Link, places: Columns) -> str:
        main, other = link.signs == link.main_sign, link.signs == -link.main_sign
        noun = "stations" if places.grid is None else "cells"
        where = f"all {len(main):,}" if main.all() else f"{main.sum():,} of the {len(main):,}"
        text = f"{cause_of(link, 1)}{self.time_of(link)} goes with {self.outcome(link.main_sign)} at {where} {noun}"
        text += _which(places, main)
        if other.any():
            text += f", and with {self.outcome(-link.main_sign)} at {other.sum():,}{_which(places, other)}"
        return text


def pattern_in_words(pattern: Pattern) -> str:
    """As in "warm central equatorial Pacific, cool Philippine Sea"."""
    if pattern.reading.quantity.name == "temperature":
        return ", ".join(f"{'warm' if value > 0 else 'cool'} {sea}" for sea, value in pattern.poles)
    return ", ".join(f"{'high' if value > 0 else 'low'} over the {sea}" for sea, value in pattern.poles)


def cause_of(link: Link, sign: int) -> str:
    signal, driver = link.signal, link.signal.reading.driver
    level = "higher" if sign > 0 else "lower"
    if signal.cells is None:
        return f"a {level} forecast from {signal.name}" if signal.reading.is_model else f"a {level} {signal.name}"
    if signal.reading.quantity.name == "temperature":
        return f"a {'warmer' if sign > 0 else 'cooler'} {signal.name}"
    return f"a {level} value of {driver.name or 'the field'} over the {signal.name}"


def _which(places: Columns, chosen: np.ndarray) -> str:
    """In brackets: the names of a few, or the side on which many lie."""
    if chosen.all():
        return ""
    if places.names is not None and chosen.sum() <= MOST_NAMED and len("".join(places.names[chosen])) <= LONGEST_NAMES:
        return f" ({listed(places.names[chosen].tolist())})"
    if places.lat is None or places.lon is None or not np.isfinite(places.lat + places.lon).all():
        return ""
    sides = []
    for axis, words in ((places.lat, ("south", "north")), (unbroken(places.lon), ("west", "east"))):
        if abs(shift := axis[chosen].mean() - axis.mean()) > OFF_CENTRE * axis.std():
            sides.append(words[int(shift > 0)])
    return f" (mostly in the {'-'.join(sides)})" if sides else ""


def _month(month: int) -> str:
    return MONTHS[month % 12].capitalize()
