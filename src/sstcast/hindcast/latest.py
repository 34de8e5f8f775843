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
# Less will do if its values are all near zero, which no flood or heat wave brings about.
TIMES_LARGEST_IF_NEAR_ZERO = 1.5
TIMES_LARGEST_ONCE_MENDED = 2.0
LEAST_FACTOR = 6.0  # of another unit: 10 for tenths, 25.4 for inches, 30 for a month's days
# The yardstick is the first training years, since a fault may have begun before the latest season. A fault that
# began long before shows only against the earliest ones.
YARDSTICK_SHARE, EARLIEST_YEARS = 0.75, 10
LATEST_TARGET_YEARS = 5
LASTING = 3  # samples in a row, which tell another unit from a flood
MOST_TEMPERATURE_SPREAD = 8.0
ENOUGH_TO_JUDGE = 30  # samples, to know a series' spread
MOST_VARIANCE_MISSING = 0.15
KELVIN = 273.15
TO_KELVIN, FROM_KELVIN = "it seems to be in kelvin", "it seems to be in °C, and the rest in kelvin"
OVERRIDE = "if it is real, add forecast.accept_unusual=true"


@dataclass(frozen=True)
class Comparison:
    """Of some latest months with a yardstick of earlier ones. Arrays are [latest month, column], or [column]."""

    values: np.ndarray
    normal: np.ndarray
    squared: np.ndarray  # anomalies; [flat and trended, latest month, column]
    variance: np.ndarray  # of the yardstick's anomalies; NaN where it has a gap
    earlier_squares: np.ndarray  # [month of the yardstick]: its squared anomalies, summed over the columns
    lowest: float  # of the yardstick's values

    @classmethod
    def of(cls, record: Record, earlier: np.ndarray, latest: np.ndarray) -> Self:
        """Both are rows of the record."""
        parts = []
        for block in record.blocks():
            lines = Lines.fit(record.months[earlier], block[earlier])
            flat = lines.with_slope(np.zeros_like(lines.slope))
            trended = lines.with_slope(lines.slope)
            squares = (block[earlier] - flat.at(record.months[earlier])) ** 2
            normal = np.array([flat.at(record.months[latest]), trended.at(record.months[latest])])
            variance = squares.mean(axis=0)
            lowest = np.fmin.reduce(block[earlier], axis=None)
            parts.append((normal, variance, squares[:, np.isfinite(variance)].sum(axis=1), lowest))
        normals, variances, earlier_squares, lowests = zip(*parts, strict=True)
        normal = np.concatenate(normals, axis=2)
        values = record.values[latest].astype(float)
        return cls(
            values=values,
            normal=normal[0],
            squared=(values - normal) ** 2,
            variance=np.hstack(variances),
            earlier_squares=np.sum(earlier_squares, axis=0),
            lowest=np.fmin.reduce(lowests),
        )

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
        needed = np.where(self._is_mended_by(self.values), TIMES_LARGEST_IF_NEAR_ZERO, TIMES_LARGEST)
        typical = self.earlier_squares.mean()
        return (self.times_largest > needed) & (self._latest_squares > TIMES_TYPICAL**2 * typical) & (typical > 0)

    @property
    def far_out_columns(self) -> np.ndarray:
        """Those that may be unusual, taken alone."""
        return np.flatnonzero((self.squared.min(axis=0) > TIMES_TYPICAL**2 * self.variance).any(axis=0))

    def _is_mended_by(self, anomalies: np.ndarray) -> np.ndarray:
        """For each latest month: whether these, in place of its own, would be ordinary and far smaller."""
        most = np.minimum(TIMES_LARGEST_ONCE_MENDED**2 * self.earlier_squares.max(), self._latest_squares / 9)
        return self._squares(anomalies) < most

    def _squares(self, values: np.ndarray) -> np.ndarray:
        return np.nansum(values[..., np.isfinite(self.variance)] ** 2, axis=-1)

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
        # A desert's floods can be of any size. A steady series varies by under half its mean; less, if briefly seen.
        doubt = max(ENOUGH_TO_JUDGE / len(self.earlier_squares), 1)
        is_steady = self._squares(normal) > 4 * doubt * self.earlier_squares.mean()
        mended = {"it seems to hold anomalies or a much larger unit, and the rest whole values": values + normal}
        if (is_steady or self.lowest < 0) and mean(self.variance) < MOST_TEMPERATURE_SPREAD**2:
            mended[TO_KELVIN] = values - KELVIN
            mended[FROM_KELVIN] = values + KELVIN
            mended["it seems to be in °F"] = (values - 32) / 1.8
        likeliest = min(mended, key=lambda cause: float(self._squares(mended[cause] - normal)))
        if self._is_mended_by(mended[likeliest] - normal)[month]:
            return likeliest
        now, usual = self.means(month)
        if is_steady and now > LEAST_FACTOR * usual > 0:
            return f"it seems to be in other units, at {now / usual:.0f} times the usual size"
        return None


