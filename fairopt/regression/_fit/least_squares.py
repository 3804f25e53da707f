"""Weighted least squares on uncertain labels, with errors that allow for clusters."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import stdtrit

from fairopt.regression._fit.design import Design
from fairopt.regression._fit.sampling import Sampling

CONFIDENCE = 0.95
# A column is redundant if earlier ones leave less than this share of it.
REDUNDANT = 1e-6
# Weights this close to 1 are 1, so that the design's own products can serve.
SAME_WEIGHT = 1e-4
# Past this many multiplications, all rows are given the average leverage.
LEVERAGE_WORK = 3e8


class Wobble(NamedTuple):
    """How the model that gave the labels their chances depends on the rows, one column for each.

    ``chances`` is the derivative of a row's P(z = +1) in the model's numbers, and ``influence``
    is the row's effect on those numbers.
    """

    chances: np.ndarray
    influence: np.ndarray


class LeastSquares:
    """Regress y on the expected labels if any, on a constant, and on some features.

    ``features`` loses those that repeat earlier terms. ``solution`` starts with gamma.
    """

    def __init__(
        self,
        design: Design,
        y: np.ndarray,
        labels: np.ndarray | None,
        weights: np.ndarray,
        features: list[int],
    ) -> None:
        self.design, self.labels = design, labels
        self.weights = weights = np.where(np.abs(weights - 1) < SAME_WEIGHT, 1, weights)
        ones = np.ones((int(design.centred), design.n))
        self.leading = ones if labels is None else np.vstack([labels, ones])
        self.first, self.features = len(self.leading), features

        odd, counted = np.flatnonzero(weights != 1), np.flatnonzero(weights)
        if 2 * len(odd) < len(counted):
            some = self._columns(odd)
            inner = design.gram_rows(features)[:, features] + some * (weights[odd] - 1) @ some.T
        else:
            some = self._columns(counted)
            inner = some * weights[counted] @ some.T
        border = self._onto(self.leading * weights)
        gram = np.vstack([border, np.hstack([border[:, self.first :].T, inner])])
        if labels is not None:
            gram[0, 0] = weights.sum()  # Whatever a label is, its square is 1.
        products = self._onto((weights * y)[None])[0]

        # The ridge is far below any pivot that is kept, and lets redundant ones be seen.
        floor, kept = REDUNDANT * weights.sum(), np.arange(len(gram))
        factor = np.linalg.cholesky(gram + 1e-5 * floor * np.eye(len(gram)))
        kept = kept[(factor.diagonal() ** 2 > floor) | (kept < self.first)]
        if len(kept) < len(gram):
            gram = gram[np.ix_(kept, kept)]
            factor = np.linalg.cholesky(gram + 1e-5 * floor * np.eye(len(gram)))
        self.features = [features[j - self.first] for j in kept[self.first :]]
        self.gram, self.products = gram, products[kept]
        half = lapack.dtrtri(factor.T)[0] if len(gram) else factor
        self.inverse = half @ half.T
        self.solution = self.inverse @ self.products
        dense = np.zeros(design.d)
        dense[self.features] = self.solution[self.first :]
        self.residuals = y - self.solution[: self.first] @ self.leading - dense @ design.columns

    @property
    def freedom(self) -> int:
        return int(np.count_nonzero(self.weights)) - len(self.gram)

    def margins(
        self, terms: slice, sampling: Sampling, wobble: Wobble | None = None, every: int = 1
    ) -> np.ndarray:
        """Half the width of each term's interval, robust to uneven spread (HC2) and to clusters.

        With ``every``, only one row in so many is read.
        """
        if self.freedom < 1:
            return np.full(len(self.gram), np.inf)[terms]
        rows, inverse = np.flatnonzero(self.weights)[::every], self.inverse[terms]
        weights, residuals = self.weights[rows], self.residuals[rows]
        basis = np.vstack([self.leading[:, rows], self._columns(rows)])
        # Each row's pull on every term gives its leverage too. In a large fit that is not worth it.
        affordable = len(rows) * len(basis) ** 2 < LEVERAGE_WORK
        pulls = (self.inverse if affordable else inverse) @ basis * weights
        reach = pulls[terms] if affordable else pulls
        influence = reach * residuals
        if self.labels is not None:
            labels, gamma, own = self.labels[rows], self.solution[0], inverse[:, :1] * weights
            influence -= own * (gamma * (1 - labels**2))
            if wobble is not None:
                # What would change if the row went from the lower group to the upper.
                switch = 2 * (own * (residuals + 2 * gamma * labels) - gamma * reach)
                sensitivity = every * switch @ wobble.chances[:, rows].T
                influence += sensitivity @ wobble.influence[:, rows]

        units = sampling.take(rows)
        sizes = units.by_cluster(weights)
        if affordable:
            totals = units.by_cluster(pulls), units.by_cluster(basis * weights)
            spare = 1 - np.einsum("ij,ij->j", *totals) / sizes
        else:
            spare = np.full(len(sizes), 1 - len(basis) / (every * len(sizes)))
        variances = every * units.by_cluster(influence) ** 2 @ (1 / np.maximum(spare, 1e-6))
        freedom = every * spare.sum()
        if sampling.clusters is not None:
            # Satterthwaite's count: a term that rests on a few clusters has few degrees of freedom.
            shares = units.by_cluster(reach**2) + 1e-100
            freedom = np.minimum(freedom, shares.sum(axis=1) ** 2 / (shares**2).sum(axis=1) - 1)
        return quantile(freedom) * np.sqrt(variances)

    def plain_margins(self, terms: slice) -> np.ndarray:
        """The same for rows that are independent and equally spread."""
        variance = self.weights @ self.residuals**2 / self.freedom
        return quantile(self.freedom) * np.sqrt(variance * self.inverse.diagonal()[terms])

    def _columns(self, rows: np.ndarray) -> np.ndarray:
        columns = self.design.columns
        if 4 * len(self.features) < self.design.d:
            return columns[self.features].take(rows, axis=1)
        return columns.T[rows].T[self.features]

    def _onto(self, vectors: np.ndarray) -> np.ndarray:
        onto_features = (vectors @ self.design.columns.T)[:, self.features]
        return np.hstack([vectors @ self.leading.T, onto_features])


def quantile(freedom: float | np.ndarray) -> np.ndarray:
    return stdtrit(np.maximum(freedom, 1), (1 + CONFIDENCE) / 2)
