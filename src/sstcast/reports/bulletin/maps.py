"""The colour of each place on the maps of the terciles, of the anomaly and of each threshold."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sstcast.plots import outlook_maps
from sstcast.plots.outlook_maps import Bar, Key, Panel, coded_maps, shades
from sstcast.reports.bulletin.bulletin import Bulletin
from sstcast.reports.bulletin.issued import ABOVE, BELOW, NO_LEAN, Basis, Issued
from sstcast.reports.bulletin.wording import months_in_words
from sstcast.reports.words import capitalised

TERCILE_STEPS = (40, 50, 60, 70)  # per cent
CHANCE_STEPS = (0, 5, 15, 30, 50, 70, 85, 95)
ANOMALY_STEPS = np.array([0.5, 1, 2, 3])  # on each side of white, in round units of which 4 hold nearly all places
_EVEN, _NEAR_NORMAL = "No outcome reaches 40%", "Near normal is likeliest"
_TREND = "From the long-term trend only"


@dataclass(frozen=True)
class MapSeries:
    """One kind of map, for each case."""

    bulletin: Bulletin
    name: str  # of its files
    subject: str
    key: Key
    codes: list[np.ndarray]  # by case, [place]
    dotted: list[np.ndarray]

    def title(self, cases: list[int]) -> str:
        when = f", {self._months(cases[0])}" if len(cases) == 1 else ""
        return f"{self.bulletin.wording.title_case}{when}\n{capitalised(self.subject)}{self.bulletin.marks}"

    def figure(self, cases: list[int]) -> Figure:
        bulletin = self.bulletin
        panels = []
        for number in cases:
            codes, dotted = (
                bulletin.on_the_map(np.where(bulletin.shown, values[number], np.nan))
                for values in (self.codes, self.dotted)
            )
            panels.append(Panel(self._months(number), codes, dotted))
        return coded_maps(
            panels, self.key, self.title(cases), simulated=bulletin.run.simulated, geography=bulletin.geography
        )

    def _months(self, number: int) -> str:
        case = self.bulletin.cases[number]
        return months_in_words(case.first_month, case.last_month)


def tercile_maps(bulletin: Bulletin) -> MapSeries:
    wording, steps = bulletin.wording, len(TERCILE_STEPS)
    labels = [*(f"{step}%" for step in TERCILE_STEPS), "100%"]
    bars = [
        Bar(f"Chance of {wording.event(tercile)}", shades(wording.quantity.colours, side, steps), labels)
        for tercile, side in ((BELOW, -1), (ABOVE, 1))
    ]
    masks = _masks(bulletin)
    key = Key(bars, {_NEAR_NORMAL: outlook_maps.NEAR_NORMAL, _EVEN: outlook_maps.WHITE, **dict(masks.values())}, _TREND)
    codes = []
    for case in bulletin.cases:
        step = np.digitize(case.percents.max(axis=1), TERCILE_STEPS[1:])
        leans = [case.lean == lean for lean in (BELOW, ABOVE, NO_LEAN)]
        code = np.select(leans, [step, steps + step, key.code_of(_EVEN)], key.code_of(_NEAR_NORMAL))
        codes.append(_masked(code, case, key, masks))
    return MapSeries(bulletin, "outlook", "the likeliest outcome", key, codes, _trending(bulletin))


def anomaly_maps(bulletin: Bulletin) -> MapSeries:
    """All on one scale."""
    wording = bulletin.wording
    anomalies = [case.amount - case.usual for case in bulletin.cases]
    sizes = np.abs([*anomalies])[np.array([case.has_forecast & case.shown for case in bulletin.cases])]
    reach = max(np.percentile(sizes, 95) if sizes.size else 0, 10.0**-wording.decimals)
    limits = MaxNLocator(4, steps=[1, 2, 3, 4, 5, 10]).tick_values(0, reach)[1] * ANOMALY_STEPS
    edges = [*-limits[::-1], *limits]
    low, high = (shades(wording.quantity.colours, side, len(limits)) for side in (-1, 1))
    units = "days" if wording.quantity.is_date else wording.units
    title = f"{wording.sides[0]} (−) or {wording.sides[2].lower()} (+) than normal{f', in {units}' if units else ''}"
    labels = ["", *(f"{edge:+.4g}".replace("-", "−") for edge in edges)]
    masks = _masks(bulletin)
    key = Key([Bar(title, [*low[::-1], outlook_maps.WHITE, *high], labels)], dict(masks.values()), _TREND)
    codes = [
        _masked(np.digitize(anomaly, edges), case, key, masks)
        for anomaly, case in zip(anomalies, bulletin.cases, strict=True)
    ]
    return MapSeries(bulletin, "anomaly", "the expected difference from normal", key, codes, _trending(bulletin))


def exceedance_maps(bulletin: Bulletin) -> list[MapSeries]:
    """Climatology's chance of a threshold differs from place to place, so places without skill keep a colour."""
    colours = [outlook_maps.WHITE, *shades(bulletin.wording.quantity.colours, 1, len(CHANCE_STEPS) - 1)]
    labels = [f"{step}%" for step in (*CHANCE_STEPS, 100)]
    dotted = [~case.has_forecast & (case.basis != Basis.NO_DATA) for case in bulletin.cases]
    series = []
    for number, (wanted, words) in enumerate(zip(bulletin.wanted.thresholds, bulletin.threshold_words, strict=True)):
        subject, by_case = f"chance of {words}", [of_case[number] for of_case in bulletin.exceedances]
        key = Key([Bar(capitalised(subject), colours, labels)], {}, "No forecast: the chance in past years")
        steps = [np.digitize(100 * each.chance, CHANCE_STEPS[1:]) for each in by_case]
        codes = [np.where(np.isnan(each.chance), np.nan, step) for each, step in zip(by_case, steps, strict=True)]
        name = str(wanted).replace("-", "minus-").replace("%", "-percent")
        series.append(MapSeries(bulletin, f"exceedance-{name}", subject, key, codes, dotted))
    return series


def _masks(bulletin: Bulletin) -> dict[Basis, tuple[str, str]]:
    """The meaning and the colour of each."""
    return {
        Basis.NO_SKILL: ("No skill: the usual chances hold", outlook_maps.NO_SKILL),
        Basis.UNTESTED: ("Not tested", "#6F6F6F"),
        Basis.DRY_SEASON: (f"Dry {bulletin.wording.period}", outlook_maps.DRY_SEASON),
        Basis.NO_TERCILES: ("Too many years are alike for three outcomes", "#D9CCEB"),
    }


def _masked(code: np.ndarray, case: Issued, key: Key, masks: dict[Basis, tuple[str, str]]) -> np.ndarray:
    is_masked = [case.basis == basis for basis in (*masks, Basis.NO_DATA)]
    return np.select(is_masked, [*(key.code_of(meaning) for meaning, _ in masks.values()), np.nan], code)


def _trending(bulletin: Bulletin) -> list[np.ndarray]:
    return [case.basis == Basis.TREND_ONLY for case in bulletin.cases]
