"""How often the whole pipeline, selection and tuning included, does as well on targets that it cannot predict."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np
from scipy.stats import false_discovery_control

from sstcast.audit.surrogates import surrogates, with_target
from sstcast.climate.bounds import Bounds
from sstcast.data.task import Task
from sstcast.hindcast.pipeline import Pipeline, run_together
from sstcast.parallel import progress_bar
from sstcast.verify.predictions import with_one_reference

STACK_FLOATS = 2**25  # that the surrogates fitted in one call may hold
FALSE_DISCOVERY_RATE = 0.05


def null_skill(
    pipeline: Pipeline, count: int, *, seed: int = 0, tune: Callable[[Pipeline], Pipeline] | None = None
) -> np.ndarray:
    """[surrogate, case, target]: the `msss` of a hindcast of each. `tune` is the run's search, done for each anew."""
    pipeline = replace(pipeline, probabilities=False)
    tasks = pipeline.task.by_case()
    plans = [of_case.plan() for of_case in pipeline.by_case()]
    # Where nothing but the model sees the target, surrogates are just more of its columns.
    reads_own_past = any(driver.role == "own past" for driver in tasks[0].predictors)
    # A model that reads its surroundings keeps networks apart, but takes a monthly target's last months from itself.
    keeps_apart = tasks[0].is_seasonal if pipeline.model.reads_surroundings else pipeline.model.separable
    side_by_side = keeps_apart and not tasks[0].models and not tune and not reads_own_past
    sets = (training for plan in plans for training in plan.sets)
    floats = sum(training.y.size + (0 if side_by_side else training.x.size) for training in sets)
    batches = np.array_split(np.arange(count), min(ceil(count * floats / STACK_FLOATS), count))

    skill = []
    with progress_bar("Surrogates", count) as bar:
        for numbers in batches:
            copies = [replace(pipeline, task=task) for task in _stand_ins(tasks, numbers, seed, side_by_side)]
            if tune:
                copies = [tune(copy) for copy in copies]
            cases = [of_case for copy in copies for of_case in copy.by_case()]
            results = iter(run_together(cases, persistence=False, needed="forecasts"))
            for _ in copies:
                run = with_one_reference([next(results).predictions for _ in tasks])
                msss = np.array([predictions.column_msss() for predictions in run])  # [case, surrogate and target]
                skill.append(msss.reshape(len(tasks), -1, tasks[0].target.values.shape[1]).swapaxes(0, 1))
            bar.update(len(numbers))
    return np.concatenate(skill)


def _stand_ins(tasks: list[Task], numbers: np.ndarray, seed: int, side_by_side: bool) -> list[Task]:
    """A job with those surrogates of each case's target as its columns; or else a job for each surrogate."""
    made: dict[int, np.ndarray] = {}  # the leads of a monthly task share their target
    for task in tasks:
        if id(task.target) not in made:
            bounds = Bounds.of(task.target.values, task.target.bounds, task.units)
            made[id(task.target)] = surrogates(task.target, numbers, seed, bounds)
    groups = [slice(None)] if side_by_side else [slice(number, number + 1) for number in range(len(numbers))]
    return [Task.of_cases([with_target(task, made[id(task.target)][:, group]) for task in tasks]) for group in groups]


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
