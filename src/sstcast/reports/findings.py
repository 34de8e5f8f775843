"""What drives one case of a run: the numbers, and their words."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.explain.attribution import Attribution
from sstcast.explain.choices import Choices
from sstcast.explain.links import SLIGHT
from sstcast.explain.patterns import Pattern, stacked
from sstcast.explain.signals import Reading
from sstcast.explain.story import Story
from sstcast.reports.sentence import Wording, pattern_in_words
from sstcast.reports.words import counted, decimals_for, listed, spans
from sstcast.runs.result import Result
from sstcast.settings.commands import Explain
from sstcast.verify.scores import correlation

LEADING, LEAST_SHARE = 3, 0.05  # predictors that are named with their shares
MOST_SPANS = 60  # characters of a list of years


@dataclass
class Findings:
    """Of many places, all but the `whole` story is of one."""

    run: Result
    subject: str
    place: str  # empty for a lone target
    settings: Explain
    wording: Wording
    readings: list[Reading]
    whole: Story  # of all the places
    here: Story
    choices: Choices
    shapley: Attribution  # of the test samples
    seasons: dict[int, Attribution] = field(default_factory=dict)  # by the year in which each begins
    sensitivities: dict[str, xr.Dataset] = field(default_factory=dict)  # by model; the run's own comes last
    sensitivity_years: list[int] = field(default_factory=list)  # to draw
    by_source: bool = False  # whether the values are of named sources, and not of single predictors
    leading: list[Pattern] = field(default_factory=list)  # of the predictors or sources that lie in a map
    precursors: xr.DataArray | None = None  # of an SST index
    selection: pd.DataFrame | None = None
    selection_cut: int = 0  # its first test year
    notes: list[str] = field(default_factory=list)

    @property
    def story(self) -> Story:
        """The one that opens the page: of the place, if one was asked for."""
        return self.whole if self.settings.station is None and not self.settings.cell else self.here

    @property
    def title(self) -> str:
        return f"What drives {self.subject if self.story is self.here else self.run.label + self.run.case.words}"

    @property
    def sentence(self) -> str:
        return self._sentence_of(self.story)

    @property
    def reasons(self) -> list[str]:
        """The paragraphs that follow the sentence."""
        story, paragraphs = self.story, []
        general = [self._skill(story)]
        if story.msss > 0 and any(link.is_borne_out for link in story.links):
            general.append(
                "The forecasts follow these links, and the outcomes of all years agree. A link need not be a cause."
            )
        paragraphs.append([*general, *self.run.manifest["caveats"]])
        if self.place and story is self.whole:
            paragraphs.append([self._sentence_of(self.here), *self._shares(), self._idleness()])
        else:
            paragraphs.append([*self._shares(), self._idleness()])
        if self.place and story is self.here:
            paragraphs.append([self._sentence_of(self.whole)])
        if self.place and self.whole.unmoved > 0.01:
            paragraphs.append(
                [f"Over all the places, no predictor was chosen for {self.whole.unmoved:.0%} of the forecasts."]
            )
        return [" ".join(sentences) for sentences in paragraphs]

    @property
    def patterns(self) -> xr.DataArray | None:
        return stacked(self.leading, "source" if self.by_source else "predictor")

    @property
    def importances(self) -> pd.DataFrame:
        """As text, largest first."""
        importance = self.shapley.importance
        values, predictors = self.shapley.values[importance.index], self.shapley.predictors[importance.index]
        decimals = decimals_for(importance)
        table = pd.DataFrame(
            {
                "predictor": importance.index,
                f"mean absolute value ({self.run.units})": [f"{size:.{decimals}f}" for size in importance],
                "correlation with the predictor": [
                    f"{r:+.2f}" for r in correlation(values.to_numpy(), predictors.to_numpy())
                ],
            }
        )
        if not self.by_source:
            counts = self.choices.years_read.reindex(importance.index, fill_value=0)
            table["years chosen"] = [f"{count} of {len(self.choices.years)}" for count in counts]
        if meanings := self._meanings:
            table["its pattern"] = [meanings.get(name, "") for name in importance.index]
        return table

    @property
    def _meanings(self) -> dict[str, str]:
        """A source's name says what it is already."""
        return {} if self.by_source else {pattern.name: pattern_in_words(pattern) for pattern in self.leading}

    def _sentence_of(self, story: Story) -> str:
        is_one_of_many = bool(self.place) and story is self.here
        text = self.wording.sentence(story, self.readings, " there" if is_one_of_many else "")
        if is_one_of_many:
            return f"At {self.place}: {text[0].lower()}{text[1:]}"
        return text

    def _skill(self, story: Story) -> str:
        errors = f"{'The' if story is self.whole else 'There the'} run's squared errors are"
        if not (percent := round(100 * story.msss)):
            return f"{errors} about the same as climatology's."
        if percent < 0:
            return f"{errors} {-percent}% larger than climatology's, so it has no skill."
        has = "has" if self.run.config["protocol"]["name"] == "strict" else "appears to have"
        finding = f"so it {has} skill" if story.has_skill else "but that may be luck"
        return f"{errors} {percent}% smaller than climatology's, {finding}."

    def _shares(self) -> list[str]:
        importance = self.shapley.importance
        if not importance.sum() > 0:
            return []
        shares, meanings = (importance / importance.sum()).head(LEADING), self._meanings
        named = [
            f"{name} ({'; '.join(filter(None, [meanings.get(str(name)), f'{share:.0%}']))})"
            for name, share in shares[shares >= min(LEAST_SHARE, shares.max())].items()
        ]
        return [f"The largest shares of the forecasts{' there' if self.place else ''} come from {listed(named)}."]

    def _idleness(self) -> str:
        years, idle = self.choices.years.tolist(), self.choices.idle_years.tolist()
        tested = counted(len(years), "test year")
        if len(idle) == len(years):
            return f"No predictor was chosen in any of the {tested}."
        if idle:
            which = spans(idle, years)
            which = f" ({which})" if len(which) <= MOST_SPANS else ""
            return f"No predictor was chosen in {len(idle)} of the {tested}{which}; the forecast was then the baseline."
        samples = self.shapley.samples
        is_slight = self.shapley.values.sum(axis=1).abs() < SLIGHT * np.std(samples.observed - samples.baseline)
        slight = f", though {is_slight.mean():.0%} of the forecasts stayed near the baseline" if is_slight.any() else ""
        return f"Predictors were chosen in all {tested}{slight}."
