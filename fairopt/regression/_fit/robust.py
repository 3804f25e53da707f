"""Summaries of a sample that a few wild values cannot upset."""

import numpy as np

# Values are pulled in to this many times the width of the middle 80% beyond it, which for
# normal noise is five deviations from the mean.
FENCE = 1.5
# The median distance of a normal variable from its mean, in deviations.
NORMAL_QUARTILE = 0.6745


def tame(values: np.ndarray) -> np.ndarray:
    """Pull in gross outliers, which would otherwise ruin a least-squares start."""
    tenth = len(values) // 10
    low, high = np.sort(values)[[tenth, -1 - tenth]]
    margin = FENCE * (high - low)
    return np.clip(values, low - margin, high + margin) if margin else values


def robust_spread(values: np.ndarray) -> float:
    """The deviation of the normal law that has the same median distance from its median."""
    return float(np.median(np.abs(values - np.median(values)))) / NORMAL_QUARTILE


def spread_rows(values: np.ndarray, most: int) -> np.ndarray:
    """Rows at evenly spaced ranks, in order: a sample that needs no seed."""
    count = min(most, len(values))
    return np.argsort(values)[((np.arange(count) + 0.5) * len(values) / count).astype(int)]
