"""The smallest gap that a table would probably have shown."""

import numpy as np
from scipy.special import ndtri

from fairopt.regression._fit.least_squares import quantile
from fairopt.regression._fit.robust import spread_rows
from fairopt.regression._fit.valley import valleys

POWER = 0.8
# Two equal groups are found with that power when the valley that is to be expected has this many
# standard errors and this floor. Both were set on simulated noise of several shapes.
EXPECTED_ERRORS, EXPECTED_FLOOR = 3.3, 0.85
# Gaps are tried between these numbers of deviations, by this many bisections on this many rows.
NARROWEST, WIDEST = 0.25, 32.0
BISECTIONS = 8
PROBE_ROWS = 1000


def detectable_with_labels(margin: float) -> float:
    """The gap whose interval, ``2 * margin`` to either side, would probably exclude zero."""
    return float(2 * margin * (1 + ndtri(POWER) / quantile(np.inf)))


def detectable_without_labels(residuals: np.ndarray, units: float) -> float:
    """Shift a copy of the residuals until a clear valley opens. They count as ``units`` rows."""
    probe = residuals[spread_rows(residuals, PROBE_ROWS)] - np.median(residuals)
    weights, spread = np.full(2 * len(probe), units / (2 * len(probe))), residuals.std()

    def shows(gap: float) -> bool:
        found = valleys(np.r_[probe / gap - 0.5, probe / gap + 0.5], weights)
        return any(
            v.errors >= EXPECTED_ERRORS and v.floor < EXPECTED_FLOOR and abs(v.place) < 0.5
            for v in found
        )

    low, high = NARROWEST * spread, WIDEST * spread
    if not spread or not shows(high):
        return np.inf if spread else 0.0
    for _ in range(BISECTIONS):
        middle = np.sqrt(low * high)
        low, high = (low, middle) if shows(middle) else (middle, high)
    return float(high)
