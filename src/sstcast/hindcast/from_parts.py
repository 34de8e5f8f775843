"""A hindcast in one call, from its parts."""

from typing import Any

from sstcast.data.task import Task
from sstcast.extractors import Extractor
from sstcast.hindcast.loop import Hindcast
from sstcast.hindcast.pipeline import Pipeline, checked_plans, run_cases
from sstcast.hindcast.protocols import Protocol, Strict
from sstcast.hindcast.splits import Split
from sstcast.models import Estimator, Model
from sstcast.settings.commands import BaselineName, Train


def hindcast(
    task: Task,
    extractor: Extractor,
    model: Model,
    split: Split,
    protocol: Protocol | None = None,
    *,
    probabilities: bool = False,
    baseline: BaselineName = Train.baseline,
) -> Hindcast:
    """Forecast every test sample of the split from its own fold's training years.

    This is the layer below `sstcast.train`. Its results are plain arrays, and it needs neither Hydra nor MLflow.

    Parameters
    ----------
    task : Task
        Of one case; from `seasonal`, `monthly` or a dataset.
    extractor : Extractor
        Turns a field or indices into predictors: `Eofs`, `Zones`, `BoxMean` or `Lags`.
    model : Model, or any scikit-learn regressor
    split : Holdout, Forward, TwoWay, Blocked or LeaveOut
    protocol : Strict or Paper
        By default `Strict`.
    probabilities : bool
        Whether to add terciles and intervals, at the cost of inner folds.
    baseline : "auto", "flat" or "trend"
        How much of the target's trend is followed.

    Returns
    -------
    Hindcast
        Its `predictions` hold [sample, target] arrays, and give the `scores()`.

    Examples
    --------
    >>> from sstcast.data.datasets import wpshrl
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> from sstcast.extractors import Eofs
    >>> from sstcast.hindcast import Forward
    >>> from sstcast.models import Ridge
    >>> result = hindcast(wpshrl(SimulatedOcean()), Eofs(modes=5), Ridge(), Forward(1992))
    >>> result.predictions.scores()["msss"] > 0.1
    True
    """
    pipeline = _pipeline(task, extractor, model, split, protocol, probabilities, baseline)
    pipeline.plan()  # which refuses a task of several cases
    checked_plans(pipeline)
    return pipeline.run()


def hindcasts(
    task: Task,
    extractor: Extractor,
    model: Model,
    split: Split,
    protocol: Protocol | None = None,
    *,
    probabilities: bool = False,
    baseline: BaselineName = Train.baseline,
) -> list[Hindcast]:
    """As `hindcast`, with the same parameters, for each of a task's seasons and leads. All are trained together.

    Examples
    --------
    >>> from sstcast.data.datasets import pdo_forecast
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> from sstcast.extractors import Lags
    >>> from sstcast.hindcast import Holdout
    >>> from sstcast.models import Lim
    >>> near, far = hindcasts(pdo_forecast(SimulatedOcean(), leads=[1, 6], box=None), Lags(3), Lim(), Holdout())
    >>> near.predictions.msss() > far.predictions.msss()
    True
    """
    pipeline = _pipeline(task, extractor, model, split, protocol, probabilities, baseline)
    checked_plans(pipeline)
    return run_cases(pipeline)


def _pipeline(
    task: Task,
    extractor: Extractor,
    model: Any,
    split: Split,
    protocol: Protocol | None,
    probabilities: bool,
    baseline: BaselineName,
) -> Pipeline:
    model = model if isinstance(model, Model) else Estimator(model)
    return Pipeline(task, extractor, model, split, protocol or Strict(), probabilities=probabilities, baseline=baseline)
