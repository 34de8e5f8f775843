"""How large each of the operator's coefficients is expected to be, between standardised indices.

The sizes are rounded from those that forecast best in CMIP6 models, after fits of 22 years; see docs/xro.md.
"""

from functools import cache

import numpy as np

from sstcast.models.auto.operator.stepping import HARMONIC_OF_WAVE, memories

# Standard deviations: of the latest month, of its annual and half-yearly cycles, and of the three memories.
SPREADS = {
    ("target", "itself"): (0.15, 0.07, 0.05, 0.1, 0.04, 0.008),
    ("target", "partner"): (0.07, 0.05, 0.03, 0.04, 0.02, 0.01),
    ("target", "other"): (0.045, 0.025, 0.016, 0.018, 0.008, 0.008),
    ("partner", "itself"): (0.2, 0.03, 0.02, 0.04, 0.04, 0.02),
    ("partner", "target"): (0.2, 0.03, 0.02, 0.02, 0.01, 0.03),
    ("partner", "other"): (0.035, 0.02, 0.01, 0.05, 0.003, 0.003),
    ("other", "itself"): (0.3, 0.15, 0.02, 0.04, 0.008, 0.008),
    ("other", "target"): (0.02, 0.2, 0.02, 0.07, 0.03, 0.005),
    ("other", "partner"): (0.03, 0.012, 0.02, 0.015, 0.004, 0.004),
    ("other", "other"): (0.025, 0.027, 0.01, 0.006, 0.004, 0.005),
}
# Of the target times itself, and times its partner; each with its two cycles.
PRODUCT_SPREADS = {
    "target": ((0.03, 0.03, 0.02), (0.04, 0.025, 0.015)),
    "partner": ((0.025, 0.01, 0.01), (0.01, 0.015, 0.015)),
    "other": ((0.1, 0.035, 0.01), (0.015, 0.015, 0.008)),
}
HARMONICS = 3
USUAL_OTHERS = 8  # more of them share what that many are expected to add


@cache
def prior_spreads(indices: int, offered: int, steps: int) -> np.ndarray:
    """[index, term], for a state of that many indices, which were chosen from those `offered`."""
    roles = ["target", "partner", *["other"] * indices][:indices]
    of_others = (USUAL_OTHERS / max(offered - 2, USUAL_OTHERS)) ** 0.5
    spreads = []
    for equation, role in enumerate(roles):
        sources = [*roles[:equation], "itself", *roles[equation + 1 :]]
        table = np.array([SPREADS[role, source] for source in sources])
        table[np.array(sources) == "other"] *= of_others
        seasonal = np.vstack([table[:, :HARMONICS], PRODUCT_SPREADS[role][:indices]])
        remembered = table[:, HARMONICS:][:, : len(memories(steps))]
        spreads.append(np.concatenate([*seasonal.T[list(HARMONIC_OF_WAVE)], *remembered.T]))
    return np.array(spreads)
