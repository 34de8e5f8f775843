"""Filling a field's scattered gaps, each from its own month's neighbours and the normals of the training months."""

import numpy as np

from sstcast.climate.regions import neighbours

LEAST_SHARE = 1 / 3  # of the training months, for a cell to be filled and not left out
FEWEST_OF_A_MONTH = 3  # values of each calendar month, for its normal; half, where there are fewer than six years
MOST_LEFT_OUT = 0.05  # the share of the cells that a field can do without
FARTHEST = 3  # cells; a gap that is further from any value has no anomaly


def filled(
    months: np.ndarray,
    values: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    trained: np.ndarray,
    most_left_out: float = MOST_LEFT_OUT,
) -> np.ndarray:
    """Of [month, cell] values on a regular grid. They are returned as they are if few cells have scattered gaps.

    Only the rows `trained` decide which cells are filled, and give their normals. A month without values stays empty.
    """
    known = np.isfinite(values)
    present = known.any(axis=1)
    trained = trained[present[trained]]
    if not len(trained):
        return values
    held = known[trained].mean(axis=0)
    is_usable = held >= LEAST_SHARE
    if (is_usable & (held < 1)).sum() <= most_left_out * is_usable.sum():
        return values

    normals = np.full((12, values.shape[1]), np.nan, values.dtype)
    for month in np.unique(months[trained] % 12):
        rows = trained[months[trained] % 12 == month]
        counts = known[rows].sum(axis=0)
        is_usable &= counts >= min(FEWEST_OF_A_MONTH, len(rows) / 2)  # not so where ice hides a whole season
        normals[month] = values[rows].sum(axis=0, where=known[rows], dtype=float) / counts.clip(min=1)
    if (is_usable & (held < 1)).sum() <= most_left_out * is_usable.sum():
        return values

    cells = np.flatnonzero(is_usable)
    links = neighbours(lat, lon)[cells][:, cells].astype(values.dtype)
    result = values.copy()
    for rows in np.array_split(np.flatnonzero(present), 1 + values.size // 2**20):
        normal, is_known = normals[months[rows] % 12][:, cells], known[rows][:, cells]
        anomalies, has_value = np.where(is_known, values[rows][:, cells] - normal, 0), is_known
        for _ in range(FARTHEST):
            around = has_value @ links
            anomalies = np.where(has_value, anomalies, anomalies @ links / around.clip(min=1))
            has_value = has_value | (around > 0)
        result[np.ix_(rows, cells)] = np.where(is_known, values[rows][:, cells], normal + anomalies)
    return result
