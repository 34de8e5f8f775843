"""The report of `evaluate.py`. It refits nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sstcast.parallel import progress_bar
from sstcast.plots import comparison, hindcast, leads, maps, predictors
from sstcast.plots.page import Page
from sstcast.plots.probabilities import probabilities_figure
from sstcast.reports.audit import AuditSection
from sstcast.reports.conclusion import conclusion, conclusion_of
from sstcast.reports.figures import Add, cases_figure
from sstcast.reports.inputs import describe_data
from sstcast.reports.models import describe_models, describe_modes
from sstcast.reports.ranking import Ranking
from sstcast.reports.score_tables import write_case_table, write_scores, write_station_table
from sstcast.reports.skill_maps import add_score_maps
from sstcast.reports.standing import Comparison
from sstcast.reports.words import capitalised, rounded
from sstcast.runs.result import Result
from sstcast.runs.tables import write_csv
from sstcast.verify.cases import by_target_month, flat_scores

DETAILED_RUNS = 12  # of each ranking; the rest are in its table only


def write_report(folder: Path, compared: list[Comparison], audit: AuditSection | None = None) -> None:
    rankings = [ranking for alike in compared for ranking in alike.rankings]
    runs = [run for alike in compared for run in alike.runs]
    simulated = all(run.simulated for run in runs)
    title = runs[0].label
    if len(runs) > 1:
        title = f"{len(runs)} hindcasts (simulated)" if simulated else f"{len(runs)} hindcasts"
    page = Page(folder, title)
    verdict = conclusion(compared)
    if len(compared) == 1:
        page.text(runs[0].heading, "note")
    page.answer(*verdict)
    page.contents()
    with progress_bar("Figures of runs", sum(len(ranking.runs[:DETAILED_RUNS]) for ranking in rankings)) as bar:
        for alike in compared:
            page.heading(alike.best.heading if len(compared) > 1 else "Skill")
            if (own := conclusion_of(alike)).reasons != verdict.reasons:
                page.text(" ".join(own.paragraphs))
            if len(alike.rankings) > 1:
                _describe_cases(page, alike)
            for ranking in alike.rankings:
                _describe_ranking(page, ranking)
                bar.update(len(ranking.runs[:DETAILED_RUNS]))
    if audit:
        audit.write(page, folder)
    page.heading("Runs and inputs")
    page.table(pd.DataFrame({"run": run.label, "id": run.id, "inputs, by SHA-256": _inputs(run)} for run in runs))
    page.write("report.html")
    write_csv(pd.concat([ranking.table for ranking in rankings]), folder / "scores.csv", simulated=simulated)


def _describe_cases(page: Page, alike: Comparison) -> None:
    write_case_table(page, alike)
    add = _figure_adder(page, alike.rankings[0])
    if alike.best.case.season:
        for run in alike.runs[:DETAILED_RUNS]:
            figure, title = cases_figure(run)
            add(figure, "leads-seasons", title.splitlines()[-1], "Each cell has one sample a year, and is noisy.")
    else:
        _compare_leads(add, alike.runs[:DETAILED_RUNS])


def _describe_ranking(page: Page, ranking: Ranking) -> None:
    """A later season or lead has the first one's data, and only its best run is drawn."""
    best = ranking.runs[0]
    is_first_case = best.case == best.cases[0]
    of_case = best.case.words if len(best.cases) > 1 else ""
    page.heading(f"Scores{of_case}" if is_first_case else capitalised(of_case.strip()), 3)
    write_scores(page, ranking)
    add = _figure_adder(page, ranking)
    _compare(add, ranking, taylor=is_first_case)
    if best.gridded:
        page.define(["cor", "spearman", "rmse", "roc_area"])
    if is_first_case:
        write_station_table(page, best)
    shown = ranking.runs[: DETAILED_RUNS if is_first_case else 1]
    for run in shown:
        describe_models(page, add, run, maps=run is best and is_first_case)
        if is_first_case:
            describe_modes(page, add, run)
    if is_first_case and ("sst_correlation" in best.overview or best.contents.models(best.case) is None):
        page.heading("The data", 3)
        describe_data(add, ranking)
    if is_first_case and (not best.gridded or best.predictions.odds):
        page.heading("Each run" if shown == ranking.runs else f"The best {len(shown)} of {len(ranking.runs)}", 3)
    for run in shown:
        if not run.gridded:
            _describe_run(add, run, inner=is_first_case)
            page.define(["cor", "rmse", "mae", "pod"])
        _describe_probabilities(page, add, run)


