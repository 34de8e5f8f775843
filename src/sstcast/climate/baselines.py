"""The climatologies of a target: flat, trended, and with as much trend as it has earned."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sstcast.climate.anomalies import Climatology, Lines
from sstcast.climate.trends import Slopes, earned_slopes
from sstcast.settings.commands import BaselineName

QUIET_SHARE = 0.5  # if a calendar month has less than this share of the usual spread, all are scaled to the usual
LEAST_SCALE = 1e-6
FOLLOWED_PAST_THE_END = 0.5  # of the record's length: how far an earned trend goes on


@dataclass(frozen=True)
class Baselines:
    lines: Lines  # of the values over `scale`
    scale: np.ndarray | float  # as in `Climatology`
    earned: Slopes  # of the scaled values
    half_length: float  # months from the record's middle to its farther end

    @classmethod
    def fit(cls, months: np.ndarray, values: np.ndarray, networks: int = 1) -> Self:
        """Of [month, column] values. Columns share the evidence for a trend within each of that many equal groups."""
        lines = Lines.fit(months, values)
        scale = _quiet_months(months, values, lines)
        if isinstance(scale, np.ndarray):
            values = values / scale[months % 12]
            lines = Lines.fit(months, values)
        residuals = lines.with_slope(lines.slope).at(months)
        np.subtract(values, residuals, out=residuals)
        earned = earned_slopes(months, residuals, lines.slope, lines.leverage, networks)
        half_length = float(np.abs(months - lines.origin).max())
        return cls(lines, scale, earned, half_length)

    def of_columns(self, columns: np.ndarray) -> Self:
        scale = self.scale[:, columns] if isinstance(self.scale, np.ndarray) else self.scale
        earned = Slopes(self.earned.value[columns], self.earned.variance[columns])
        return type(self)(self.lines.of_columns(columns), scale, earned, self.half_length)

    def named(self, name: BaselineName) -> Climatology:
        slopes = {"auto": self.earned.value, "flat": np.zeros_like(self.lines.slope), "trend": self.lines.slope}
        line = self.lines.with_slope(slopes[name])
        if isinstance(self.scale, np.ndarray):
            line = replace(line, cycle=line.cycle * self.scale[line.calendar], scale=self.scale)
        return replace(line, reach=self._reach) if name == "auto" else line

    def doubt(self, months: np.ndarray) -> np.ndarray:
        """[month, column]: the variance that a forecast gains from lying outside the record.

        The slope is uncertain, and so is whether it goes on once the baseline has stopped following it.
        """
        distance = np.abs(months - self.lines.origin)[:, None]
        of_slope = self.earned.variance * (distance**2 - self.half_length**2).clip(min=0)
        return of_slope * self._scale_at(months) ** 2 + self.unfollowed(months) ** 2

    def unfollowed(self, months: np.ndarray) -> np.ndarray:
        """[month, column]: how far the earned trend would have gone on, since the baseline stopped following it."""
        distance = np.abs(months - self.lines.origin)[:, None]
        return self.earned.value * (distance - self._reach).clip(min=0) * self._scale_at(months)

    def _scale_at(self, months: np.ndarray) -> np.ndarray | float:
        return self.scale[months % 12] if isinstance(self.scale, np.ndarray) else 1.0

    @property
    def _reach(self) -> float:
        return self.half_length * (1 + 2 * FOLLOWED_PAST_THE_END)


def _quiet_months(months: np.ndarray, values: np.ndarray, lines: Lines) -> np.ndarray | float:
    """[12, column]; or 1, if no month is quiet. Unscaled, a dry month would get a wet one's trend and anomalies."""
    if len(lines.calendar) == 1:
        return 1.0
    variance = np.zeros(lines.mean.shape)
    for number, month in enumerate(lines.calendar):
        anomalies = values[months % 12 == month] - lines.mean[number]
        counts = np.isfinite(anomalies).sum(axis=0)
        variance[number] = np.nansum(anomalies**2, axis=0) / counts.clip(min=1)
    usual = variance.mean(axis=0)
    has_quiet_month = ((variance < QUIET_SHARE**2 * usual) & np.isfinite(lines.mean)).any(axis=0)
    if not has_quiet_month.any():
        return 1.0
    is_scaled = has_quiet_month & np.isfinite(lines.mean)
    scale = np.ones((12, values.shape[1]))
    scale[lines.calendar] = np.sqrt(np.divide(variance, usual, out=np.ones_like(variance), where=is_scaled))
    return scale.clip(min=LEAST_SCALE)
