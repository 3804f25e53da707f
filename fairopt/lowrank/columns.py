"""Choose the columns from which every group can best rebuild the rest."""

from dataclasses import dataclass
from itertools import combinations, islice
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg.blas import dger

from fairopt._validation import check_choice, check_count
from fairopt.errors import TooLargeError
from fairopt.lowrank._groups import rows_by_group
from fairopt.lowrank._moments import MatrixMoments, Moments
from fairopt.lowrank._scatter import MAX_ENTRIES, take_rows
from fairopt.lowrank.losses import Rows, group_scales, read_rows
from fairopt.lowrank.subspace import rounding_error

COLUMN_OBJECTIVES = ("error", "total", "relative")
# Enumeration may fit this many regression coefficients in all, which takes some tens of seconds.
MAX_EXACT_WORK = 5e8


@dataclass(frozen=True)
class ColumnSelection:
    """The positions of the ``columns``, the ``losses`` by group, and the largest, ``objective``."""

    columns: np.ndarray
    losses: pd.Series
    objective: float


def select_columns(
    X: ArrayLike,
    n_columns: int,
    *,
    sensitive_features: ArrayLike,
    method: str = "swaps",
    objective: str = "error",
    center: bool = True,
) -> ColumnSelection:
    """Minimise the largest group loss over sets of columns, by one of three methods.

    Parameters
    ----------
    X, n_columns, sensitive_features, objective, center
        As in :class:`~fairopt.FairColumnSelector`.
    method : {"swaps", "greedy", "exact"}
        ``"greedy"`` adds the best column, one at a time, and lists them in that order.
        ``"swaps"`` then exchanges columns until no exchange helps, from several greedy starts.
        ``"exact"`` tries every set.

    Returns
    -------
    ColumnSelection

    Raises
    ------
    fairopt.errors.TooLargeError
        If ``"exact"`` would need more than about a minute.

    Examples
    --------
    >>> from fairopt.lowrank import select_columns
    >>> X = [[3, 1, 0], [0, 1, 3]]
    >>> select_columns(X, 1, sensitive_features=["a", "b"], method="exact", center=False).columns
    array([1])
    """
    check_choice("method", method, ("swaps", "greedy", "exact"))
    rows = read_rows(X, sensitive_features)
    d = rows.X.shape[1]
    check_count("n_columns", n_columns, d)
    most_sets = MAX_EXACT_WORK / (len(rows.labels) * n_columns * (d + 10))
    if method == "exact" and most_sets < comb(d, n_columns):
        raise TooLargeError(
            f"There are too many ways to choose {n_columns} of {d} columns to try them all. "
            "Use method='swaps', as FairColumnSelector does."
        )
    search = ColumnSearch(rows, n_columns, objective, center)
    columns = getattr(search, method)()
    losses = pd.Series(search.losses(search.regress(columns)[1]), rows.labels, name=objective)
    return ColumnSelection(columns, losses, float(losses.max()))


def zero_error(moments: Moments, k: int) -> np.ndarray:
    """Return the error of each group that counts as none."""
    return 1000 * rounding_error(moments.diagonals, k) + np.finfo(float).tiny


def error_ratios(errors: np.ndarray, least: np.ndarray, zero: np.ndarray) -> np.ndarray:
    """Return the ``"relative"`` losses. Two errors that are both zero have the ratio 1."""
    least = np.maximum(least, zero)
    return np.sqrt(np.maximum(errors, least) / least)


