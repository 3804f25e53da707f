"""Choose the columns from which every group can best rebuild the rest."""

from itertools import combinations, islice
from math import comb

import numpy as np
from scipy.linalg.blas import dger

from fairopt.errors import TooLargeError
from fairopt.lowrank._data.moments import MatrixMoments, Moments, RowMoments
from fairopt.lowrank._data.rows import GroupedRows, reserve
from fairopt.lowrank._data.storage import Storage, group_scales, store
from fairopt.lowrank._solve.posing import pose
from fairopt.lowrank._solve.precision import rounding_error

# Up to this many regressions, one for each group and set of columns, take a few milliseconds.
QUICK_TO_ENUMERATE = 2_000
# Enumeration may fit this many regression coefficients in all, which takes some tens of seconds.
MAX_EXACT_WORK = 5e8
# The moments are held this many times over during a search.
SEARCH_COPIES = 4


def rebuild_losses(
    rows: GroupedRows, objective: str, centre: np.ndarray, columns: np.ndarray, coefficients: list
) -> np.ndarray:
    """Each group's loss when its own ``coefficients`` rebuild its rows from these columns."""
    moments = RowMoments(rows, centre, group_scales(objective, np.bincount(rows.codes)))
    errors = moments.residuals(moments.rows[:, columns] - moments.centre[columns], coefficients)
    if objective != "relative":
        return errors
    return _ratios(errors, _yardsticks(rows, centre, len(columns), moments))


def _yardsticks(rows: GroupedRows, centre: np.ndarray, k: int, moments: Moments) -> np.ndarray:
    """Each group's least error at rank k, or if that is less, the error that counts as none."""
    # A group of at most k rows can be rebuilt exactly, but for the error that the ridge adds.
    none = (
        1000 * rounding_error(moments, k) + 1e-11 * (np.bincount(rows.codes) <= k) * moments.traces
    )
    return np.maximum(pose(rows, "excess", centre, k)[1].floors, none + np.finfo(float).tiny)


def _ratios(errors: np.ndarray, yardsticks: np.ndarray) -> np.ndarray:
    """Return the ``"relative"`` losses. Two errors that are both zero have the ratio 1."""
    return np.sqrt(np.maximum(errors, yardsticks) / yardsticks)


def _factors(storage: Storage) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the C_i. For short groups, return arrays with the same products, and the rows."""
    moments, counts, d = storage.moments, storage.counts, len(storage.centre)
    is_thin = isinstance(moments, RowMoments) and 2 * counts.max() < d
    reserve(
        SEARCH_COPIES * len(counts) * (counts.max() if is_thin else d) * d,
        f"Choosing among {d:,} columns for {len(counts):,} group(s)",
        "Screen out some columns first, or merge the rare groups.",
    )
    if isinstance(moments, MatrixMoments):
        return moments.scales[:, None, None] * moments.products, None
    assert isinstance(moments, RowMoments)
    groups = [moments.mix(np.arange(len(counts)) == i) for i in range(len(counts))]
    if not is_thin:
        return np.array([group.gram(of_columns=True) for group in groups]), None
    thin = np.zeros((len(counts), counts.max(), d))
    for block, group in zip(thin, groups, strict=True):
        block[: len(group.roots)] = group.roots[:, None] * (group.rows - group.centre)
    values, vectors = np.linalg.eigh(thin @ thin.mT)
    return (vectors * np.sqrt(values.clip(0))[:, None]).mT @ thin, thin


class ColumnSearch:
    """Regressions within each group on sets of columns, from the moments C_i alone.

    Adding column j to an empty set removes ``|cross[i, :, j]|^2 / C_i[j, j]`` from group i's
    error. ``cross`` is C itself or, for wide data, a thinner array with the same column products.
    """

    def __init__(
        self, rows: GroupedRows, k: int, objective: str, centre: np.ndarray | None
    ) -> None:
        storage, center = store(rows, objective, centre), centre is None
        counts, scales = storage.counts, group_scales(objective, storage.counts)
        self.k, self.centre, self.diagonals = k, storage.centre, storage.moments.diagonals
        self.cross, self.thin = _factors(storage)
        relative = objective == "relative"
        self.yardsticks = _yardsticks(rows, self.centre, k, storage.moments) if relative else None

        # A ridge at the level of rounding error lets columns be dependent within a group.
        pooled = np.outer(counts * scales, 1 / scales @ self.diagonals / counts.sum())
        self.ridge = 1e-12 * self.diagonals + 1e-13 * center * pooled
        self.ridge += 1e-30 * (self.diagonals.max() or 1.0)

    def losses(self, errors: np.ndarray) -> np.ndarray:
        """Turn squared errors, with the groups along the last axis, into losses."""
        return errors if self.yardsticks is None else _ratios(errors, self.yardsticks)

    def regress(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each group's coefficients and error, for a set of columns or an array of sets."""
        inverse, explained = self._whiten(columns)
        coefficients = inverse.mT @ explained
        shrinkage = self.ridge[:, columns].swapaxes(0, -2)[..., None] * coefficients**2
        left = self.diagonals - (explained**2 + shrinkage).sum(axis=-2)
        np.put_along_axis(left, columns[..., None, :], 0, axis=-1)
        return coefficients, left.clip(0).sum(axis=-1)

    def auto(self) -> np.ndarray:
        """Try all sets if they are few, and otherwise exchange columns."""
        n_groups, d = self.diagonals.shape
        few = comb(d, self.k) * n_groups <= QUICK_TO_ENUMERATE and d <= 100
        return self.exact() if few else self.swaps()

    def exact(self) -> np.ndarray:
        """Return the best of all sets."""
        n_groups, d = self.diagonals.shape
        if comb(d, self.k) > MAX_EXACT_WORK / (n_groups * self.k * (d + 10)):
            raise TooLargeError(
                f"There are too many ways to choose {self.k} of {d} columns to try them all. "
                "Use method='swaps', as FairColumnSelector does."
            )
        sets = combinations(range(d), self.k)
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