def refuse_unusual(plan: Plan) -> None:
    """Of a plan whose last sample is an outlook."""
    train = plan.folds[-1].train
    for driver, inputs in zip(plan.task.predictors, plan.samples.inputs, strict=True):
        if driver.role in ("calendar", "time", "near", "ocean"):
            continue
        if plan.task.target.in_whole_days and driver.role == "own past":  # a count of days has no other units
            continue
        latest = inputs[-1]
        months = driver.months[latest]
        trained = np.setdiff1d(inputs[train], latest)
        if driver.role == "forecast":
            trained, months = trained[driver.has_year[trained]], months + 1  # its start
        yardstick, earliest = _yardsticks(driver.months, trained)
        if driver.role == "last months":  # as for the target itself, a flood is no fault
            _refuse_beyond_doubt(driver.name, months, Comparison.of(driver, earliest, latest))
            continue
        for name, record in _checked_apart(driver):
            if driver.role != "forecast" and (whole := record.without_scattered_gaps(yardstick)) is not record:
                _refuse_unusual_gaps(name, months, record, yardstick, latest)
                record = whole
            found = Comparison.of(record, yardstick, latest)
            _refuse_missing_cells(name, months, found)
            if found.is_unusual.any():
                raise _refusal(name, months, found, int(found.is_unusual.argmax()))
            _refuse_beyond_doubt(name, months, Comparison.of(record, earliest, latest))
    if not plan.task.target.in_whole_days:  # a year with no onset lies far out, and is no fault
        _refuse_changed_target(plan)


def _refuse_changed_target(plan: Plan) -> None:
    """A real flood can lie as far out as a wrong unit, so the target is refused only for a cause that is known."""
    target = plan.task.target
    rows = plan.samples.rows[plan.folds[-1].train]
    time = plan.task.time
    stations = target.columns.names if plan.task.gridded else None
    yardstick, earliest = _yardsticks(time, rows)
    latest = rows[(rows > yardstick[-1]) & (time[rows] > time[rows[-1]] - 12 * LATEST_TARGET_YEARS)]
    found = Comparison.of(target, yardstick, latest)
    for month in np.flatnonzero(found.is_unusual).tolist():
        if found.known_cause(month):
            raise _refusal("the target", time[latest], found, month)
    _refuse_beyond_doubt("the target", time[latest], Comparison.of(target, earliest, latest))
    if stations is not None:
        for column in found.far_out_columns:
            alone = Comparison.of(target.take_columns(np.array([column])), yardstick, latest)
            _refuse_beyond_doubt(f"the target at {stations[column]}", time[latest], alone)


def _yardsticks(months: np.ndarray, trained: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows: most of those trained on, and the earliest of these."""
    most = trained[: max(int(YARDSTICK_SHARE * len(trained)), 1)]
    return most, most[months[most] < months[most[0]] + 12 * EARLIEST_YEARS]


def _refuse_missing_cells(name: str, months: np.ndarray, found: Comparison) -> None:
    too_few = found.variance_missing > MOST_VARIANCE_MISSING
    if too_few.any():
        month = int(too_few.argmax())
        share = np.isnan(found.values[month, np.isfinite(found.variance)]).mean()
        raise InputError(
            f"{name} lacks {share:.0%} of its cells in {month_label(months[month])}, with "
            f"{found.variance_missing[month]:.0%} of its variance, and the training years had them; "
            "fetch the whole month, or go back with forecast.as_of"
        )


def _refuse_unusual_gaps(
    name: str, months: np.ndarray, field: Record, yardstick: np.ndarray, latest: np.ndarray
) -> None:
    known = np.isfinite(field.values)
    missing = 1 - known[:, known[yardstick].any(axis=0)].mean(axis=1)
    if (too_few := missing[latest] > missing[yardstick].max() + MOST_VARIANCE_MISSING).any():
        month = int(too_few.argmax())
        raise InputError(
            f"{name} lacks {missing[latest][month]:.0%} of its cells in {month_label(months[month])}, far more than "
            "in the training years; fetch the whole month, or go back with forecast.as_of"
        )


def _refuse_beyond_doubt(name: str, months: np.ndarray, found: Comparison) -> None:
    """Against few years, or at one station of many, weather can look like any fault but kelvin or a lasting one."""
    causes = [found.known_cause(month) if unusual else None for month, unusual in enumerate(found.is_unusual)]
    lasts = all(causes[-LASTING:])
    for month, cause in enumerate(causes):
        if cause in (TO_KELVIN, FROM_KELVIN) or (cause and lasts):
            raise _refusal(name, months, found, month)


def _checked_apart(driver: Driver) -> list[tuple[str, Record]]:
    """A field is one thing. Each index has units of its own."""
    source = driver.name or "the predictors"
    if driver.is_field:
        return [(source, driver)]
    names = np.asarray(driver.columns.names).tolist()
    return [(f"{name!r} of {source}", driver.take_columns(np.array([number]))) for number, name in enumerate(names)]


def _refusal(name: str, months: np.ndarray, found: Comparison, month: int) -> InputError:
    now, normal = found.means(month)
    cause = found.known_cause(month) or "look for other units, a flag for missing values, or another grid"
    return InputError(
        f"{name} in {month_label(months[month])} is unlike anything in training: it averages {now:.4g} where "
        f"{normal:.4g} is normal, and its anomalies are {found.times_largest[month]:.0f} times the largest before; "
        f"{cause}. Mend the file or, {OVERRIDE}"
    )
