"""Leading principal components of a field."""

from collections.abc import Sequence
from copy import copy
from threading import Lock

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.data.record import Columns
from sstcast.data.task import Driver
from sstcast.extractors.base import Extractor, FieldExtractor
from sstcast.extractors.gram import Gram
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature
from sstcast.settings import hindcasts as settings

_GRAM_LOCK = Lock()


class Eofs(settings.Eofs, FieldExtractor):
    """The series of a field's leading EOFs, each signed so that its loadings sum to a positive number.

    Its defaults are those of `extractor=eofg`.

    Parameters
    ----------
    box : (south, north, west, east)
    modes : int
        There are fewer if the samples or the cells allow no more.
    window : int, optional
        The months that a monthly task reads; by default one.

    Examples
    --------
    >>> Eofs(box=(-30, 30, 40, 290), modes=5)
    Eofs(box=(-30, 30, 40, 290), modes=5)
    >>> Eofs(modes=-1)
    Traceback (most recent call last):
    sstcast.errors.InputError: modes=-1: input should be greater than or equal to 1
    """

    explained_variance_ratio_: np.ndarray

    has_arbitrary_signs = True

    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        eofs, self.explained_variance_ratio_ = leading_modes(x * np.sqrt(areas), self.modes)
        eofs *= np.where(eofs.sum(axis=1, keepdims=True) < 0, -1, 1)
        return dict(zip(_mode_names(len(eofs)), eofs * np.sqrt(areas), strict=True))

    def describe(self, names: Sequence[str]) -> list[Feature]:
        return [Feature(name, rank=rank, weight=rank**-0.5) for rank, name in enumerate(names, 1)]

    def floats_per_fold(self, driver: Driver) -> int:
        return min(driver.values.size, len(driver.months) ** 2)

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        """All the folds of a wide field share one Gram matrix, which a subclass's own patterns could not."""
        if type(self) is not Eofs or driver.values.shape[1] <= len(driver.months) / 2:
            return super().extract(driver, view)
        with _GRAM_LOCK:
            if (key := ("gram", view.area_weights)) not in driver.shared:
                driver.shared[key] = Gram(driver, area_weights=view.area_weights)
        gram = driver.shared[key]
        if (modes := gram.modes(view, self.modes)) is None:
            raise self.nothing_varies()
        names, mixing, shares = _mode_names(len(modes.mixing)), modes.mixing, modes.shares

        def fitted() -> Extractor:
            extractor = copy(self)
            patterns = [mixing @ view.examples(view.anomalies(block)) for block in driver.blocks()]
            extractor.names_ = names
            extractor.explained_variance_ratio_ = shares
            extractor.components_ = np.nan_to_num(np.hstack(patterns)) * gram.weights**2
            return extractor

        kept_trend = view.unearned(modes.series, modes.slopes)
        series = modes.series + kept_trend
        return Extraction(self.describe(names), series, kept_trend, view, fitted, np.ones(len(names)))


def _mode_names(count: int) -> list[str]:
    return [f"eof{number + 1}" for number in range(count)]
