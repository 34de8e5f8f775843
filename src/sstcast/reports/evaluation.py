"""The report of `evaluate.py`. It reads only what the runs stored."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sstcast.climate.months import months_of
from sstcast.climate.regions import INDO_PACIFIC, NINO34, Box
from sstcast.explain.collinearity import correlation_p_values, variance_inflation
from sstcast.parallel import progress_bar
from sstcast.plots import comparison, hindcast, leads, maps, predictors
from sstcast.plots.page import Page
from sstcast.plots.probabilities import probabilities_figure
from sstcast.reports.audit import AuditSection
from sstcast.reports.ranking import PROBABILISTIC, Ranking
from sstcast.runs.stored import StoredRun
from sstcast.runs.tables import write_csv
from sstcast.verify.distribution import INTERVAL
from sstcast.verify.leads import by_lead_scores, by_target_month
from sstcast.verify.predictions import REFERENCE_WORDS

DRAWN_INDICES = 12
DETAILED_RUNS = 12  # of each ranking; the rest are in its table only

Add = Callable[[Figure, str, str, str], None]


def write_report(folder: Path, rankings: list[Ranking], audit: AuditSection | None = None) -> None:
    runs = list({run.id: run for ranking in rankings for run in ranking.runs}.values())
    simulated = all(run.simulated for run in runs)
    page = Page(
        folder,
        (runs[0].label if len(runs) == 1 else f"{len(runs)} hindcasts")
        + " (simulated)" * (simulated and len(runs) > 1),
    )
    for ranking in rankings:
        page.text(f"{ranking.heading.rpartition(':')[0]}. {ranking.verdict()}", "verdict")
    for verdict in audit.verdicts() if audit else ():
        page.text(f"Audit. {verdict}", "verdict")
    with progress_bar("Figures of runs", sum(len(each.runs[:DETAILED_RUNS]) for each in rankings)) as bar:
        for ranking in rankings:
            add = _section(page, ranking)
            first = ranking.runs[0]
            later_lead = first.lead in first.leads[1:]  # it has the first lead's data, and only its best run is drawn
            if first.leads and not later_lead:
                _compare_leads(add, ranking)
            _compare(add, ranking, taylor=not later_lead)
            if not later_lead:
                page.heading("The data", 3)
                _describe_data(add, ranking)
            shown = ranking.runs[: 1 if later_lead else DETAILED_RUNS]
            if not first.gridded or first.predictions.odds:
                page.heading(
                    "Each run" if shown == ranking.runs else f"The best {len(shown)} of {len(ranking.runs)}", 3
                )
            for run in shown:
                if not run.gridded:
                    _describe_run(add, run, inner=not later_lead)
                _describe_probabilities(add, run)
            bar.update(len(ranking.runs[:DETAILED_RUNS]))
    if audit:
        audit.write(page, folder)
    page.heading("Runs and inputs")
    page.table(pd.DataFrame({"run": run.label, "id": run.id, "inputs, by SHA-256": _inputs(run)} for run in runs))
    page.write("report.html")
    write_csv(pd.concat([ranking.table for ranking in rankings]), folder / "scores.csv", simulated=simulated)


def _section(page: Page, ranking: Ranking) -> Add:
    """Begins a ranking's section, and returns a function that adds a figure to it."""
    first = ranking.runs[0]
    page.heading(ranking.heading)
    page.table(ranking.shown())
    page.text(
        f"Tested on {first.tags['tested']}. In brackets, 95% block-bootstrap intervals; rmse and mae are in "
        f"{first.units}. msss is the share that the model removes of the squared error of "
        f"{REFERENCE_WORDS[first.predictions.reference]}, the harder of the two to beat. p tests whether a "
        "run's squared error differs from the best run's, allowing for autocorrelation."
        + " Scores are means over the places."
        * first.gridded,
        "note",
    )
    if "rpss" in ranking.table:
        groc = [
            f"{own:.3f}\n(baseline {theirs:.3f})" * pd.notna(own)
            for own, theirs in ranking.table[["groc", "baseline/groc"]].to_numpy()
        ]
        page.table(ranking.shown(PROBABILISTIC).assign(groc=groc).drop(columns="p (gap)", errors="ignore"))
        page.text(
            "rpss is against a third each, and crpss against the flat climatology. Their _beyond_trend forms are "
            "against the baseline's own distribution, so that a trend earns nothing. coverage is that of "
            f"the {INTERVAL:.0%} intervals. A groc of 0.5 discriminates nothing.",
            "note",
        )
    data = first.config["data"]["name"]  # the names of runs begin with it already
    prefix = f"{data}-{first.config['protocol']['name']}" + "-simulated" * first.simulated

    def add(figure: Figure, name: str, title: str, caption: str) -> None:
        name = (name if name.startswith(data) else f"{prefix}-{name}") + f"-lead-{first.lead}" * bool(first.lead)
        heading = first.tags["task"] if "-leads" in name else ranking.heading
        page.figure(figure, name, f"{heading}\n{title}", caption)

    return add


