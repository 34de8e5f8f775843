"""The leading modes of a [sample, column] array."""

import numpy as np
from scipy.sparse.linalg import eigsh

_NULL_MODE = 1e-10  # of the total variance
_DENSE_UP_TO = 300  # past this size, iterating for a few modes beats solving for all


def leading_modes(values: np.ndarray, modes: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit patterns, [mode, column], of any sign, and each one's share of the sum of squares. Exact to rounding.

    There are fewer than `modes` if the samples or the columns allow no more.
    """
    samples, columns = values.shape
    if samples < columns:  # decades of samples against thousands of cells: solve the small problem
        components, variance, shares = leading_eigenvectors(values @ values.T, modes)
        return components @ values / np.sqrt(variance[:, None]), shares
    patterns, _, shares = leading_eigenvectors(values.T @ values, modes)
    return patterns, shares


def leading_eigenvectors(products: np.ndarray, modes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[mode, row] vectors of a matrix of inner products, with their eigenvalues and shares of its trace."""
    if len(products) > max(_DENSE_UP_TO, 8 * modes):
        variance, vectors = eigsh(products, modes, v0=np.random.default_rng(0).random(len(products)))
    else:
        variance, vectors = np.linalg.eigh(products)
    total = products.trace()
    leading = np.flatnonzero(variance > _NULL_MODE * total)[::-1][:modes]
    return vectors[:, leading].T, variance[leading], variance[leading] / total
