"""Maps of what the leading predictors stand for, and of the field before the forecasts and outcomes of all years."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.explain.attribution import evenly
from sstcast.explain.choices import UNMOVED
from sstcast.explain.links import Evidence, Link
from sstcast.explain.signals import Reading
from sstcast.hindcast import Hindcast
from sstcast.verify.scores import mean

MOST_PREDICTORS = 6
NUDGED_SAMPLES = 48


@dataclass(frozen=True)
class Pattern:
    name: str  # of a predictor or of a source
    reading: Reading
    values: np.ndarray  # [cell]: the anomalies that go with one standard deviation of it
    effect: float  # of that on the forecast, in the target's units

    @property
    def poles(self) -> list[tuple[str, float]]:
        """The sea where it is strongest, with its sign there; and one of the other sign, if that is half as strong."""
        seas = self.reading.seas  # a wide sea counts for more than a small one that is as warm
        means = pd.Series(
            {name: self.reading.mean_over(cells, self.values) * len(cells) ** 0.5 for name, cells in seas.items()}
        )
        strongest = means.abs().fillna(0).idxmax()
        opposite = means[means * means[strongest] < -0.5 * means[strongest] ** 2].abs()
        names = [strongest, *([opposite.idxmax()] if len(opposite) else [])]
        return [(str(name), float(np.sign(means[name]))) for name in names]


def source_patterns(result: Hindcast, readings: dict[int, Reading], values: pd.DataFrame) -> list[Pattern]:
    """For each source that lies in a map: a regression on its Shapley `values`, by month. The strongest is first."""
    prepared = result.plan.preparations[-1]
    read_again = [feature for feature in prepared.features if feature.role in ("near", "ocean")]
    samples = result.plan.samples.timing.time.searchsorted(values.index)
    spreads = values.std()
    patterns = []
    for number, reading in readings.items():
        features = [*prepared.features_by_driver[number], *(read_again if number == 0 else [])]
        sources = {feature.source for feature in features if feature.kind != "warming"}  # the anomalies have no trend
        if reading.is_map and (names := [name for name in spreads.index[spreads > 0] if name in sources]):
            maps = reading.regression(values[names].to_numpy(), samples)
            patterns += [Pattern(name, reading, one, spreads[name]) for name, one in zip(names, maps, strict=True)]
    return sorted((pattern for pattern in patterns if np.isfinite(pattern.values).any()), key=lambda one: -one.effect)


def predictor_patterns(result: Hindcast, readings: dict[int, Reading], importance: pd.Series) -> list[Pattern]:
    """Of the most important predictors that lie in a map, each as the latest fold that read it found it."""
    patterns = (_of_predictor(result, readings, name) for name in importance.index[importance > 0])
    return list(islice(filter(None, patterns), MOST_PREDICTORS))


def _of_predictor(result: Hindcast, readings: dict[int, Reading], name: str) -> Pattern | None:
    folds = zip(result.plan.folds, result.plan.preparations, result.forecasters, strict=True)
    for fold, prepared, forecaster in reversed(list(folds)):
        if name not in np.array(forecaster.names)[forecaster.predictors_read()]:
            continue
        column = forecaster.names.index(name)
        driver_of = [number for number, features in enumerate(prepared.features_by_driver) for _ in features]
        reading = readings.get(driver_of[column])
        if reading is None or not reading.is_map:
            return None
        series = prepared.latest_predictors[fold.train][:, [column]]
        x = prepared.windows[evenly(fold.train, NUDGED_SAMPLES)]
        nudge = series.std() * (np.arange(x.shape[2]) == column)
        effect = float(np.mean(forecaster.anomaly(x + nudge) - forecaster.anomaly(x - nudge)) / 2)
        return Pattern(name, reading, reading.regression(series, fold.train)[0], effect)
    return None


def stacked(patterns: list[Pattern], dim: str) -> xr.DataArray | None:
    """Those of the first observed field, on one grid."""
    observed = [pattern for pattern in patterns if not pattern.reading.is_model and not pattern.reading.driver.prefix]
    if not observed:
        return None
    maps = xr.concat([pattern.reading.placed(pattern.values) for pattern in observed], dim).rename("pattern")
    labels = {dim: [pattern.name for pattern in observed], "effect": (dim, [pattern.effect for pattern in observed])}
    return maps.assign_coords(labels).assign_attrs(long_name="anomaly that moves the forecast by `effect`")


def all_years(reading: Reading, evidence: Evidence, link: Link | None) -> xr.Dataset:
    """The field's anomalies that go with a `forecast` and with an `outcome` one standard deviation from the usual.

    Of many places, with their mean where the link has its main sign. That sign is the direction, as `side`.
    """
    side = link.main_sign if link else 1
    places = link.signs == side if link else np.ones(len(evidence.spread), bool)
    maps = xr.Dataset(attrs={"side": side, "places": int(places.sum())})
    samples = evidence.tested, np.arange(len(evidence.time))
    for name, values, rows in zip(("forecast", "outcome"), evidence.target, samples, strict=True):
        series = side * mean((values / evidence.spread)[:, places].T)[:, None]
        if np.sqrt(mean(series**2)).item() > UNMOVED:
            maps[name] = reading.placed(reading.regression(series, rows)[0]).assign_attrs(
                long_name=f"anomaly when the {name} is one standard deviation {'higher' if side > 0 else 'lower'}"
            )
    return maps