def _compare_leads(add: Add, ranking: Ranking) -> None:
    scores = {run.id: by_lead_scores(run.predictions_by_lead) for run in ranking.runs}
    runs = sorted(ranking.runs, key=lambda run: -scores[run.id]["msss"])[:DETAILED_RUNS]
    figure = leads.leads_figure({run.label: scores[run.id] for run in runs}, runs[0].leads)
    add(figure, "leads", "Skill by lead", "The references are scored on the same samples.")
    figure = leads.months_figure(by_target_month(runs[0].predictions_by_lead))
    add(
        figure,
        "leads-months",
        f"{runs[0].label}: skill by lead and target month",
        "Each cell has one sample a year, and is noisy.",
    )


def _describe_probabilities(add: Add, run: StoredRun) -> None:
    predictions = run.predictions
    if predictions.odds and (known := np.isfinite(predictions.category + predictions.odds["p_below"])).any():
        chances, reference = (predictions.chances(prefix)[:, known] for prefix in ("", "baseline_"))
        figure = probabilities_figure(chances, reference, predictions.category[known])
        caption = "Dotted: the baseline's own distribution. A reliable forecast lies on the diagonal."
        add(figure, f"{run.label}-probabilities", f"{run.label}: tercile probabilities", caption)


def _compare(add: Add, ranking: Ranking, *, taylor: bool) -> None:
    runs, first = ranking.runs[:DETAILED_RUNS], ranking.runs[0]
    if len(runs) > 1:
        add(
            comparison.ranking_figure(ranking.table),
            "ranking",
            "Skill",
            "A line that crosses zero shows no clear skill.",
        )
    if first.gridded:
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
    overview, months = first.overview, months_of(first.overview.time)
    if "sst_correlation" not in overview:
        series = (
            overview.predictors.to_pandas()
            .drop(columns=["month_cos", "month_sin"], errors="ignore")
            .iloc[:, :DRAWN_INDICES]
        )
        inflation = variance_inflation(series)
        if "target" in overview:
            name = "pdo" if first.config["data"]["name"] in ("pdo", "pdo_full") else "target"
            series.insert(0, name + "_" * (name in series), overview.target_anomaly.values)
        add(
            predictors.indices_figure(months, series),
            "indices",
            "The indices",
            "The drivers' anomalies are the last fold's.",
        )
        figure = predictors.collinearity_figure(series.corr(), correlation_p_values(series), inflation)
        caption = "Over all samples. The p-values allow for autocorrelation. A factor near 1 means little collinearity."
        add(figure, "collinearity", "Correlations and variance inflation", caption)
        return

    series = {
        "Mean of the field in the box": (overview.sst.values, overview.sst_anomaly.values),
        f"{'Mean target' if first.gridded else 'Target'} ({first.units})": (
            overview.target.values,
            overview.target_anomaly.values,
        ),
    }
    caption = f"Detrended over the whole record, for display. The box is that of {first.label}."
    add(predictors.detrending_figure(months, series), "detrending", "Raw and detrended series", caption)
    extractors = {
        json.dumps(run.config["extractor"]): run for run in reversed(ranking.runs) if "weight" in run.overview
    }.values()
    boxes = {NINO34: "nino34", INDO_PACIFIC: "eofp"} if first.config["data"]["name"] == "wpshrl" else {}
    for run in extractors:
        box, name = (
            Box(*(run.config["data"].get("field", {}).get("box") or run.config["extractor"]["box"])),
            run.config["extractor"]["name"],
        )
        boxes[box] = ", ".join(dict.fromkeys([*boxes.get(box, name).split(", "), name]))
    figure = maps.correlation_map(overview.sst_correlation, boxes, simulated=first.simulated)
    caption = "Over the whole record, for display: choosing a box from this map would leak the test years."
    add(figure, "correlation", "The field that is read, against the target", caption)
    for run in extractors:
        own, name = run.overview, run.config["extractor"]["name"]
        own = own.isel(predictor=own.weight.notnull().any(["lat", "lon"]).values)  # the first field's
        caption = "Patterns of the last fold. In detail, those that correlate best with the target over all years."
        if "explained_variance" in own:
            add(
                predictors.eofs_figure(months_of(own.time), own, simulated=run.simulated),
                name,
                f"EOFs: {name}",
                caption,
            )
        elif "zones" in run.config["extractor"]:
            add(predictors.zones_figure(months_of(own.time), own, simulated=run.simulated), name, "Zones", caption)


def _describe_run(add: Add, run: StoredRun, *, inner: bool) -> None:
    """`inner` adds what the run kept of its first lead's models."""
    predictions, overview = run.predictions, run.overview
    time, scores = predictions.time, predictions.scores()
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
    figure = hindcast.forecast_figure(time, observed, forecast, units=run.units, kind=run.tags["kind"])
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


def _inputs(run: StoredRun) -> str:
    return "\n".join(f"{name} {entry['sha256'][:8]}" for name, entry in run.manifest["inputs"].items())
