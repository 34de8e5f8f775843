"""The figures that sum up one run. Each comes with its title."""

from collections.abc import Callable

from matplotlib.figure import Figure

from sstcast.plots.hindcast import forecast_figure
from sstcast.plots.leads import leads_figure, seasons_figure
from sstcast.plots.maps import drawn_on, skill_maps
from sstcast.reports.geography import geography_of
from sstcast.runs.result import Result
from sstcast.verify.cases import flat_scores, score_table

Add = Callable[[Figure, str, str, str], None]  # to a page: a figure, its file's name, its title and its caption


def main_figure(run: Result) -> tuple[Figure, str]:
    """Of its case: forecast against observation or, for many places, maps of skill."""
    name, predictions = run.label + run.case.words, run.predictions
    if run.gridded:
        with drawn_on(geography_of(run)):
            figure = skill_maps({name: (run.maps.cor, run.maps.rmse)}, units=run.units, simulated=run.simulated)
    else:
        observed, forecast = predictions.departures
        figure = forecast_figure(predictions.time, observed[:, 0], forecast[:, 0], units=run.units, kind=run.kind)
    scores = predictions.scores()
    return figure, f"{run.heading}\n{name}: msss {scores['msss']:z.2f}, cor {scores['cor']:z.2f}"


def cases_figure(run: Result) -> tuple[Figure, str]:
    """Skill by season and lead, of a run that has several."""
    by_case = run.hindcasts
    if run.case.season:
        title = f"{run.label}: skill by {' and '.join(run.case.labels)}"
        return seasons_figure(score_table(by_case)), f"{run.heading}\n{title}"
    return leads_figure({run.label: flat_scores(by_case)}, [case.lead for case in run.cases]), run.heading
