"""The curves that anomalies are measured from. Values are [time, column] arrays."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

MIN_VALUES = 10  # a calendar month that gaps leave with fewer has no climatology


@dataclass(frozen=True)
class Climatology:
    """A mean for each calendar month, plus one linear trend."""

    cycle: np.ndarray  # [calendar month seen, column], at the month `origin`
    slope: np.ndarray  # [column], per month
    origin: float
    scale: np.ndarray | float = 1.0  # [12, column]: where months differ much in spread, each one's share of the usual
    reach: np.ndarray | float = np.inf  # months from `origin`, past which the line stays level
    calendar: np.ndarray = field(default_factory=lambda: np.arange(12))  # the months seen; any other is NaN

    @classmethod
    def fit(cls, months: np.ndarray, values: np.ndarray, *, trend: bool = True) -> "Climatology":
        """Least squares for both at once, on the values that there are."""
        lines = Lines.fit(months, values)
        slope = lines.slope if trend else np.zeros(values.shape[1])
        return lines.with_slope(slope)

    def at(self, months: np.ndarray) -> np.ndarray:
        elapsed = np.clip(months - self.origin, -self.reach, self.reach)
        calendar = np.unique(months % 12)
        if len(calendar) == 1:  # a season's: one product, and no copy of the cycle
            intercept = self.normal_at(calendar[0])
            slope = self.slope * self.scale_at(calendar[0])
            return np.stack([np.ones(months.shape), elapsed], -1) @ [intercept, slope]
        curve = np.multiply.outer(elapsed, self.slope)
        if np.ndim(self.scale):
            curve *= self.scale_at(months)
        curve += self.normal_at(months)
        return curve

    def of_columns(self, columns: np.ndarray) -> Self:
        scale = np.asarray(self.scale)[:, columns] if np.ndim(self.scale) else self.scale
        return replace(self, cycle=self.cycle[:, columns], slope=self.slope[columns], scale=scale)

    def normal_at(self, months: np.ndarray) -> np.ndarray:
        """Without the trend."""
        rows = np.full(12, -1)
        rows[self.calendar] = np.arange(len(self.calendar))
        rows = rows[months % 12]
        return self.cycle[rows] if (rows >= 0).all() else np.where(rows[..., None] >= 0, self.cycle[rows], np.nan)

    def scale_at(self, months: np.ndarray) -> np.ndarray | float:
        return np.asarray(self.scale)[months % 12] if np.ndim(self.scale) else 1.0


@dataclass(frozen=True)
class Lines:
    """Each column's least-squares line, kept in parts so that it can be given another slope."""

    calendar: np.ndarray  # the calendar months seen
    mean: np.ndarray  # [calendar month seen, column]; NaN where gaps leave too few values
    mean_time: np.ndarray  # the same: of the months that have a value, from `origin`
    slope: np.ndarray  # [column], per month
    leverage: np.ndarray  # [column]: the sum of the squared times of its values
    origin: float

    @classmethod
    def fit(cls, months: np.ndarray, values: np.ndarray) -> Self:
        origin = float(months.mean())
        time = months - origin
        calendar = np.flatnonzero(np.bincount(months % 12))
        in_month = (months % 12 == calendar[:, None]).astype(float)  # [calendar month seen, time]

        # One pass over the values gives each calendar month's total and, in the last row, that of time * value.
        summing = np.vstack([in_month, time])
        totals = summing @ values
        known = np.ones((len(months), 1))  # without gaps, one column stands for all
        if not np.isfinite(totals).all():
            known = np.isfinite(values).astype(float)
            totals = summing @ np.where(known, values, 0)
        counts = in_month @ known
        mean = totals[:-1] / counts.clip(min=1)
        mean_time = (in_month * time) @ known / counts.clip(min=1)
        covariance = totals[-1] - (counts * mean_time * mean).sum(axis=0)
        leverage = time**2 @ known - (counts * mean_time**2).sum(axis=0)

        # The trend of a short stretch would run wild outside it, so it shrinks with the stretch.
        whole_counts = in_month.sum(axis=1)
        whole_leverage = time @ time - ((in_month @ time) ** 2 / whole_counts).sum()
        leverage = np.maximum(leverage, whole_leverage / 2)
        shows_trend = whole_leverage > 0.5  # a single year does not
        slope = covariance / (leverage if shows_trend else np.inf)
        enough = counts >= whole_counts[:, None].clip(max=MIN_VALUES)
        return cls(calendar, np.where(enough, mean, np.nan), mean_time, slope, leverage, origin)

    def of_columns(self, columns: np.ndarray) -> Self:
        # Without gaps, the columns share one `mean_time` and one `leverage`.
        mean_time = np.broadcast_to(self.mean_time, self.mean.shape)
        leverage = np.broadcast_to(self.leverage, self.slope.shape)
        return replace(
            self,
            mean=self.mean[:, columns],
            mean_time=mean_time[:, columns],
            slope=self.slope[columns],
            leverage=leverage[columns],
        )

    def with_slope(self, slope: np.ndarray) -> Climatology:
        """The best line of that slope."""
        return Climatology(self.mean - self.mean_time * slope, slope, self.origin, calendar=self.calendar)


@dataclass(frozen=True)
class CentredMean:
    """Each calendar month's mean over the years around it. It looks ahead, so it leaks."""

    months: np.ndarray
    values: np.ndarray
    years: int

    def at(self, months: np.ndarray) -> np.ndarray:
        """The window shrinks at the ends of the record; past its reach the result is NaN."""
        apart = months[..., None] - self.months
        near = (apart % 12 == 0) & (np.abs(apart) <= 12 * (self.years // 2))
        known = np.isfinite(self.values)
        with np.errstate(invalid="ignore"):
            return near @ np.where(known, self.values, 0) / (near @ known.astype(float))

    def of_columns(self, columns: np.ndarray) -> Self:
        return replace(self, values=self.values[:, columns])

    def normal_at(self, months: np.ndarray) -> np.ndarray:
        return self.at(months)

    def scale_at(self, months: np.ndarray) -> float:
        return 1.0


Baseline = Climatology | CentredMean


def trailing_mean(values: np.ndarray, length: int) -> np.ndarray:
    """The mean of each row and the `length - 1` before it; NaN where one of them is missing."""
    means = np.full(values.shape, np.nan)
    if len(values) >= length:
        means[length - 1 :] = np.lib.stride_tricks.sliding_window_view(values, length, axis=0).mean(axis=-1)
    return means
