"""The linear teacher of one fold: a ridge regression on all the simulated samples, made from their sums."""

import numpy as np

from sstcast.hindcast.pretraining.course import Course, Sums
from sstcast.hindcast.pretraining.maps import Maps, noise_of
from sstcast.models.base import flat
from sstcast.models.pretrained import LinearTeacher
from sstcast.models.pretrained.teachers import terms, window_means

PENALTIES = np.logspace(-3, 1, 9)  # for each sample


def linear_teacher(course: Course, maps: Maps, lead: int, *, on_all: bool = True) -> tuple[LinearTeacher, float]:
    """With its `msss` on the held-out climate models, which choose its penalty. `on_all` then fits it to them too.

    Simulated predictors are smoother than observed ones, and a regression would lean on their finest differences.
    So they get what they miss of the observed ones, as noise.
    """
    missed = terms(window_means(course.layout.steps) @ maps.missed, maps.waves)
    noise = noise_of(flat(missed))
    to_terms = np.kron(np.eye(missed.shape[1]), maps.to_predictors)

    def products(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
        """Of the terms with themselves, and with the targets."""
        with_targets = sums.with_targets[:, course.layout.leads.index(lead)] @ maps.to_targets
        return to_terms.T @ sums.of_terms @ to_terms + sums.samples * noise, to_terms.T @ with_targets

    trained, held = course.sums
    (gram, cross), (held_gram, held_cross) = products(trained), products(held)
    variances, axes = np.linalg.eigh(gram)
    along, held_along, held_on_axes = axes.T @ cross, axes.T @ held_cross, axes.T @ held_gram @ axes
    candidates = (along / (variances[:, None] + trained.samples * penalty) for penalty in PENALTIES)
    gains = np.array([(coef * (2 * held_along - held_on_axes @ coef)).sum(axis=0) for coef in candidates])
    total = np.einsum("it,it->t", held.of_targets @ maps.to_targets, maps.to_targets)
    skill = float(gains.max(axis=0).sum() / max(total.sum(), 1e-12))

    samples = trained.samples
    if on_all:
        variances, axes = np.linalg.eigh(gram + held_gram)
        along, samples = axes.T @ (cross + held_cross), samples + held.samples
    coef = axes @ (along / (variances[:, None] + samples * PENALTIES[gains.argmax(axis=0)]))
    arrays = {name: getattr(maps, name) for name in ("read", "calendar", "shift", "wave_scale")}
    return LinearTeacher().with_arrays(arrays | {"coef": coef, "intercept": -maps.target_shift}), skill
