"""The problem of the fairest subspace, and the four objectives that pose it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fairopt.lowrank._data.moments import Moments
from fairopt.lowrank._data.storage import Storage
from fairopt.lowrank._solve.precision import cancels, errors_outside, rounding_error
from fairopt.lowrank._solve.spectrum import (
    SMALL_MATRIX,
    exact_eigenvectors,
    improve_eigenvectors,
    iterate_eigenvectors,
    least_errors,
    random_basis,
)

# What each objective subtracts from a group's squared error at rank k.
FLOORS: dict[str, Callable[[Moments, int], np.ndarray]] = {
    "error": lambda moments, k: np.zeros(len(moments.traces)),
    "total": lambda moments, k: np.zeros(len(moments.traces)),
    "excess": least_errors,
    "variance": lambda moments, k: moments.traces,
}
# A Newton step is cubic in the number of groups with weight, so only this many start with any.
MOST_WEIGHTED = 128


@dataclass(frozen=True)
class SubspaceProblem:
    """Group i loses its squared error at rank k less ``floors[i]``. PCA has weights ``pooled``."""

    moments: Moments
    k: int
    floors: np.ndarray
    pooled: np.ndarray

    @classmethod
    def of(cls, storage: Storage, k: int) -> Self:
        floors = FLOORS[storage.objective](storage.moments, k)
        return cls(storage.moments, k, floors, storage.pooled)

    @property
    def d(self) -> int:
        return self.moments.diagonals.shape[1]

    @property
    def width(self) -> int:
        """How many eigenvectors to follow: a relaxed solution shares about sqrt(2 groups)."""
        return self.k + 3 + int(np.sqrt(2 * min(len(self.floors), MOST_WEIGHTED)))

    @cached_property
    def noise(self) -> np.ndarray:
        """The rounding error of each group's loss."""
        return rounding_error(self.moments, self.k) + 1e-12 * np.abs(self.floors)

    def losses(self, basis: np.ndarray) -> np.ndarray:
        return errors_outside(self.moments, basis, self.moments.between(basis, basis)) - self.floors

    @cached_property
    def rough_axes(self) -> tuple[np.ndarray, float]:
        """Roughly the leading axes of the pooled moments, and the error that k of them leave."""
        mixture, trace = self.moments.mix(self.pooled), self.pooled @ self.moments.traces
        if self.d > max(SMALL_MATRIX, 4 * self.width):
            start = random_basis(self.d, self.width)
            values, axes, _ = improve_eigenvectors(mixture.multiply, start, self.k, np.inf)
            if not cancels(tail := trace - values[: self.k].sum(), trace):
                return axes, tail
        axes = exact_eigenvectors(mixture, self.k, self.width)
        return axes, trace - np.vdot(axes[:, : self.k], mixture.multiply(axes[:, : self.k]))

    def principal_axes(self) -> np.ndarray:
        """PCA's subspace."""
        (axes, tail), trace = self.rough_axes, self.pooled @ self.moments.traces
        if self.d > SMALL_MATRIX and not cancels(tail, trace):
            multiply = self.moments.mix(self.pooled).multiply
            axes = iterate_eigenvectors(multiply, axes, self.k, 1e-13 * trace)[1]
        return axes[:, : self.k]
