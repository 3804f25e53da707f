"""The smallest gap that a table would probably have shown."""

import numpy as np
from scipy.special import ndtri

from fairopt.regression._fit.least_squares import quantile
from fairopt.regression._fit.robust import spread_rows, tame
from fairopt.regression._fit.valley import valleys

POWER = 0.8
# Two equal groups are found with that power when the valley that is to be expected has this many
# standard errors and this floor, and a cut mislabels at most this share of the rows. All three
# were set on simulated noise of several shapes.
EXPECTED_ERRORS, EXPECTED_FLOOR, EXPECTED_OVERLAP = 3.45, 0.85, 0.095
# Gaps are tried between these numbers of deviations, by this many bisections on this many rows.
# Closer than the first, even sharp peaks pass for one peak with a long tail.
NARROWEST, WIDEST = 2.0, 32.0
BISECTIONS = 7
# Tails that widen the spread by more than this factor are gross outliers, which hide nothing.
LONGEST_TAIL = 1.5
PROBE_ROWS = 1000


def detectable_with_labels(margin: float) -> float:
    """The gap whose interval, ``2 * margin`` to either side, would probably exclude zero."""
    return float(2 * margin * (1 + ndtri(POWER) / quantile(np.inf)))


def detectable_without_labels(residuals: np.ndarray, units: float) -> float:
    """Shift a copy of the residuals until a clear valley opens. They count as ``units`` rows."""
    probe = residuals[spread_rows(residuals, PROBE_ROWS)] - np.median(residuals)
    weights = np.full(2 * len(probe), units / (2 * len(probe)))
    spread = min(residuals.std(), LONGEST_TAIL * tame(residuals).std())

    ranks = np.arange(len(probe))

    def shows(gap: float) -> bool:
        found = valleys(np.r_[probe / gap - 0.5, probe / gap + 0.5], weights)
        # The share of rows that the best cut between the copies puts on the wrong side.
        overlap = (1 - np.max(np.searchsorted(probe, probe + gap) - ranks) / len(probe)) / 2
        return overlap < EXPECTED_OVERLAP and any(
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
