"""The report's figures of what the runs read: indices, the field, its zones and its EOFs."""

import json
from collections import Counter

from sstcast.climate.months import months_of
from sstcast.climate.regions import Box
from sstcast.data.datasets import study_of
from sstcast.explain.collinearity import correlation_p_values, variance_inflation
from sstcast.plots import explanation_maps, predictors
from sstcast.reports.figures import Add
from sstcast.reports.ranking import Ranking
from sstcast.runs.result import Result

DRAWN_INDICES = 12


def describe_data(add: Add, ranking: Ranking) -> None:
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
    repeated = [name for name, count in Counter(boxes.values()).items() if count > 1]
    return {box: f"{name} {list(box)}" if name in repeated else name for box, name in boxes.items()}


def _describe_patterns(add: Add, run: Result) -> None:
    name = run.config["extractor"]["name"]
    of_first_field = run.overview.weight.notnull().any(["lat", "lon"]).values
    patterns = run.overview.isel(predictor=of_first_field)
    months = months_of(patterns.time)
    caption = "Patterns of the last fold. In detail, those that correlate best with the target over all years."
    if "explained_variance" in patterns:
        caption += " A map is the anomaly at one standard deviation of its series."
        add(predictors.eofs_figure(months, patterns, simulated=run.simulated), name, f"EOFs of {run.label}", caption)
    elif "zones" in run.config["extractor"]:
        add(predictors.zones_figure(months, patterns, simulated=run.simulated), name, "Zones", caption)
