"""The report of `evaluate.py`. It reads only what the runs stored."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sstcast.climate.months import months_of
from sstcast.climate.regions import INDO_PACIFIC, NINO34, Box
from sstcast.explain.collinearity import correlation_p_values, variance_inflation
from sstcast.parallel import progress_bar
from sstcast.plots import comparison, hindcast, maps, predictors
from sstcast.plots.page import Page
from sstcast.reports.ranking import Ranking
from sstcast.runs.stored import StoredRun
from sstcast.runs.tables import write_csv

DETAILED_RUNS = 12  # of each ranking; the rest are in its table only

Add = Callable[[Figure, str, str, str], None]


def write_report(folder: Path, rankings: list[Ranking]) -> None:
    runs = [run for ranking in rankings for run in ranking.runs]
    simulated = all(run.simulated for run in runs)
    page = Page(
        folder,
        (runs[0].label if len(runs) == 1 else f"{len(runs)} hindcasts")
        + " (simulated)" * (simulated and len(runs) > 1),
    )
    for ranking in rankings:
        page.text(f"{ranking.heading.partition(':')[0]}. {ranking.verdict()}", "verdict")
    with progress_bar("Figures of runs", sum(len(each.runs[:DETAILED_RUNS]) for each in rankings)) as bar:
        for ranking in rankings:
            add = _section(page, ranking)
            _compare(add, ranking)
            page.heading("The data", 3)
            _describe_data(add, ranking)
            if not ranking.runs[0].gridded:
                page.heading("Each run" if len(ranking.runs) <= DETAILED_RUNS else f"The best {DETAILED_RUNS} runs", 3)
            for run in ranking.runs[:DETAILED_RUNS]:
                if not run.gridded:
                    _describe_run(add, run)
                bar.update()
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
        f"{first.units}. msss is the share of climatology's squared error that the model removes. p tests whether a "
        "run's squared error differs from the best run's, allowing for autocorrelation."
        + " Scores are means over the cells."
        * first.gridded,
        "note",
    )
    data = first.config["data"]["name"]  # the names of runs begin with it already
    prefix = f"{data}-{first.config['protocol']['name']}" + "-simulated" * first.simulated

    def add(figure: Figure, name: str, title: str, caption: str) -> None:
        page.figure(
            figure, name if name.startswith(data) else f"{prefix}-{name}", f"{ranking.heading}\n{title}", caption
        )

    return add


def _compare(add: Add, ranking: Ranking) -> None:
    runs, first = ranking.runs[:DETAILED_RUNS], ranking.runs[0]
    if len(runs) > 1:
        add(
            comparison.ranking_figure(ranking.table),
            "ranking",
            "Skill",
            "A line that crosses zero shows no clear skill.",
        )
    if first.gridded:
        scores = {run.label: xr.load_dataset(run.file("predictions.nc")) for run in runs}
        figure = maps.skill_maps(
            {label: (each.cor, each.rmse) for label, each in scores.items()},
            units=first.units,
            simulated=first.simulated,
        )
        add(figure, "maps", "Skill of one model for each cell", "Means are over the cells, unweighted.")
        return
    anomalies = {run.label: (run.predictions.anomalies[0][:, 0], run.predictions.anomalies[1][:, 0]) for run in runs}
    add(comparison.taylor_figure(anomalies), "taylor", "Normalised Taylor diagram", "Nearer the star is better.")


def _describe_data(add: Add, ranking: Ranking) -> None:
    first = ranking.runs[0]
    overview, months = first.overview, months_of(first.overview.time)
    if "sst_correlation" not in overview:
        series = overview.predictors.to_pandas()
        inflation = variance_inflation(series)
        if "target" in overview:
            series.insert(0, first.config["data"]["name"], overview.target_anomaly.values)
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
        "Mean SST of the box (°C)": (overview.sst.values, overview.sst_anomaly.values),
        f"Target ({first.units})": (overview.target.values, overview.target_anomaly.values),
    }
    caption = f"Detrended over the whole record, for display. The box is that of {first.label}."
    add(predictors.detrending_figure(months, series), "detrending", "Raw and detrended series", caption)
    extractors = {json.dumps(run.config["extractor"]): run for run in reversed(ranking.runs)}.values()
    boxes = {NINO34: "nino34", INDO_PACIFIC: "eofp"}
    for run in extractors:
        box, name = Box(*run.config["extractor"]["box"]), run.config["extractor"]["name"]
        boxes[box] = ", ".join(dict.fromkeys([*boxes.get(box, name).split(", "), name]))
    figure = maps.correlation_map(overview.sst_correlation, boxes, simulated=first.simulated)
    caption = "Over the whole record, for display: choosing a box from this map would leak the test years."
    add(figure, "correlation", "The predictor season's SST against the target", caption)
    for run in extractors:
        own, name = run.overview, run.config["extractor"]["name"]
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


def _describe_run(add: Add, run: StoredRun) -> None:
    predictions, scores, overview = run.predictions, run.predictions.scores(), run.overview
    observed, forecast = (each[:, 0] for each in predictions.anomalies)
    summary = (
        f"{run.label}: Cor {scores['cor']:.2f}, RMSE {scores['rmse']:.2f}, MAE {scores['mae']:.2f}, "
        f"POD {scores['events_hit']:.0f}/{scores['events']:.0f}, "
        f"FAR {scores['events_opposite']:.0f}/{scores['events_forecast']:.0f}"
    )
    figure = hindcast.forecast_figure(predictions.time, observed, forecast, units=run.units, kind=run.tags["kind"])
    caption = "Events are the outer quartiles. FAR counts only events forecast when the opposite one came."
    add(figure, f"{run.label}-hindcast", summary, caption)
    if "sst_correlation" in overview and not overview.used.all():
        caption = "A year with no mark is forecast as its baseline. Under strict, each fold has its own zones and EOFs."
        add(predictors.chosen_figure(overview.used), f"{run.label}-chosen", f"{run.label}: predictors chosen", caption)
    if overview.sizes["member"] > 1:
        members = overview.member_anomaly.values
        caption = (
            f"The seeds' standard deviation about their mean averages {members.std(axis=0).mean():.3f} {run.units}."
        )
        figure = hindcast.stability_figure(predictions.time, observed, members, units=run.units)
        add(figure, f"{run.label}-seeds", f"{run.label}: stability across seeds", caption)


def _inputs(run: StoredRun) -> str:
    return "\n".join(f"{name} {entry['sha256'][:8]}" for name, entry in run.manifest["inputs"].items())
