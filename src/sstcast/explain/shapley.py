"""Shapley values, with all the lags of a predictor as one player.

A coalition is worth the mean forecast when the absent predictors take their values from background samples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import comb

Predict = Callable[[np.ndarray], np.ndarray]  # [row, step, predictor] to [row]

EXACT_PLAYERS = 12
BATCH_FLOATS = 2**21


@dataclass(frozen=True)
class Shapley:
    base: np.ndarray  # [sample]; with the values it adds up to the prediction, sampled or not
    values: np.ndarray  # [sample, predictor]
    error: np.ndarray  # the values' standard errors; 0 where they are exact


def shapley(
    predict: Predict,
    x: np.ndarray,
    background: np.ndarray,
    *,
    players: np.ndarray | None = None,
    exact_players: int = EXACT_PLAYERS,
    orders: int = 2,
    seed: int = 0,
) -> Shapley:
    """`players` masks the predictors that `predict` reads; the others get 0 and cost nothing.

    Past `exact_players`, each background sample is paired with `orders` random orders of the players, and their
    reverses, which makes the estimate exact up to interactions between pairs.
    """
    active = np.arange(x.shape[2]) if players is None else np.flatnonzero(players)
    start, end = predict(background), predict(x)
    values, error = np.zeros((2, len(x), x.shape[2]))

    def outputs(coalitions: np.ndarray, partners: np.ndarray) -> np.ndarray:
        masks = np.ones((len(coalitions), x.shape[2]), bool)
        masks[:, active] = coalitions
        return _mixed_outputs(predict, x, background, masks, partners)

    if len(active) > exact_players:
        values[:, active], error[:, active] = _sampled(outputs, start, end, len(active), orders, seed)
    elif len(active):
        values[:, active] = _exact(outputs, start, end, len(active))
    return Shapley(np.full(len(x), start.mean()), values, error)


def _exact(
    outputs: Callable[[np.ndarray, np.ndarray], np.ndarray], start: np.ndarray, end: np.ndarray, players: int
) -> np.ndarray:
    coalitions = (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)
    proper = coalitions[1:-1]
    mixed = outputs(proper.repeat(len(start), axis=0), np.tile(np.arange(len(start)), len(proper)))
    worth = np.column_stack(
        [np.full(len(end), start.mean()), mixed.reshape(len(end), len(proper), len(start)).mean(axis=2), end]
    )
    others = coalitions.sum(axis=1, keepdims=True) - coalitions
    return worth @ (np.where(coalitions, 1, -1) / (players * comb(players - 1, others)))


def _sampled(
    outputs: Callable[[np.ndarray, np.ndarray], np.ndarray],
    start: np.ndarray,
    end: np.ndarray,
    players: int,
    orders: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    forward = np.random.default_rng(seed).random((len(start), orders, players)).argsort()
    turn = np.stack([forward, players - 1 - forward], axis=2)  # [background, order, direction, player]
    coalitions = turn[..., None, :] < np.arange(1, players)[:, None]
    partners = np.arange(len(start)).repeat(orders * 2 * (players - 1))
    path = np.empty((len(end), *turn.shape[:-1], players + 1))
    path[..., 0], path[..., -1] = start[:, None, None], end[:, None, None, None]
    path[..., 1:-1] = outputs(coalitions.reshape(-1, players), partners).reshape(path[..., 1:-1].shape)
    gains = np.take_along_axis(np.diff(path), turn[None], axis=-1).mean(axis=3)
    return gains.mean(axis=(1, 2)), np.sqrt(gains.var(axis=2, ddof=1).mean(axis=1) / (orders * len(start)))


def _mixed_outputs(
    predict: Predict, x: np.ndarray, background: np.ndarray, masks: np.ndarray, partners: np.ndarray
) -> np.ndarray:
    """[sample, mask]: the forecast from the sample where the mask holds, and from its partner elsewhere."""
    results = np.empty(len(x) * len(masks))
    stride = max(BATCH_FLOATS // x[0].size, 1)
    for first in range(0, len(results), stride):
        sample, mask = np.divmod(np.arange(first, min(first + stride, len(results))), len(masks))
        results[first : first + stride] = predict(np.where(masks[mask, None], x[sample], background[partners[mask]]))
    return results.reshape(len(x), len(masks))