def _figure_adder(page: Page, ranking: Ranking) -> Add:
    """A function that adds a figure to the ranking's section, under a file name that no other section has."""
    first = ranking.runs[0]
    data = first.config["data"]["name"]  # the names of runs begin with it already
    prefix = f"{data}-{first.config['protocol']['name']}"
    if first.simulated:
        prefix += "-simulated"
    of_case = "".join(f"-{name}-{label}" for name, label in first.case.labels.items())

    def add(figure: Figure, name: str, title: str, caption: str) -> None:
        name = (name if name.startswith(data) else f"{prefix}-{name}") + of_case
        heading = first.heading if "-leads" in name else ranking.heading
        page.figure(figure, name, f"{heading}\n{title}", caption)

    return add


def _compare_leads(add: Add, runs: list[Result]) -> None:
    scores = {run.label: flat_scores(run.hindcasts) for run in runs}
    figure = leads.leads_figure(scores, [case.lead for case in runs[0].cases])
    add(figure, "leads", "Skill by lead", "The references are scored on the same samples.")
    if runs[0].has_monthly_leads:
        table, title = by_target_month(runs[0].hindcasts), f"{runs[0].label}: skill by lead and"
        caption = "Each cell has one sample a year, and is noisy."
        add(leads.starts_figure(table), "leads-starts", f"{title} start month", caption)
        add(leads.months_figure(table), "leads-months", f"{title} target month", caption)


def _describe_probabilities(page: Page, add: Add, run: Result) -> None:
    predictions = run.predictions
    if not predictions.odds:
        return
    known = np.isfinite(predictions.category + predictions.odds["p_below"])
    if known.any():
        chances, reference = (predictions.chances(prefix)[:, known] for prefix in ("", "baseline_"))
        figure = probabilities_figure(chances, reference, predictions.category[known], run.quantity)
        caption = "Dotted: the baseline's own distribution. A reliable forecast lies on the diagonal."
        add(figure, f"{run.label}-probabilities", f"{run.label}: tercile probabilities", caption)
        page.define(["roc_area", "reliability", "sharpness"])


def _compare(add: Add, ranking: Ranking, *, taylor: bool) -> None:
    runs = ranking.runs[:DETAILED_RUNS]
    first = ranking.runs[0]
    if len(runs) > 1:
        figure = comparison.ranking_figure(ranking.table)
        add(figure, "ranking", "Skill", "A line that crosses zero shows no clear skill.")
    if first.gridded:
        add_score_maps(add, first)
        figure = maps.skill_maps(
            {run.label: (run.maps.cor, run.maps.rmse) for run in runs},
            units=first.units,
            simulated=first.simulated,
        )
        add(figure, "maps", "Skill in each place", "Means are over the places, unweighted.")
    elif taylor:
        anomalies = {run.label: _of_one_target(run.predictions.correlated) for run in runs}
        caption = "The angle is the correlation, and the radius the spread. Nearer the star is better."
        add(comparison.taylor_figure(anomalies), "taylor", "Normalised Taylor diagram", caption)


def _of_one_target(pair: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return pair[0][:, 0], pair[1][:, 0]


def _describe_run(add: Add, run: Result, *, inner: bool) -> None:
    """`inner` adds what the run kept of its first case's models."""
    predictions, overview = run.predictions, run.overview
    time = predictions.time
    scores = predictions.scores()
    alarms = scores["events_forecast"]
    summary = (
        f"{run.label}: Cor {scores['cor']:.2f}, RMSE {rounded(scores['rmse'])}, MAE {rounded(scores['mae'])}, "
        f"POD {scores['events_hit']:.0f}/{scores['events']:.0f}, "
        f"false alarms {alarms - scores['events_hit']:.0f}/{alarms:.0f}"
    )
    origin = "the paper's baseline" if predictions.scoring.papers_anomalies else "the test years' observed mean"
    caption = f"Anomalies are from {origin}, and events are their outer quartiles."
    if "far" in scores:
        summary += f", Study A's FAR {scores['events_opposite']:.0f}/{alarms:.0f}"
        caption += " Study A's FAR counts only events forecast when the opposite one came."
    observed, forecast = _of_one_target(predictions.departures)
    figure = hindcast.forecast_figure(time, observed, forecast, units=run.units, kind=run.kind)
    add(figure, f"{run.label}-hindcast", summary, caption)
    if inner and "sst_correlation" in overview and not overview.used.all():
        caption = "A year with no mark is forecast as its baseline. Under strict, each fold has its own zones and EOFs."
        add(predictors.chosen_figure(overview.used), f"{run.label}-chosen", f"{run.label}: predictors chosen", caption)
    if inner and overview.sizes["member"] > 1:
        members = overview.member_anomaly.values
        spread = f"{rounded(members.std(axis=0).mean())} {run.stated_units}".strip()
        caption = f"The seeds' standard deviation about their mean averages {spread}."
        figure = hindcast.stability_figure(time, predictions.anomalies[0][:, 0], members, units=run.units)
        add(figure, f"{run.label}-seeds", f"{run.label}: stability across seeds", caption)


def _inputs(run: Result) -> str:
    return "\n".join(f"{name} {entry['sha256'][:8]}" for name, entry in run.manifest["inputs"].items())
