"""The report of `evaluate.py`. It refits nothing."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sstcast.climate.months import months_of
from sstcast.climate.regions import Box
from sstcast.data.datasets import study_of
from sstcast.explain.collinearity import correlation_p_values, variance_inflation
from sstcast.parallel import progress_bar
from sstcast.plots import comparison, explanation_maps, hindcast, leads, maps, predictors
from sstcast.plots.page import Page
from sstcast.plots.probabilities import probabilities_figure
from sstcast.reports.audit import AuditSection
from sstcast.reports.figures import Add, cases_figure
from sstcast.reports.models import describe_models, describe_modes
from sstcast.reports.ranking import PROBABILISTIC, Ranking
from sstcast.reports.skill import skill_table
from sstcast.reports.skill_maps import add_score_maps
from sstcast.runs.result import Result
from sstcast.runs.tables import write_csv
from sstcast.verify.cases import by_target_month, flat_scores
from sstcast.verify.distribution import INTERVAL
from sstcast.verify.predictions import REFERENCE_WORDS

DRAWN_INDICES = 12
DETAILED_RUNS = 12  # of each ranking; the rest are in its table only


def write_report(folder: Path, rankings: list[Ranking], audit: AuditSection | None = None) -> None:
    runs = list({run.id: run for ranking in rankings for run in ranking.runs}.values())
    simulated = all(run.simulated for run in runs)
    title = runs[0].label
    if len(runs) > 1:
        title = f"{len(runs)} hindcasts (simulated)" if simulated else f"{len(runs)} hindcasts"
    page = Page(folder, title)
    for run in runs[:DETAILED_RUNS]:
        if run.case.season:
            page.heading(f"{run.label}: skill by season and lead", 3)
            page.table(skill_table(run).round(3))
    for ranking in rankings:
        page.text(f"{ranking.heading.rpartition(':')[0]}. {ranking.verdict()}", "verdict")
    for verdict in audit.verdicts() if audit else ():
        page.text(f"Audit. {verdict}", "verdict")
    with progress_bar("Figures of runs", sum(len(ranking.runs[:DETAILED_RUNS]) for ranking in rankings)) as bar:
        for ranking in rankings:
            _describe_ranking(page, ranking)
            bar.update(len(ranking.runs[:DETAILED_RUNS]))
    if audit:
        audit.write(page, folder)
    page.heading("Runs and inputs")
    page.table(pd.DataFrame({"run": run.label, "id": run.id, "inputs, by SHA-256": _inputs(run)} for run in runs))
    page.write("report.html")
    write_csv(pd.concat([ranking.table for ranking in rankings]), folder / "scores.csv", simulated=simulated)


def _describe_ranking(page: Page, ranking: Ranking) -> None:
    """A later season or lead has the first one's data, and only its best run is drawn."""
    _write_scores(page, ranking)
    add = _figure_adder(page, ranking)
    best = ranking.runs[0]
    is_first_case = best.case == best.cases[0]
    if is_first_case and best.case.season:
        figure, title = cases_figure(best)
        add(figure, "leads-seasons", title.splitlines()[-1], "Each cell has one sample a year, and is noisy.")
    elif is_first_case and best.case.lead:
        _compare_leads(add, ranking)
    _compare(add, ranking, taylor=is_first_case)
    shown = ranking.runs[: DETAILED_RUNS if is_first_case else 1]
    for run in shown:
        describe_models(page, add, run, maps=run is best and is_first_case)
        if is_first_case:
            describe_modes(page, add, run)
    if is_first_case and ("sst_correlation" in best.overview or best.contents.models(best.case) is None):
        page.heading("The data", 3)
        _describe_data(add, ranking)
    if not best.gridded or best.predictions.odds:
        page.heading("Each run" if shown == ranking.runs else f"The best {len(shown)} of {len(ranking.runs)}", 3)
    for run in shown:
        if not run.gridded:
            _describe_run(add, run, inner=is_first_case)
        _describe_probabilities(add, run)


def _write_scores(page: Page, ranking: Ranking) -> None:
    first = ranking.runs[0]
    page.heading(ranking.heading)
    page.table(ranking.shown())
    over_places = " Scores are means over the places." if first.gridded else ""
    page.text(
        f"Tested on {first.tested}. In brackets, 95% block-bootstrap intervals; rmse and mae are in "
        f"{first.units}. msss is the share that the model removes of the squared error of "
        f"{REFERENCE_WORDS[first.predictions.reference]}, the harder of the two to beat. p tests whether a "
        f"run's squared error differs from the best run's, allowing for autocorrelation.{over_places}",
        "note",
    )
    if "rpss" in ranking.table:
        groc = [
            "" if pd.isna(ours) else f"{ours:.3f}\n(baseline {theirs:.3f})"
            for ours, theirs in ranking.table[["groc", "baseline/groc"]].to_numpy()
        ]
        page.table(ranking.shown(PROBABILISTIC).assign(groc=groc).drop(columns="p (gap)", errors="ignore"))
        page.text(
            "rpss is against a third each, and crpss against the flat climatology. Their _beyond_trend forms are "
            "against the baseline's own distribution, so that a trend earns nothing. coverage is that of "
            f"the {INTERVAL:.0%} intervals. A groc of 0.5 discriminates nothing.",
            "note",
        )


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


