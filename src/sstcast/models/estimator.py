"""Any scikit-learn regressor as a model: one copy for each fold and target."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from sstcast.errors import InputError
from sstcast.models.base import Model, TrainingSet, flat
from sstcast.models.support_vectors import SupportVectors
from sstcast.parallel import map_many, map_threads, threads_for

_TRUSTED_PACKAGES = ("sklearn.", "numpy.", "scipy.")


class Estimator(Model):
    """Any scikit-learn regressor as a model. It gets the flat window, and a copy is fitted for each fold and target.

    Parameters
    ----------
    regressor : a scikit-learn regressor
    seed : int
        Becomes its `random_state`, unless that is set.
    threads : int, optional

    Examples
    --------
    >>> from sklearn.linear_model import Lasso
    >>> Estimator(Lasso(alpha=0.1))
    Estimator(regressor=Lasso(alpha=0.1))
    """

    fits_: list[Any]  # one per target

    def __init__(self, regressor: BaseEstimator = None, seed: int = 0, threads: int | None = None) -> None:
        self.regressor = regressor
        self.seed = seed
        self.threads = threads

    def check(self, sets: Sequence[TrainingSet]) -> None:
        """Regressors check their settings only when they fit, so make one small fit."""
        with warnings.catch_warnings(action="ignore"):
            _fit(self._configured(), (flat(sets[0].x[:128]), sets[0].y[:128, 0]))

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Model]:
        inputs = [flat(training.x) for training in sets]
        jobs = [(x, y) for x, training in zip(inputs, sets, strict=True) for y in training.y.T]
        regressor = self._configured()
        shares_kernel = SupportVectors.can_hold(regressor)
        fit = partial(_support_of if shares_kernel else _fit, regressor)
        fits = iter(map_many(fit, jobs, threads=self.threads, label=type(regressor).__name__))
        of_folds = [list(islice(fits, training.y.shape[1])) for training in sets]
        if shares_kernel:
            return [SupportVectors.of(regressor, x, columns) for x, columns in zip(inputs, of_folds, strict=True)]
        return [self._holding(of_fold) for of_fold in of_folds]

    def predict(self, x: np.ndarray) -> np.ndarray:
        if len(self.fits_) == 1:
            return _predict(self.fits_[0], x).astype(float).reshape(-1, 1)
        threads = threads_for(10 * x.size, self.threads)
        columns = map_threads(lambda fit: _predict(fit, x), self.fits_, threads=threads, label="Forecasts")
        return np.column_stack(columns).astype(float)

    def joined(self, parts: Sequence[Any]) -> Any:
        if isinstance(parts[0], SupportVectors):
            return parts[0].joined(parts)
        return self._holding([fit for part in parts for fit in part.fits_])

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return super().with_settings({f"regressor__{key.replace('.', '__')}": value for key, value in settings.items()})

    def settings(self) -> dict[str, Any]:
        return {}  # the stored regressors carry their own

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Bytes in XGBoost's own format or in that of skops; neither is a pickle."""
        if type(self.fits_[0]).__module__.startswith("xgboost."):
            blobs = {f"xgboost_{number}": fit.get_booster().save_raw("ubj") for number, fit in enumerate(self.fits_)}
        else:
            import skops.io

            blobs = {"skops": skops.io.dumps(self.fits_)}
        return {name: np.frombuffer(blob, np.uint8) for name, blob in blobs.items()}

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        if "skops" in arrays:
            import skops.io

            blob = arrays["skops"].tobytes()
            types = skops.io.get_untrusted_types(data=blob)
            trusted = [name for name in types if name.startswith(_TRUSTED_PACKAGES)]
            return self._holding(skops.io.loads(blob, trusted))
        from xgboost import XGBRegressor

        fits = [XGBRegressor(n_jobs=1) for _ in arrays]
        for number, fit in enumerate(fits):
            fit.load_model(bytearray(arrays[f"xgboost_{number}"].tobytes()))
        return self._holding(fits)

    def _holding(self, fits: list[Any]) -> Self:
        fitted = copy(self)
        fitted.fits_ = fits
        return fitted

    def _configured(self) -> Any:
        regressor = clone(self.regressor)
        ours = {"random_state": self.seed, "n_jobs": 1}
        for name, value in regressor.get_params().items():
            last_word = name.split("__")[-1]
            if value is None and last_word in ours:
                regressor.set_params(**{name: ours[last_word]})
        return regressor


def _fit(regressor: Any, rows: tuple[np.ndarray, np.ndarray]) -> Any:
    with _in_one_line(regressor):
        return deepcopy(regressor).fit(*rows)  # `clone` inspects signatures, which takes as long as a small fit


def _support_of(regressor: Any, rows: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return SupportVectors.column(_fit(regressor, rows))


def _predict(fit: Any, x: np.ndarray) -> np.ndarray:
    with _in_one_line(fit):
        return np.asarray(fit.predict(flat(x)))


@contextmanager
def _in_one_line(regressor: Any) -> Iterator[None]:
    """Some regressors find fault with their settings only when they meet the data."""
    try:
        yield
    except (ValueError, TypeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{type(regressor).__name__}: {cause}") from error
