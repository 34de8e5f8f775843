"""A fitted operator, and its forecast.

The state is the target, then its partner, which is the index that feeds it most, and then the others.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

MEMORIES = ((1, 1), (2, 5), (6, 11))  # the means over these months before the latest
LONGEST_WINDOW = MEMORIES[-1][1] + 1
LARGEST_FACTOR = 3.0  # standard deviations: a product of two indices grows no further, or a forecast could run away
PRODUCTS_FADE = 0.85  # a month

_ANGLES = np.arange(12) * np.pi / 6
WAVES = np.array([np.ones(12), np.cos(_ANGLES), np.sin(_ANGLES), np.cos(2 * _ANGLES), np.sin(2 * _ANGLES)])
HARMONIC_OF_WAVE = (0, 1, 1, 2, 2)


@dataclass(frozen=True)
class Operator:
    state: np.ndarray  # which predictors
    centre: np.ndarray  # [index]
    scale: np.ndarray
    trend: np.ndarray  # which predictor tells the time; one or none
    target_trend: np.ndarray  # the target's rise for each unit of that predictor, and for each month
    trend_kept: np.ndarray  # the share of that trend that the forecast has
    calendar: np.ndarray  # which predictors
    calendar_values: np.ndarray  # [calendar month, predictor]
    usual_products: np.ndarray
    coef: np.ndarray  # [index, term]
    lead: np.ndarray
    gain: np.ndarray  # [calendar month of the start]: from the stepped target to the forecast

    def predict(self, x: np.ndarray) -> np.ndarray:
        """[row, step, predictor] to [row]."""
        windows = ((x[:, -LONGEST_WINDOW:, self.state] - self.centre) / self.scale).transpose(1, 2, 0)
        by_predictor, by_month = self.target_trend
        months_ago = np.arange(len(windows))[::-1, None]
        level = by_predictor * x[:, -1, self.trend].sum(axis=1)
        windows[:, 0] -= level - by_month * months_ago
        month = ((x[:, -1:, self.calendar] - self.calendar_values) ** 2).sum(axis=2).argmin(axis=1)
        return self.gain[month] * (
            self.trend_kept * level + stepped(windows, month, self.coef, self.usual_products, int(self.lead))
        )


def stepped(windows: np.ndarray, month: np.ndarray, coef: np.ndarray, usual: np.ndarray, lead: int) -> np.ndarray:
    """The [..., row] target, from [step, ..., index, row] windows that end in that calendar month."""
    steps = len(windows)
    path = np.empty((steps + lead, *windows.shape[1:]))
    path[:steps] = windows
    for step in range(lead):
        # What cannot be foreseen adds to a product's mean too, so less and less of that mean is taken off.
        found = terms(path[step : steps + step], (month + step) % 12, usual * PRODUCTS_FADE**step)
        path[steps + step] = coef @ found
    return path[-1, ..., 0, :]


def terms(windows: np.ndarray, month: np.ndarray, usual_products: np.ndarray) -> np.ndarray:
    """[..., term, row]: the latest month and its products, times each wave; and then the memories."""
    latest = windows[-1]
    seasonal = np.concatenate([latest, products(latest) - usual_products[:, None]], axis=-2)
    weights = memories(len(windows))
    means = (weights @ windows.reshape(len(windows), -1)).reshape(len(weights), *latest.shape)
    return np.concatenate([seasonal, *(wave[..., None, :] * seasonal for wave in WAVES[1:, month]), *means], axis=-2)


def products(state: np.ndarray) -> np.ndarray:
    """Of the target with itself and with its partner, from [..., index, row] values."""
    factors = state[..., :2, :].clip(-LARGEST_FACTOR, LARGEST_FACTOR)
    return factors[..., :1, :] * factors


@cache
def memories(steps: int) -> np.ndarray:
    """[memory, step]: of those that a window of that length reaches. Months beyond it count as normal."""
    ago = np.arange(steps)[::-1]
    weights = [((ago >= first) & (ago <= last)) / (last - first + 1) for first, last in MEMORIES if first < steps]
    return np.reshape(weights, (-1, steps))
