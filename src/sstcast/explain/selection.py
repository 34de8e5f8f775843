"""Sequential forward selection of predictors, on training rows."""

import numpy as np
import pandas as pd

from sstcast.hindcast import Plan
from sstcast.models import Model, TrainingSet
from sstcast.models.parts import SomePredictors
from sstcast.verify.scores import correlation


def forward_selection(plan: Plan, model: Model, *, repeats: int = 5, steps: int = 6) -> pd.DataFrame:
    """One row for each repeat and step, for a plan of one fold and one target.

    Each repeat holds out another block of the training rows, and adds the predictor that most lowers the error
    there. All the candidates of a step, in all repeats, are fitted in one call. Each chosen set is then fitted on
    all the training rows and scored on the test rows; that score chooses nothing.

    Networks that beat their linear start neither with all the predictors nor with any one alone are left out.
    """
    (training,) = plan.sets
    (prepared,) = plan.preparations
    names = prepared.names
    blocks = training.inner_folds(repeats)
    model = model.simplified([training, *(_only(training, [one]) for one in range(len(names)))])

    def held_out_scores(fitted: Model, held: TrainingSet) -> dict[str, float]:
        observed = prepared.target_scaling.undo(held.y)[:, 0]
        forecast = prepared.target_scaling.undo(fitted.predict(held.x))[:, 0]
        rmse = np.sqrt(np.mean((forecast - observed) ** 2))
        return {"held_out_cor": float(correlation(observed, forecast)), "held_out_rmse": float(rmse)}

    def test_scores(fitted: Model, subset: tuple[int, ...]) -> dict[str, float]:
        """As a run of those predictors would be scored."""
        forecasters = plan.forecasters([SomePredictors(fitted, list(subset))])
        scores = plan.forecast(forecasters, persistence=False).predictions.own_scores()
        return {"test_cor": scores["cor"], "test_rmse": scores["rmse"]}

    chosen: list[list[int]] = [[] for _ in blocks]
    rows, subsets = [], []
    for step in range(1, min(steps, len(names)) + 1):
        trials = []
        for repeat, so_far in enumerate(chosen):
            trials += [(repeat, [*so_far, new]) for new in range(len(names)) if new not in so_far]
        fits = model.fit_folds([_only(training.take_rows(blocks[repeat].train), subset) for repeat, subset in trials])
        tried: list[list[tuple[dict[str, float], list[int]]]] = [[] for _ in blocks]
        for (repeat, subset), fitted in zip(trials, fits, strict=True):
            held = _only(training.take_rows(blocks[repeat].test), subset)
            tried[repeat].append((held_out_scores(fitted, held), subset))
        for repeat, candidates in enumerate(tried):
            best, chosen[repeat] = min(candidates, key=lambda trial: trial[0]["held_out_rmse"])
            rows.append({"repeat": repeat + 1, "step": step, "added": names[chosen[repeat][-1]], **best})
            subsets.append(tuple(sorted(chosen[repeat])))

    distinct = sorted(set(subsets))
    refits = model.fit_folds([_only(training, list(predictors)) for predictors in distinct])
    refit_of = dict(zip(distinct, refits, strict=True))
    for row, predictors in zip(rows, subsets, strict=True):
        row |= test_scores(refit_of[predictors], predictors)
    return pd.DataFrame(rows).sort_values(["repeat", "step"], ignore_index=True)


def _only(training: TrainingSet, predictors: list[int]) -> TrainingSet:
    return training.take_predictors(sorted(predictors))
