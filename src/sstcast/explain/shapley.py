"""Shapley values, with all the lags of a predictor as one player.

A coalition is worth the mean forecast when the absent predictors take their values from background samples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import comb

Predict = Callable[[np.ndarray], np.ndarray]  # [row, step, predictor] to [row]
Outputs = Callable[[np.ndarray, np.ndarray], np.ndarray]  # [coalition, player] and its partners to [sample, coalition]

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
    of_background = predict(background)
    of_samples = predict(x)
    values = np.zeros((len(x), x.shape[2]))
    error = np.zeros_like(values)

    def outputs(coalitions: np.ndarray, partners: np.ndarray) -> np.ndarray:
        masks = np.ones((len(coalitions), x.shape[2]), bool)
        masks[:, active] = coalitions
        return _mixed_outputs(predict, x, background, masks, partners)

    if len(active) > exact_players:
        values[:, active], error[:, active] = _sampled(outputs, of_background, of_samples, len(active), orders, seed)
    elif len(active):
        values[:, active] = _exact(outputs, of_background, of_samples, len(active))
    return Shapley(np.full(len(x), of_background.mean()), values, error)


def _exact(outputs: Outputs, of_background: np.ndarray, of_samples: np.ndarray, players: int) -> np.ndarray:
    """[sample, player], from the worth of every coalition. The forecasts given are those of none and of all."""
    samples, backgrounds = len(of_samples), len(of_background)
    # Each bit of a coalition's number says whether one player is in it.
    coalitions = ((np.arange(2**players)[:, None] >> np.arange(players)) & 1).astype(bool)
    proper = coalitions[1:-1]
    partners = np.tile(np.arange(backgrounds), len(proper))
    mixed = outputs(proper.repeat(backgrounds, axis=0), partners)
    proper_worth = mixed.reshape(samples, len(proper), backgrounds).mean(axis=2)
    worth = np.column_stack([np.full(samples, of_background.mean()), proper_worth, of_samples])

    # A coalition's worth counts for the players in it, and against the rest.
    other_members = coalitions.sum(axis=1, keepdims=True) - coalitions
    weights = np.where(coalitions, 1, -1) / (players * comb(players - 1, other_members))
    return worth @ weights


def _sampled(
    outputs: Outputs, of_background: np.ndarray, of_samples: np.ndarray, players: int, orders: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """[sample, player] values and standard errors, from what each player adds when they join in random orders."""
    samples, backgrounds = len(of_samples), len(of_background)
    forward = np.random.default_rng(seed).random((backgrounds, orders, players)).argsort()
    turn = np.stack([forward, players - 1 - forward], axis=2)  # [background, order, direction, player]
    coalitions = turn[..., None, :] < np.arange(1, players)[:, None]
    partners = np.arange(backgrounds).repeat(orders * 2 * (players - 1))

    # The forecast on the way from the background to the sample: [sample, background, order, direction, players in].
    path = np.empty((samples, backgrounds, orders, 2, players + 1))
    path[..., 0] = of_background[:, None, None]
    path[..., 1:-1] = outputs(coalitions.reshape(-1, players), partners).reshape(path[..., 1:-1].shape)
    path[..., -1] = of_samples[:, None, None, None]
    gains = np.take_along_axis(np.diff(path), turn[None], axis=-1).mean(axis=3)
    variance = gains.var(axis=2, ddof=1).mean(axis=1)
    return gains.mean(axis=(1, 2)), np.sqrt(variance / (orders * backgrounds))


def _mixed_outputs(
    predict: Predict, x: np.ndarray, background: np.ndarray, masks: np.ndarray, partners: np.ndarray
) -> np.ndarray:
    """[sample, mask]: the forecast from the sample where the mask holds, and from its partner elsewhere."""
    results = np.empty(len(x) * len(masks))
    stride = max(BATCH_FLOATS // x[0].size, 1)
    for first in range(0, len(results), stride):
        end = min(first + stride, len(results))
        sample, mask = np.divmod(np.arange(first, end), len(masks))
        results[first:end] = predict(np.where(masks[mask, None], x[sample], background[partners[mask]]))
    return results.reshape(len(x), len(masks))
