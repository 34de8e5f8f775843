"""How the places of a network lend each other evidence. Arrays are [mix, place]."""

import numpy as np

REACH = 2500  # km, over which a place's say falls by a factor of e
FAR_SAY = 0.1  # of any place, in the trend that it lends
OWN_WAY = 0.1  # the prior chance that a place is unlike the others


def shared_prior(
    log_prior: np.ndarray,
    log_evidence: np.ndarray,
    y: np.ndarray,
    apart: np.ndarray | None,
    sharing: float,
    networks: int,
) -> np.ndarray:
    """The chance of each mix at each place, given the evidence at the other places of its network.

    A place has more say the nearer it is, and the more alike its centred [row, place] target. What two places' targets
    have in common is one piece of evidence, so a hundred copies of a series learn no more than it does alone.
    """
    sizes = np.linalg.norm(y, axis=0)
    standard = y / np.where(sizes > 1e-6, sizes, np.inf)
    standard = standard.astype(np.float32).reshape(len(y), networks, -1).transpose(1, 2, 0)
    squared = (standard @ standard.transpose(0, 2, 1)) ** 2  # [network, other, place]
    by_chance = 1 / (len(y) - 1)
    varies = standard.any(axis=2, keepdims=True)  # a place without values, or always dry, has no say
    in_common = (squared - by_chance) / (1 - by_chance) * varies.transpose(0, 2, 1)
    copies = in_common.sum(axis=2, keepdims=True).clip(min=1)
    in_common = in_common.clip(0, 1)
    closeness = np.sqrt(in_common)
    if apart is not None:
        closeness = (closeness + np.exp(-apart / REACH, dtype=np.float32)) / 2
    say = varies * closeness * (1 - in_common) / copies
    say *= sharing / np.sqrt(say.sum(axis=1, keepdims=True).clip(min=1))  # many places are not that many times as sure

    by_network = log_evidence.reshape(len(log_evidence), networks, -1).transpose(1, 0, 2)
    lent = (by_network @ say).transpose(1, 0, 2).reshape(log_evidence.shape)
    return (1 - OWN_WAY) * chances(log_prior + lent) + OWN_WAY * np.exp(log_prior)


def lent_slopes(
    terms: np.ndarray, y: np.ndarray, apart: np.ndarray | None, samples: float, networks: int
) -> np.ndarray:
    """[term, place]: on each of the standardised [row, term] terms, of the mean of the places around each.

    A slope within two standard errors of zero is none, since it may be noise that the place itself shares.
    """
    if not terms.size:
        return np.empty((0, y.shape[1]))
    by_network = y.reshape(len(y), networks, -1).transpose(1, 0, 2)
    places = by_network.shape[2]
    say = (FAR_SAY + np.exp(-apart / REACH) if apart is not None else 1) * (1 - np.eye(places))
    varies = np.abs(by_network).max(axis=1, keepdims=True) > 1e-6
    around = (by_network @ say / (varies @ say).clip(min=1e-9)).transpose(1, 0, 2).reshape(y.shape)
    slopes = terms.T @ around / len(y)
    sampling_variance = ((around**2).mean(axis=0) - slopes**2) / max(samples - 2, 1)
    return slopes * (1 - 2**2 * sampling_variance / (slopes**2 + 1e-30)).clip(0, 1)


def chances(logarithms: np.ndarray) -> np.ndarray:
    """Over the mixes. Those that are next to nothing become zero, since such numbers are slow to compute with."""
    below_the_best = logarithms - logarithms.max(axis=0)
    odds = np.exp(below_the_best.clip(min=-30)) * (below_the_best > -30)
    return odds / odds.sum(axis=0)
