"""Standardised features, so that no later step can depend on the units of a column."""

from typing import Any

import numpy as np
from scipy import sparse

from fairopt.errors import TooLargeError

MOST_SPARSE_ENTRIES = 10**8


class Design:
    """The columns of X with mean square 1, centred if the model has an intercept.

    Constant columns, and copies of earlier ones, become zero. ``columns`` has a row per feature.
    """

    def __init__(self, X: Any, centred: bool) -> None:
        self.n, self.d = X.shape
        self.centred = centred
        if sparse.issparse(X):
            if self.n * self.d > MOST_SPARSE_ENTRIES:
                raise TooLargeError(
                    f"X is sparse with {self.n:,} x {self.d:,} entries, and the fit would make it "
                    f"dense. The limit is {MOST_SPARSE_ENTRIES:,}. Screen the columns first, for "
                    "example with SelectKBest, or pass X.toarray() if you have the memory."
                )
            X = X.toarray()
        # Subtracting a row first makes a constant column exactly zero.
        origin = X[0].astype(float) if centred else np.zeros(self.d)
        shifted = X - origin
        mean = np.ones(self.n) @ shifted / self.n if centred else np.zeros(self.d)
        shifted -= mean
        self.offset = origin + mean
        self.scale = np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / self.n)
        if not np.isfinite(self.scale).all():
            raise ValueError("X holds values too large to square and sum. Rescale its columns.")
        self.usable = self.scale > 1e-14 * np.abs(self.offset)
        self.scale[~self.usable] = np.inf
        shifted /= self.scale
        self.columns = shifted.T
        for copy in self._copies():
            self.columns[copy], self.usable[copy], self.scale[copy] = 0, False, np.inf
        self.gram = self.columns @ shifted if self.d <= self.n else None
        self._gram_rows: dict[int, np.ndarray] = {}

    def gram_rows(self, features: list[int]) -> np.ndarray:
        """Rows of X'X. For wide data only the rows that are asked for are ever formed."""
        if self.gram is not None:
            return self.gram[features]
        for j in features:
            if j not in self._gram_rows:
                self._gram_rows[j] = self.columns @ self.columns[j]
        return np.reshape([self._gram_rows[j] for j in features], (-1, self.d))

    def centre(self, values: np.ndarray) -> np.ndarray:
        return values - values.mean() if self.centred else values

    def _copies(self) -> list[int]:
        """Columns equal to an earlier one up to sign. Equal columns have equal fingerprints."""
        fingerprints = np.abs(self.columns @ np.random.default_rng(0).random(self.n))
        order = np.argsort(fingerprints)
        order = order[self.usable[order]]
        alike = np.split(order, np.flatnonzero(np.diff(fingerprints[order]) > 1e-8 * self.n) + 1)
        return [
            j
            for run in alike
            if len(run) > 1
            for j in np.sort(run)[1:]
            if abs(self.columns[j] @ self.columns[run.min()]) > (1 - 1e-13) * self.n
        ]
