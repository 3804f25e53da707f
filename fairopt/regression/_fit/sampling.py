"""What is known of the rows besides X and y: their labels, clusters and weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

FEWEST_ROWS = 5


@dataclass(frozen=True)
class Sampling:
    """``known`` is -1 or +1 for a labelled row and otherwise 0. ``clusters`` holds codes."""

    known: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        clusters = self.clusters
        if clusters is not None:
            clusters = np.unique(clusters[rows], return_inverse=True)[1]
        return type(self)(
            self.known[rows], self.weights[rows] / self.weights[rows].mean(), clusters
        )

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 1e-12)

    @property
    def effective_rows(self) -> float:
        """Kish's count of equally weighted rows that would be as informative."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def by_cluster(self, values: np.ndarray) -> np.ndarray:
        """Sum along the last axis within each cluster. Without clusters each row is one."""
        if self.clusters is None:
            return values
        n = len(self.clusters)
        return values @ sparse.csr_array((np.ones(n), (np.arange(n), self.clusters)))

    def rows_per_unit(self, residuals: np.ndarray) -> float:
        """The design effect: how many clustered rows say as much as one independent row."""
        if self.clusters is None:
            return 1.0
        centred, sizes = residuals - residuals.mean(), np.bincount(self.clusters)
        pairs, squares = sizes @ (sizes - 1), centred @ centred
        if not (pairs and squares):
            return 1.0
        within = squares - np.sum(self.by_cluster(centred) ** 2 / sizes)
        likeness = 1 - within / (len(centred) - len(sizes)) / (squares / (len(centred) - 1))
        return float(1 + max(likeness, 0) * pairs / len(centred))

    def resample(self, residuals: np.ndarray, fewest: int) -> np.ndarray:
        """As many equally weighted rows as the weighted ones are worth, in their own order.

        They lie at evenly spaced weighted ranks of the residuals, so no seed is needed.
        """
        order, count = np.argsort(residuals), max(round(self.effective_rows), fewest)
        reach = np.cumsum(self.weights[order])
        return np.sort(order[np.searchsorted(reach, (np.arange(count) + 0.5) * reach[-1] / count)])