class ColumnSearch:
    """Regressions within each group on sets of columns, from the moments C_i alone.

    Adding column j to an empty set removes ``|cross[i, :, j]|^2 / C_i[j, j]`` from group i's
    error. ``cross`` is C itself or, for wide data, a thinner array with the same column products.
    """

    def __init__(self, rows: Rows, k: int, objective: str, center: bool) -> None:
        check_choice("objective", objective, COLUMN_OBJECTIVES)
        check_choice("center", center, (True, False))
        counts, d = np.bincount(rows.codes), rows.X.shape[1]
        scales = group_scales(objective, counts)
        self.k, self.relative, self.thin = k, objective == "relative", None
        self.moments: Moments
        fits = len(counts) * counts.max() * d <= MAX_ENTRIES
        if 2 * counts.max() < d and fits and not sparse.issparse(rows.X):
            self.centre = rows.centre(center)
            self.moments = rows.around(self.centre, objective)
            self.thin = np.zeros((len(counts), counts.max(), d))
            for group, members in enumerate(rows_by_group(rows.codes)):
                self.thin[group, : len(members)] = take_rows(rows.X, members) - self.centre
            self.thin *= np.sqrt(scales)[:, None, None]
            values, vectors = np.linalg.eigh(self.thin @ self.thin.mT)
            self.cross = (vectors * np.sqrt(values.clip(0))[:, None]).mT @ self.thin
        else:
            scatter = rows.scatter(center)
            self.centre, self.cross = scatter.centre, scatter.products
            self.cross *= scales[:, None, None]
            self.moments = MatrixMoments(self.cross, np.ones(len(counts)))
        self.diagonals = self.moments.diagonals
        self.least = self.moments.least_errors(k) if self.relative else np.zeros(len(counts))
        # A group of at most k rows can be rebuilt exactly, but for the error that the ridge adds.
        self.zero = zero_error(self.moments, k) + 1e-11 * (counts <= k) * self.diagonals.sum(axis=1)

        # A ridge at the level of rounding error lets columns be dependent within a group.
        pooled = np.outer(counts * scales, 1 / scales @ self.diagonals / counts.sum())
        self.ridge = 1e-12 * self.diagonals + 1e-13 * center * pooled
        self.ridge += 1e-30 * (self.diagonals.max() or 1.0)

    def losses(self, errors: np.ndarray) -> np.ndarray:
        """Turn squared errors, with the groups along the last axis, into losses."""
        return error_ratios(errors, self.least, self.zero) if self.relative else errors

    def regress(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each group's coefficients and error, for a set of columns or an array of sets."""
        inverse, explained = self._whiten(columns)
        coefficients = inverse.mT @ explained
        shrinkage = self.ridge[:, columns].swapaxes(0, -2)[..., None] * coefficients**2
        left = self.diagonals - (explained**2 + shrinkage).sum(axis=-2)
        np.put_along_axis(left, columns[..., None, :], 0, axis=-1)
        return coefficients, left.clip(0).sum(axis=-1)

    def exact(self) -> np.ndarray:
        """Return the best of all sets."""
        sets = combinations(range(self.diagonals.shape[1]), self.k)
        best = np.arange(self.k)
        size = 2**18 // (self.k * self.diagonals.size) + 1
        for batch in iter(lambda: list(islice(sets, size)), []):
            candidates = np.array([best, *batch])
            best = candidates[self._cost(self.regress(candidates)[1]).argmin()]
        return best

    def greedy(self, emphasis: float = 1.0, skip: int = 0) -> np.ndarray:
        """Add the best column k times, having passed over the ``skip`` best for the first."""
        residual, left = self.cross.copy(), self.diagonals.copy()
        explained = np.zeros((len(left), self.k, left.shape[1]))
        chosen: list[int] = []
        for step in range(self.k):
            gains = np.einsum("gij,gij->gj", residual, residual) / (left + self.ridge)
            costs = self._cost(left.sum(axis=1) - gains.T, emphasis)
            costs[chosen] = np.inf
            j = np.argsort(costs, kind="stable")[0 if step else skip]
            root = np.sqrt(left[:, [j]] + self.ridge[:, [j]])
            row = self._gram(j) - (explained[:, None, :, j] @ explained)[:, 0]
            explained[:, step] = row / root
            for matrix, x, y in zip(
                residual, explained[:, step], residual[:, :, j] / root, strict=True
            ):
                dger(-1.0, x, y, a=matrix.T, overwrite_a=True)
            chosen.append(j)
            left = (left - explained[:, step] ** 2).clip(0)
            left[:, j] = 0
        return np.array(chosen)

    def swaps(self) -> np.ndarray:
        """Return the best of the sets that exchanges reach from a few greedy starts."""
        d, work = self.diagonals.shape[1], self.k * self.cross.size
        starts = [(emphasis, skip) for skip in range(min(d, 6)) for emphasis in (1.0, 0.0)]
        affordable = starts if work < 50_000 else starts[: np.clip(20_000_000 // work, 1, 4)]
        sets = np.unique([np.sort(self.greedy(*start)) for start in affordable], axis=0)
        visited: set[frozenset[int]] = set()
        found = np.array([self._descend(columns, visited) for columns in sets])
        return np.sort(found[self._cost(self.regress(found)[1]).argmin()])

    def _descend(self, columns: np.ndarray, visited: set[frozenset[int]]) -> np.ndarray:
        """Exchange until nothing helps, looking at all columns only when a shortlist runs dry."""
        everything = pool = np.arange(self.diagonals.shape[1])
        best, least = columns, np.inf
        for _ in range(2 * self.k * len(everything)):
            visited.add(frozenset(columns))
            cost, costs = self._exchange_costs(columns, pool)
            if cost > least:  # Rounding error promised a gain that was not there.
                return best
            best, least = columns, cost
            out, new = np.unravel_index(costs.argmin(), costs.shape)
            if costs[out, new] < cost * (1 - 1e-13):
                columns = np.where(np.arange(self.k) == out, pool[new], columns)
                if frozenset(columns) in visited:
                    return best
                pool = pool[np.argsort(costs.min(axis=0))[:128]] if len(pool) > 256 else pool
            elif len(pool) == len(everything):
                return best
            else:
                pool, least = everything, np.inf
        return best

    def _exchange_costs(self, columns: np.ndarray, pool: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the cost now, and after each chosen column is exchanged for each in the pool."""
        inverse, explained = self._whiten(columns)
        left = (self.diagonals - (explained**2).sum(axis=1)).clip(0)
        left[:, columns] = 0
        crossed = inverse @ self.cross[:, :, columns].mT
        residual = self.cross.take(pool, axis=2)
        residual -= crossed.mT @ explained[:, :, pool]
        # Dropping a column gives back the one direction that it alone explained.
        alone = inverse.mT / np.linalg.norm(inverse, axis=1)[:, :, None]
        lost, lost_cross = alone @ explained[:, :, pool], alone @ crossed
        size = (lost_cross**2).sum(axis=2, keepdims=True)
        gains = lost * (2 * lost_cross @ residual + lost * size)
        gains += np.einsum("gij,gij->gj", residual, residual)[:, None]
        gains /= (left + self.ridge)[:, None, pool] + lost**2
        errors = left.sum(axis=1)
        costs = self._cost(errors + (size - gains).transpose(1, 2, 0))
        costs[:, (pool == columns[:, None]).any(axis=0)] = np.inf
        return float(self._cost(errors)), costs

    def _cost(self, errors: np.ndarray, emphasis: float = 1.0) -> np.ndarray:
        """Return the worst loss, or at ``emphasis`` 0 the sum, which otherwise only breaks ties."""
        losses = self.losses(errors)
        return emphasis * losses.max(axis=-1) + 1e-9 * losses.sum(axis=-1)

    def _gram(self, columns: np.ndarray) -> np.ndarray:
        """Return these rows of each C_i."""
        if self.thin is None:
            return self.cross[:, columns]
        return np.array([np.tensordot(A[:, columns], A, (0, 0)) for A in self.thin])

    def _whiten(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what makes the columns orthonormal, and all columns' coordinates in that basis."""
        gram = self._gram(columns).swapaxes(0, -3)
        ridge = self.ridge[:, columns].swapaxes(0, -2)[..., None] * np.eye(self.k)
        square = np.take_along_axis(gram, columns[..., None, None, :], axis=-1) + ridge
        unit = np.sqrt(square.diagonal(axis1=-2, axis2=-1))[..., None, :]
        inverse = np.linalg.inv(np.linalg.cholesky(square / unit / unit.mT)) / unit
        return inverse, inverse @ gram
