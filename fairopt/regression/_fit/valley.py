"""Valleys in the histogram of the residuals, found by counting rows and assuming no shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from scipy.special import expit, xlogy

from fairopt.regression._fit.score import SMALLEST_NOISE, Fit, Problem

# Residuals are smoothed over a share of the gap between the groups: the coarse one suits rounded
# peaks, and the fine one shows the narrow gap between two with sharp edges.
COARSE, FINE = 0.1, 0.045
# Valleys are sought up to this many gaps away, on a grid of this many cells to a bandwidth.
REACH = 6
CELLS = 4


class Valley(NamedTuple):
    """A dip at ``place`` to ``floor`` times the lower of its rims, ``errors`` standard errors deep.

    ``rows`` lie on its emptier side.
    """

    errors: float
    place: float
    floor: float
    rows: float


@dataclass(frozen=True)
class Split:
    """A fit's residuals, in units that put the two groups at ±1/2.

    ``upper`` and ``gate`` are each row's chance of the upper group, with and without its y.
    Clustered rows count as one for every ``rows_per_unit``.
    """

    upper: np.ndarray
    gate: np.ndarray
    residuals: np.ndarray
    gap: float
    rows_per_unit: float

    @classmethod
    def of(cls, problem: Problem, fit: Fit, rows_per_unit: float) -> Self:
        at, chances = fit.rows.at, fit.rows.chances
        upper, gate = chances[0] / chances.sum(0), expit(at.log_odds) * np.ones(len(problem.y))
        residuals = problem.y - at.centre
        if fit.model.gap.features:
            # Where two lines meet they cannot show a valley, so only the wider half counts.
            wide = np.abs(at.gamma) >= np.median(np.abs(at.gamma))
            upper, gate, residuals = upper[wide], gate[wide], residuals[wide] / at.gamma[wide]
        sides = residuals[upper <= 0.5], residuals[upper > 0.5]
        low, high = (np.median(side) if len(side) else 0.0 for side in sides)
        gap = abs(high - low) + SMALLEST_NOISE
        return cls(upper, gate, (residuals - (low + high) / 2) / gap, gap, rows_per_unit)

    @cached_property
    def distinct(self) -> np.ndarray:
        """One of each set of rows that the model cannot tell apart."""
        return np.unique((self.residuals + self.gate).round(9), return_index=True)[1]

    @property
    def within(self) -> np.ndarray:
        """Each residual from the middle of its own group."""
        return self.residuals - (self.upper > 0.5) + 0.5

    @property
    def smaller(self) -> int:
        """The number of rows in the smaller group."""
        return int(min(np.sum(self.upper > 0.5), np.sum(self.upper <= 0.5)))

    def valley(self, bandwidth: float = COARSE) -> Valley:
        """The clearest between the groups, counting a row so far as it could be in either."""
        found = valleys(self.residuals, contested(self.gate) / self.rows_per_unit, bandwidth)
        return next((each for each in found if abs(each.place) < 0.5), Valley(0.0, 0.0, 1.0, 0.0))


def contested(gate: np.ndarray) -> np.ndarray:
    """How far each row could be in either group: 1 if its features say nothing of its label."""
    share = gate.mean()
    return np.minimum(1, gate * (1 - gate) / (share * (1 - share) + 1e-100))


def valleys(
    residuals: np.ndarray, weights: np.ndarray | None = None, bandwidth: float = COARSE
) -> list[Valley]:
    """Every valley, the clearest first. A weight is a part of a row."""
    cells = 2 * round(REACH / bandwidth * CELLS)
    counts, edges = np.histogram(residuals, cells, (-REACH, REACH), weights=weights)
    # In these units a smoothed count has the variance of a Poisson count.
    heights = gaussian_filter1d(counts * (2 * np.pi**0.5 * CELLS), CELLS)
    places, found = find_peaks(-heights, prominence=1e-6)
    low = heights[places]
    rim = low + found["prominences"]
    deviance = 2 * (xlogy(rim, 2 * rim / (rim + low)) + xlogy(low, 2 * low / (rim + low)))
    below = np.cumsum(counts)[places]
    emptier = np.minimum(below, counts.sum() - below)
    columns = np.sqrt(np.maximum(deviance, 0)), edges[places], low / rim, emptier
    return sorted(map(Valley, *columns), reverse=True)
