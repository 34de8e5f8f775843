"""Whether the months that an outlook reads are like those that it was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sstcast.climate.anomalies import Lines
from sstcast.climate.months import month_label
from sstcast.data.record import Record
from sstcast.data.task import Driver
from sstcast.errors import InputError
from sstcast.hindcast.loop import Plan
from sstcast.verify.scores import mean

# A month is refused if its anomalies are both this many times the largest of the yardstick, and its typical ones.
TIMES_LARGEST, TIMES_TYPICAL = 3.0, 7.0
YARDSTICK_SHARE = 0.75  # of the training months, from the first: a fault may have begun before the latest season
MOST_VARIANCE_MISSING = 0.15
KELVIN = 273.15
OVERRIDE = "if it is real, add forecast.accept_unusual=true"


@dataclass(frozen=True)
class Comparison:
    """Of some latest months with a yardstick of earlier ones. Arrays are [latest month, column], or [column]."""

    values: np.ndarray
    normal: np.ndarray
    squared: np.ndarray  # anomalies; [flat and trended, latest month, column]
    variance: np.ndarray  # of the yardstick's anomalies; NaN where it has a gap
    earlier_squares: np.ndarray  # [month of the yardstick]: its squared anomalies, summed over the columns

    @classmethod
    def of(cls, record: Record, trained: np.ndarray, latest: np.ndarray) -> Self:
        earlier = np.setdiff1d(trained, latest)
        earlier = earlier[: max(int(YARDSTICK_SHARE * len(earlier)), 1)]
        parts = []
        for block in record.blocks():
            lines = Lines.fit(record.months[earlier], block[earlier])
            flat, trended = lines.with_slope(0 * lines.slope), lines.with_slope(lines.slope)
            squares = (block[earlier] - flat.at(record.months[earlier])) ** 2
            normal = np.array([each.at(record.months[latest]) for each in (flat, trended)])
            variance = squares.mean(axis=0)
            parts.append((normal, variance, squares[:, np.isfinite(variance)].sum(axis=1)))
        normals, variances, earlier_squares = zip(*parts, strict=True)
        normal, values = np.concatenate(normals, axis=2), record.values[latest].astype(float)
        return cls(values, normal[0], (values - normal) ** 2, np.hstack(variances), np.sum(earlier_squares, axis=0))

    @property
    def variance_missing(self) -> np.ndarray:
        """[latest month]: the share of the yardstick's variance in the columns that are missing now."""
        return np.isnan(self.values) @ np.nan_to_num(self.variance) / max(np.nansum(self.variance), 1e-100)

    @property
    def times_largest(self) -> np.ndarray:
        return np.sqrt(self._latest_squares / max(self.earlier_squares.max(), 1e-100))

    @property
    def is_unusual(self) -> np.ndarray:
        """[latest month]. A series that never varied has no yardstick."""
        typical = self.earlier_squares.mean()
        far_out = (self.times_largest > TIMES_LARGEST) & (self._latest_squares > TIMES_TYPICAL**2 * typical)
        return far_out & (typical > 0)

    @property
    def _latest_squares(self) -> np.ndarray:
        """From the flat or the trended climatology, whichever is the nearer."""
        return np.nansum(self.squared[..., np.isfinite(self.variance)], axis=2).min(axis=0)

    def means(self, month: int) -> tuple[float, float]:
        """Its values' mean, and the normal one."""
        both = np.isfinite(self.values[month] + self.normal[month])
        return float(mean(self.values[month, both])), float(mean(self.normal[month, both]))

    def known_cause(self, month: int) -> str | None:
        """A change of units or of kind that would bring the month back among the others."""
        values, normal = self.values[month], self.normal[month]
        undone = {
            "it seems to be in kelvin": values - KELVIN,
            "it seems to be in °C, and the rest in kelvin": values + KELVIN,
            "it seems to be in °F": (values - 32) / 1.8,
            "it seems to hold anomalies, and the rest whole values": values + normal,
        }
        errors = {cause: np.nansum((each - normal)[np.isfinite(self.variance)] ** 2) for cause, each in undone.items()}
        likeliest = min(errors, key=errors.__getitem__)
        return likeliest if errors[likeliest] < TIMES_LARGEST**2 * self.earlier_squares.max() else None


def refuse_unusual(plan: Plan) -> None:
    """Of a plan whose last sample is an outlook."""
    train = plan.folds[-1].train
    for driver, inputs in zip(plan.task.drivers, plan.samples.inputs, strict=True):
        if driver.role == "calendar":
            continue
        for name, record in _checked_apart(driver):
            found = Comparison.of(record, np.unique(inputs[train]), inputs[-1])
            months = record.months[inputs[-1]]
            if (too_few := found.variance_missing > MOST_VARIANCE_MISSING).any():
                month = int(too_few.argmax())
                share = np.isnan(found.values[month, np.isfinite(found.variance)]).mean()
                raise InputError(
                    f"{name} lacks {share:.0%} of its cells in {month_label(months[month])}, with "
                    f"{found.variance_missing[month]:.0%} of its variance, and the training years had them; "
                    "fetch the whole month, or go back with forecast.as_of"
                )
            if found.is_unusual.any():
                raise _refusal(name, months, found)

    # A real flood can lie as far out as a wrong unit, so the target is refused only for a cause that is known.
    target, rows = plan.task.target, plan.samples.rows[train]
    found = Comparison.of(target, rows, rows[-1:])
    if found.is_unusual[0] and found.known_cause(0):
        raise _refusal("the target", plan.task.time[rows[-1:]], found)


def _checked_apart(driver: Driver) -> list[tuple[str, Record]]:
    """A field is one thing. Each index has units of its own."""
    source = driver.name or "the predictors"
    if driver.is_field:
        return [(source, driver)]
    names = np.asarray(driver.columns.names).tolist()
    return [(f"{name!r} of {source}", driver.take_columns(np.array([number]))) for number, name in enumerate(names)]


def _refusal(name: str, months: np.ndarray, found: Comparison) -> InputError:
    month = int(found.is_unusual.argmax())
    now, normal = found.means(month)
    cause = found.known_cause(month) or "look for other units, a flag for missing values, or another grid"
    return InputError(
        f"{name} in {month_label(months[month])} is unlike anything in training: it averages {now:.4g} where "
        f"{normal:.4g} is normal, and its anomalies are {found.times_largest[month]:.0f} times the largest before; "
        f"{cause}. Mend the file or, {OVERRIDE}"
    )
