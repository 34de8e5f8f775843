"""A fitted model, amended by what predictors with short records tell of its errors in the years that they have."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from sstcast.models.base import Model, TrainingSet
from sstcast.models.parts import Fitted
from sstcast.models.registry import described, restored
from sstcast.settings.base import under

# The share of the errors' variance that a record may be expected to explain, and the chance of each before any is seen.
STRENGTHS = np.array([0, 0.03, 0.1, 0.3, 1])
CHANCES = np.array([0.6, 0.1, 0.1, 0.1, 0.1])
OF_THE_CYCLE = 0.5  # the weight of a term that varies with the time of year
LONGEST_MEMORY = 24  # months


class Amendment(NamedTuple):
    """A regression of a forecast's errors on one record's news: the part of it that the forecast did not imply."""

    columns: np.ndarray  # its predictors; the one after them is 1 in the months that it has
    implied: np.ndarray  # [given, predictor]
    coef: np.ndarray  # [wave, predictor]
    variance_left: np.ndarray  # of the errors, as a share

    @classmethod
    def fit(cls, columns: np.ndarray, x: np.ndarray, given: np.ndarray, waves: np.ndarray, errors: np.ndarray) -> Self:
        """Only the rows that the record has take part. `x` is the last step."""
        rows = x[:, columns[-1] + 1] > 0
        if not rows.any():
            implied, coef = (np.zeros((part.shape[1], len(columns))) for part in (given, waves))
            return cls(columns, implied, coef, np.array(1.0))
        given, values = given[rows], x[rows][:, columns]
        implied = np.linalg.lstsq(given, values, rcond=1e-6)[0]
        news = values - given @ implied
        errors = errors[rows] - errors[rows].mean()
        # The scale is the whole record's, so that one with little news is expected to do little.
        scale = np.sqrt(values.var(axis=0).sum()) or 1
        weights = np.where(np.arange(waves.shape[1]), OF_THE_CYCLE, 1)[:, None] / scale
        terms = (waves[rows, :, None] * news[:, None] * weights).reshape(len(news), -1)
        coef, variance_left = _averaged_regression(terms, errors, _rows_per_sample(news, errors))
        return cls(columns, implied, coef.reshape(len(weights), -1) * weights, np.array(variance_left))

    def has(self, x: np.ndarray) -> np.ndarray:
        return x[:, self.columns[-1] + 1]

    def of(self, x: np.ndarray, given: np.ndarray, waves: np.ndarray) -> np.ndarray:
        news = x[:, self.columns] - given @ self.implied
        return self.has(x) * ((waves @ self.coef) * news).sum(axis=1)


class Amended(Fitted):
    """Of one target. The model reads the first `predictors`, and each record amends the forecast in its turn."""

    def __init__(
        self,
        model: Any,
        predictors: int,
        own_past: Sequence[int],
        calendar: Sequence[int],
        amendments: Sequence[Amendment] = (),
    ) -> None:
        self.model, self.predictors, self.own_past, self.calendar = model, predictors, own_past, calendar
        self.amendments = amendments

    @classmethod
    def fitted(cls, model: Model, training: TrainingSet, x: np.ndarray, records: Sequence[np.ndarray]) -> Self:
        """`model` was fitted to `training`. `x` has the same rows, with the columns of the `records` too."""
        roles = training.with_role("own past"), training.with_role("calendar")
        amendments: list[Amendment] = []
        amended = cls(model, training.x.shape[2], *roles, amendments)
        forecast = model.predict(training.x)[:, 0]
        for columns in records:
            inputs = amended._inputs(x, forecast)
            amendments.append(Amendment.fit(columns, *inputs, training.y[:, 0] - forecast))
            forecast = forecast + amendments[-1].of(*inputs)
        return amended

    @property
    def reads_surroundings(self) -> bool:
        return self.model.reads_surroundings

    def predict(self, x: np.ndarray) -> np.ndarray:
        forecast = self.model.predict(x[..., : self.predictors])[:, 0]
        for amendment in self.amendments:
            forecast = forecast + amendment.of(*self._inputs(x, forecast))
        return forecast[:, None]

    def predict_members(self, x: np.ndarray) -> np.ndarray:
        members = self.model.predict_members(x[..., : self.predictors])
        return members + self.predict(x) - members.mean(axis=0)

    def variance_left(self, x: np.ndarray) -> np.ndarray:
        """[row, target]: the share of the variance of the model's errors."""
        shares = [np.where(each.has(x[:, -1]) > 0, each.variance_left, 1) for each in self.amendments]
        return np.prod(shares, axis=0)[:, None]

    def predictors_read(self, predictors: int) -> np.ndarray:
        is_read = np.pad(self.model.predictors_read(self.predictors), (0, predictors - self.predictors))
        for amendment in self.amendments:
            if amendment.coef.any():
                is_read[[*amendment.columns, *self.own_past, *self.calendar]] = True
        return is_read

    def loss_curves(self) -> dict[str, np.ndarray]:
        return self.model.loss_curves()

    def settings(self) -> dict[str, Any]:
        roles = {"own_past": self.own_past, "calendar": self.calendar}
        return {"model": described(self.model), "predictors": self.predictors, **roles}

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {f"model.{name}": array for name, array in self.model.to_arrays().items()}
        for number, amendment in enumerate(self.amendments):
            arrays |= {f"{number}.{name}": array for name, array in amendment._asdict().items()}
        return arrays | {"amendments": np.array(len(self.amendments))}

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """Of one that was made from `settings`."""
        amendments = [Amendment(**under(f"{number}.", arrays)) for number in range(int(arrays["amendments"]))]
        model = restored(self.model, under("model.", arrays))
        return type(self)(model, self.predictors, self.own_past, self.calendar, amendments)

    def _inputs(self, x: np.ndarray, forecast: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The last step; what is given without any record; and the waves of the year, after a constant."""
        ones, past = np.ones(len(x)), x[..., self.own_past]
        given = np.column_stack([ones, forecast, past[:, -1], past.mean(axis=1)])
        return x[:, -1], given, np.column_stack([ones, x[:, -1, self.calendar]])


def _rows_per_sample(news: np.ndarray, errors: np.ndarray) -> float:
    """How many months count as one sample in a regression of the one on the other, by Bartlett's formula."""

    def autocorrelation(series: np.ndarray, lag: int) -> float:
        return float(np.vdot(series[lag:], series[:-lag]) / (np.vdot(series, series) or 1))

    products = [autocorrelation(news, lag) * autocorrelation(errors, lag) for lag in range(1, LONGEST_MEMORY + 1)]
    return max(1 + 2 * sum(products), 1)


def _averaged_regression(terms: np.ndarray, errors: np.ndarray, rows_per_sample: float) -> tuple[np.ndarray, float]:
    """Ridge regressions of each strength, weighted by their evidence; and the share of the variance left elsewhere."""
    samples, total = len(errors) / rows_per_sample, errors @ errors / rows_per_sample
    if not total:
        return np.zeros(terms.shape[1]), 1.0
    spreads, axes = np.linalg.eigh(terms.T @ terms / rows_per_sample)
    along = axes.T @ (terms.T @ errors) / rows_per_sample
    gains = STRENGTHS[:, None] / (1 + STRENGTHS[:, None] * spreads)  # [strength, axis]
    unexplained = total - gains @ along**2
    evidence = -(np.log1p(STRENGTHS[:, None] * spreads).sum(axis=1) + samples * np.log(unexplained)) / 2
    posterior = CHANCES * np.exp(evidence - evidence.max())
    gain = posterior @ gains / posterior.sum()
    coef = axes @ (gain * along)
    # Other years' errors are larger than those fitted, by Akaike's factor.
    fitted_terms = gain @ spreads
    left = np.mean((errors - terms @ coef) ** 2) / np.mean(errors**2)
    return coef, float(left * (samples + fitted_terms) / max(samples - fitted_terms, 1))