def _compare_leads(add: Add, ranking: Ranking) -> None:
    runs = sorted(ranking.runs, key=lambda run: -flat_scores(run.contents.by_case)["msss"])[:DETAILED_RUNS]
    scores = {run.label: flat_scores(run.contents.by_case) for run in runs}
    figure = leads.leads_figure(scores, [case.lead for case in runs[0].cases])
    add(figure, "leads", "Skill by lead", "The references are scored on the same samples.")
    if runs[0].has_monthly_leads:
        table, title = by_target_month(runs[0].contents.by_case), f"{runs[0].label}: skill by lead and"
        caption = "Each cell has one sample a year, and is noisy."
        add(leads.starts_figure(table), "leads-starts", f"{title} start month", caption)
        add(leads.months_figure(table), "leads-months", f"{title} target month", caption)


def _describe_probabilities(add: Add, run: Result) -> None:
    predictions = run.predictions
    if not predictions.odds:
        return
    known = np.isfinite(predictions.category + predictions.odds["p_below"])
    if known.any():
        chances, reference = (predictions.chances(prefix)[:, known] for prefix in ("", "baseline_"))
        figure = probabilities_figure(chances, reference, predictions.category[known])
        caption = "Dotted: the baseline's own distribution. A reliable forecast lies on the diagonal."
        add(figure, f"{run.label}-probabilities", f"{run.label}: tercile probabilities", caption)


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
        add(comparison.taylor_figure(anomalies), "taylor", "Normalised Taylor diagram", "Nearer the star is better.")


def _of_one_target(pair: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return pair[0][:, 0], pair[1][:, 0]


def _describe_data(add: Add, ranking: Ranking) -> None:
    first = ranking.runs[0]
    if "sst_correlation" in first.overview:
        _describe_field(add, ranking)
    else:
        _describe_indices(add, first)


def _describe_indices(add: Add, run: Result) -> None:
    overview = run.overview
    series = overview.predictors.to_pandas().drop(columns=["month_cos", "month_sin"], errors="ignore")
    series = series.iloc[:, :DRAWN_INDICES]
    inflation = variance_inflation(series)
    if "target" in overview:
        name = study_of(run.config["data"]["name"]).target_name
        series.insert(0, f"{name}_" if name in series else name, overview.target_anomaly.values)
    figure = predictors.indices_figure(months_of(overview.time), series)
    add(figure, "indices", "The indices", "The drivers' anomalies are the last fold's.")
    figure = predictors.collinearity_figure(series.corr(), correlation_p_values(series), inflation)
    caption = "Over all samples. The p-values allow for autocorrelation. A factor near 1 means little collinearity."
    add(figure, "collinearity", "Correlations and variance inflation", caption)


def _describe_field(add: Add, ranking: Ranking) -> None:
    first = ranking.runs[0]
    overview = first.overview
    target = "Mean target" if first.gridded else "Target"
    series = {
        "Mean of the field in the box": (overview.sst.values, overview.sst_anomaly.values),
        f"{target} ({first.units})": (overview.target.values, overview.target_anomaly.values),
    }
    figure = predictors.detrending_figure(months_of(overview.time), series)
    caption = f"Detrended over the whole record, for display. The box is that of {first.label}."
    add(figure, "detrending", "Raw and detrended series", caption)

    # Worst first, so that the best run of an extractor is the one that stays.
    by_extractor = {
        json.dumps(run.config["extractor"]): run for run in reversed(ranking.runs) if "weight" in run.overview
    }
    runs = list(by_extractor.values())
    boxes = _named_boxes(first.config["data"]["name"], runs)
    figure = explanation_maps.correlation_map(overview.sst_correlation, boxes, simulated=first.simulated)
    caption = "Over the whole record, for display: choosing a box from this map would leak the test years."
    add(figure, "correlation", "The field that is read, against the target", caption)
    for run in runs:
        _describe_patterns(add, run)


def _named_boxes(dataset: str, runs: list[Result]) -> dict[Box, str]:
    """The paper's boxes and the runs', with the names of the extractors that read them."""
    boxes = dict(study_of(dataset).boxes)
    for run in runs:
        name = run.config["extractor"]["name"]
        stated = run.config["data"].get("field", {}).get("box") or run.config["extractor"].get("box")
        if stated:
            box = Box(*stated)
            names = [*boxes.get(box, name).split(", "), name]
            boxes[box] = ", ".join(dict.fromkeys(names))
    return boxes


def _describe_patterns(add: Add, run: Result) -> None:
    name = run.config["extractor"]["name"]
    of_first_field = run.overview.weight.notnull().any(["lat", "lon"]).values
    patterns = run.overview.isel(predictor=of_first_field)
    months = months_of(patterns.time)
    caption = "Patterns of the last fold. In detail, those that correlate best with the target over all years."
    if "explained_variance" in patterns:
        add(predictors.eofs_figure(months, patterns, simulated=run.simulated), name, f"EOFs: {name}", caption)
    elif "zones" in run.config["extractor"]:
        add(predictors.zones_figure(months, patterns, simulated=run.simulated), name, "Zones", caption)


def _describe_run(add: Add, run: Result, *, inner: bool) -> None:
    """`inner` adds what the run kept of its first case's models."""
    predictions, overview = run.predictions, run.overview
    time = predictions.time
    scores = predictions.scores()
    alarms = scores["events_forecast"]
    summary = (
        f"{run.label}: Cor {scores['cor']:.2f}, RMSE {scores['rmse']:.2f}, MAE {scores['mae']:.2f}, "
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
        caption = (
            f"The seeds' standard deviation about their mean averages {members.std(axis=0).mean():.3f} {run.units}."
        )
        figure = hindcast.stability_figure(time, predictions.anomalies[0][:, 0], members, units=run.units)
        add(figure, f"{run.label}-seeds", f"{run.label}: stability across seeds", caption)


def _inputs(run: Result) -> str:
    return "\n".join(f"{name} {entry['sha256'][:8]}" for name, entry in run.manifest["inputs"].items())
