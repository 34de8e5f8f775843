"""Issued forecasts, verified: their summary, their files and their page."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sstcast.climate.geography import Geography
from sstcast.climate.quantities import Quantity
from sstcast.plots import verification as plots
from sstcast.plots.page import Page
from sstcast.reports import verification_words as words
from sstcast.runs.tables import write_csv, write_netcdf
from sstcast.verify.distribution import CATEGORIES
from sstcast.verify.issued.labelled import pairs_dataset, pairs_tables, reliability_table, scores_table
from sstcast.verify.issued.luck import Luck
from sstcast.verify.issued.pairs import Scores, Verified
from sstcast.verify.scores import skill

MOST_MAPS = 4  # forecasts, from the latest back
MOST_BARS = 60
MOST_ROWS = 500  # of the page's table of places
MOST_PRINTED = 24  # rows of the terminal's table


@dataclass(frozen=True)
class Verification:
    verified: list[Verified]
    quantity: Quantity
    omissions: list[str]  # forecasts that could not be scored
    remarks: list[str]
    geography: Geography

    @cached_property
    def dataset(self) -> xr.Dataset:
        return pairs_dataset(self.verified).assign_attrs(title=self.title, comment=" ".join(self._notes))

    @cached_property
    def overall(self) -> Scores:
        return Scores.of(self.verified)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return scores_table(self.verified)

    @cached_property
    def reliability(self) -> pd.DataFrame:
        return reliability_table(self.verified)

    @cached_property
    def luck(self) -> Luck | None:
        return Luck.of(self.verified)

    @property
    def title(self) -> str:
        first, last = (self.verified[end].forecast.label for end in (0, -1))
        subject = "the forecast" if len(self.verified) == 1 else f"{len(self.verified)} forecasts"
        what = f" of {self.quantity.name}" if self.quantity.name else ""
        when = first if first == last else f"{first} to {last}"
        return f"Verification of {subject}{what} for {when}{' (simulated)' if self._is_simulated else ''}"

    def summary_parts(self) -> list[str | pd.DataFrame]:
        """For the terminal."""
        table = [self._shown_scores().tail(MOST_PRINTED)] if len(self.verified) > 1 else []
        caution = " ".join(words.how_little(self.verified, self.overall, self.luck))
        return [
            self.title,
            words.verdict(self.overall),
            *self._findings,
            *table,
            caution,
            *self._notes,
        ]

    def figure(self, number: int = -1) -> Figure:
        """One forecast's maps. Without a map, its places' chances; or, of one series, those of the latest forecasts."""
        each = self.verified[number]
        if self._has_map:
            return plots.season_maps(self._classes(each), self.quantity, self.geography)
        rows = [(each, place) for place in np.flatnonzero(each.is_scored).tolist()]
        names = [str(name) for name in np.asarray(each.places.names)[[place for _, place in rows]]]
        if each.places.count == 1:
            rows, names = [(one, 0) for one in self.verified[-MOST_BARS:]], self.names[-MOST_BARS:]
        chances = np.transpose([one.chances[:, place] for one, place in rows])
        return plots.chances_figure(names, chances, np.array([one.category[at] for one, at in rows]), self.quantity)

    def write(self, folder: Path) -> None:
        for number, table in enumerate(pairs_tables(self.verified)):
            write_csv(_rounded(table), folder / "verification.csv", simulated=self._is_simulated, append=number > 0)
        for name, table in (("scores", self.scores), ("reliability", self.reliability)):
            write_csv(_rounded(table), folder / f"{name}.csv", simulated=self._is_simulated)
        write_netcdf(self.dataset, folder / "verification.nc", self.title)

        page = Page(folder, self.title)
        page.answer(words.verdict(self.overall), points=[*self._findings, *self.omissions])
        page.contents()
        sections = [self._add_maps, self._add_scores]
        for add in sections if len(self.verified) == 1 else reversed(sections):
            add(page)
        page.heading("How much this proves")
        page.text(" ".join(words.how_little(self.verified, self.overall, self.luck)))
        if self.luck:
            caption = "Each year's observations stay together, so places are as alike here as they really are."
            page.figure(plots.luck_figure(self.overall.rpss, self.luck.rpss), "luck", "What luck gives", caption)
        self._add_reliability(page)
        self._add_places(page)
        page.heading("How it was scored")
        for note in self._notes:
            if note not in self.omissions:
                page.text(note, "note")
        page.write("verification.html")

    @property
    def _is_simulated(self) -> bool:
        return any(each.forecast.simulated for each in self.verified)

    @property
    def _has_map(self) -> bool:
        places = self.verified[0].places
        return places.count > (1 if places.lat is not None and np.isfinite(places.lat).any() else MOST_BARS)

    @property
    def _findings(self) -> list[str]:
        return [
            words.what_came(self.verified, self.quantity),
            *words.hits(self.verified, self.overall),
            *words.reliability(self.verified, self.overall),
            *words.not_scored(self.verified),
        ]

    @property
    def _notes(self) -> list[str]:
        return [*self.omissions, *words.what_was_read(self.verified), *self.remarks]

    @cached_property
    def names(self) -> list[str]:
        """Each forecast's season, with its lead or else its file if that season has several."""
        forecasts = [each.forecast for each in self.verified]
        names = pd.Series([forecast.label for forecast in forecasts])
        with_lead = names + [f", lead {forecast.lead}" for forecast in forecasts]
        is_told_by_lead = ~with_lead.duplicated(keep=False) & np.array([each.lead is not None for each in forecasts])
        longer = with_lead.where(is_told_by_lead, names + [f", {forecast.source}" for forecast in forecasts])
        return names.where(~names.duplicated(keep=False), longer).tolist()

    def _classes(self, each: Verified) -> xr.Dataset:
        """As `plots.season_maps` takes them."""
        hit = each.statistics["hit"]
        categories_off = np.where(each.favoured > 0, abs(np.arange(3)[:, None] - each.category), 2).min(axis=0)
        likeliest = np.where(each.favoured.max(axis=0) == 1, each.favoured.argmax(axis=0), 3)
        arrays = {
            "likeliest": np.select([each.limits.is_dry, np.isfinite(each.chances[0])], [4, likeliest], np.nan),
            "category": np.where(each.limits.is_dry, 4, each.category),
            "outcome": np.select([hit == 1, hit > 0, hit == 0, each.is_scored], [0, 1, 1 + categories_off, 4], np.nan),
            "rpss": skill(each.statistics["rps"], each.statistics["climatology_rps"]),
        }
        return xr.Dataset({name: each.places.placed(array) for name, array in arrays.items()})

    def _add_maps(self, page: Page) -> None:
        page.heading("What was forecast, and what came")
        caption = "A place that is not drawn had no forecast, no observation or no terciles."
        numbers = range(len(self.verified))[: -MOST_MAPS - 1 : -1]
        if self.verified[0].places.count == 1:
            page.figure(self.figure(), "chances", self.title, "The mark lies in the category that was observed.")
            return
        if not self._has_map:
            caption = f"The mark lies in the category that was observed. {caption}"
        for number in numbers:
            page.figure(self.figure(number), self.names[number], self.names[number], caption)
        if len(numbers) < len(self.verified):
            page.text(f"These are the latest {MOST_MAPS}; verification.csv and verification.nc have them all.", "note")

    def _add_scores(self, page: Page) -> None:
        page.heading("Scores")
        page.scores(self._shown_scores())
        if len(self.verified) == 1:
            return
        figure = plots.seasons_figure(self.names, self.scores.rpss[: len(self.names)].to_numpy(), self.overall.rpss)
        page.figure(figure, "by-season", "RPSS of each forecast", "Above 0, a forecast beat climatology.")
        if self._has_map:
            figure = plots.overall_maps(self.dataset.place_rpss, self.dataset.place_hit_rate, self.geography)
            caption = "One place has few cases, so much of this pattern is luck."
            page.figure(figure, "by-place", f"All {len(self.verified)} forecasts together", caption)

    def _add_reliability(self, page: Page) -> None:
        page.heading("Reliability")
        caption = "Chances are reliable if what is given 40% comes 40% of the time. Larger dots hold more cases."
        if np.isnan(self.overall.rpss_low):
            caption += " With so few years, this shows their weather more than the method."
        figure = plots.reliability_figure(self.reliability, self.quantity)
        page.figure(figure, "reliability", "Chances given, and what came", caption)

    def _add_places(self, page: Page) -> None:
        """Of the latest forecasts."""
        if self.verified[0].places.grid is not None:
            return
        count = max(MOST_ROWS // self.verified[0].places.count, 1)
        tables = zip(pairs_tables(self.verified[-count:]), self.names[-count:], strict=True)
        table = pd.concat([table.assign(season=name) for table, name in tables], ignore_index=True)
        number = "{:.4g}".format
        chances = [" / ".join(f"{chance:.0%}" for chance in row) for row in table[list(CATEGORIES)].to_numpy()]
        normal = table.tercile_lower.map(number) + " to " + table.tercile_upper.map(number)
        shown = {
            **({"place": table.station} if "station" in table else {}),
            "season": table.season,
            "chances of below / normal / above": np.where(table.p_below.notna(), chances, ""),
            "observed": (table.observed.map(number) + " " + table.units).where(table.observed.notna(), ""),
            "normal range": normal.where(table.tercile_lower.notna(), ""),
            "category": table.observed_category.fillna(""),
            "result": table.hit.map({1: "hit", 0.5: "half a hit", 0: "miss"}).fillna(
                table.status.replace("scored", "no likeliest category")
            ),
        }
        page.heading("Place by place" if "station" in table else "Season by season")
        page.table(pd.DataFrame(shown).head(MOST_ROWS))
        if len(table) > MOST_ROWS or count < len(self.verified):
            page.text("verification.csv has the rest.", "note")

    def _shown_scores(self) -> pd.DataFrame:
        scores = self.scores
        totals = ["all" if pd.isna(lead) else f"all at lead {lead}" for lead in scores.lead[len(self.names) :]]
        shown = {
            "forecast": [*self.names, *totals],
            "scored": scores.scored,
            "climatology's chances": scores.climatological,
            "hits": scores.hits.map("{:.10g}".format),
            "hit_rate": scores.hit_rate.map("{:.0%}".format, na_action="ignore").fillna(""),
            "rpss": scores.rpss.map("{:+z.3f}".format),
        }
        if scores.rpss_low.notna().any():
            interval = scores.rpss_low.map("{:+z.3f} to ".format) + scores.rpss_high.map("{:+z.3f}".format)
            shown["95% interval"] = interval.where(scores.rpss_low.notna(), "")
        return pd.DataFrame(shown)


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Values and terciles keep six digits, so that a category can be checked from its row."""
    measured = table.columns.intersection(["observed", "tercile_lower", "tercile_upper"])
    largest = np.nan_to_num(table[measured].abs().max(axis=None)) if len(measured) else 0
    decimals = max(5 - int(np.log10(largest or 1)), 0)
    return table.round(dict.fromkeys(table.select_dtypes(float), 4) | dict.fromkeys(measured, decimals))
