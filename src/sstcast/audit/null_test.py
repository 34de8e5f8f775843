"""How often the whole pipeline, selection and tuning included, does as well on targets that it cannot predict."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.stats import false_discovery_control

from sstcast.audit.surrogates import surrogates, with_target
from sstcast.climate.bounds import Bounds
from sstcast.hindcast.pipeline import Pipeline, run_together
from sstcast.parallel import progress_bar
from sstcast.verify.predictions import with_one_reference

STACK_FLOATS = 2**25  # that the surrogates fitted in one call may hold
FALSE_DISCOVERY_RATE = 0.05


def null_skill(
    pipeline: Pipeline, count: int, *, seed: int = 0, tune: Callable[[Pipeline], Pipeline] | None = None
) -> np.ndarray:
    """[surrogate, lead, target]: the `msss` of a hindcast of each. `tune` is the run's search, done for each anew."""
    pipeline = replace(pipeline, probabilities=False)
    task, plans = pipeline.task, [own.plan() for own in pipeline.by_lead()]
    # Where nothing but the model sees the target, surrogates are just more of its columns.
    side_by_side = pipeline.model.separable and not tune and all(each.role != "own past" for each in task.drivers)
    floats = sum(each.y.size + each.x.size * (not side_by_side) for own in plans for each in own.sets)
    skill = []
    with progress_bar("Surrogates", count) as bar:
        for numbers in np.array_split(np.arange(count), min(-(-count * floats // STACK_FLOATS), count)):
            values = surrogates(task.target, numbers, seed, Bounds.of(task.target.values, task.bounds, task.units))
            parts = [values] if side_by_side else np.split(values, len(numbers), axis=1)
            copies = [replace(pipeline, task=with_target(task, part)) for part in parts]
            leads = [own for each in copies for own in (tune(each) if tune else each).by_lead()]
            results = [result.predictions for result in run_together(leads, persistence=False)]
            runs = [
                with_one_reference(results[first : first + len(plans)]) for first in range(0, len(results), len(plans))
            ]
            found = np.array([[each.column_msss() for each in run] for run in runs])
            found = found.reshape(len(parts), len(plans), -1, values.shape[2])
            skill.append(found.swapaxes(1, 2).reshape(len(numbers), len(plans), -1))
            bar.update(len(numbers))
    return np.concatenate(skill)


def p_value(skill: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """(1 + k) / (1 + N), where k of the N surrogates along the first axis do at least as well.

    NaN where the skill is. A surrogate that is NaN counts as doing worse.
    """
    as_good = (null >= np.asarray(skill) - 1e-9).sum(axis=0)
    is_scored = np.isfinite(skill)
    return np.where(is_scored, (1 + as_good) / (1 + len(null)), np.nan)[()]  # [()]: one score gives a plain number


def p_values_of_the_best(skill: np.ndarray, null: np.ndarray) -> np.ndarray:
    """For [run] scores and their [surrogate, run] nulls: against the best of all the runs on each surrogate."""
    return p_value(skill, null.max(axis=1, keepdims=True))


def discoveries(p_values: np.ndarray, rate: float = FALSE_DISCOVERY_RATE) -> np.ndarray:
    """The places that Benjamini and Hochberg's procedure calls significant. One that is NaN is not tested."""
    known = np.isfinite(p_values)
    found = np.zeros(p_values.shape, bool)
    found[known] = false_discovery_control(p_values[known]) <= rate
    return found
