"""A small subspace that holds the solution, so that each step can work on small matrices."""

import numpy as np

from fairopt.lowrank._data.rows import reserve
from fairopt.lowrank._solve.dual import DualPoint, SmallProblem
from fairopt.lowrank._solve.precision import errors_outside
from fairopt.lowrank._solve.problem import SubspaceProblem
from fairopt.lowrank._solve.rounding import SURE_LOGIT
from fairopt.lowrank._solve.spectrum import new_directions

# A space of this many dimensions is not worth narrowing.
SMALL_SPACE = 48
# It grows to at most this many times the problem's width, and this many copies of it are held.
MOST_WIDTHS, COPIES = 7, 4


class SearchSpace:
    """An orthonormal basis that grows towards the solution, and the problem restricted to it."""

    def __init__(self, problem: SubspaceProblem) -> None:
        self.problem, n_groups = problem, len(problem.floors)
        reserve(
            COPIES * n_groups * min(problem.d, MOST_WIDTHS * problem.width) ** 2,
            f"Searching for {n_groups:,} group(s) at rank {problem.k:,}",
            "Merge the rare groups, or ask for fewer components.",
        )
        small = problem.d <= max(SMALL_SPACE, 2 * problem.width)
        basis = np.eye(problem.d) if small else problem.rough_axes[0]
        self._restrict(basis, problem.moments.between(basis, basis))

    @property
    def is_whole(self) -> bool:
        return self.basis.shape[1] == self.problem.d

    def add(self, directions: np.ndarray) -> None:
        new = new_directions(self.basis, directions)
        basis = np.hstack([self.basis, new])
        border = self.problem.moments.between(basis, new)
        old = np.concatenate([self.small.stack, border[:, : self.basis.shape[1]].mT], axis=1)
        self._restrict(basis, np.concatenate([old, border], axis=2))

    def narrow(self, point: DualPoint, size: int) -> DualPoint:
        """Keep the leading eigenvectors, and any that have a share. Return the point in them."""
        if self.basis.shape[1] <= max(SMALL_SPACE, size):
            return point
        kept = point.vectors[:, : max(size, np.count_nonzero(point.logits > -SURE_LOGIT))]
        self._restrict(self.basis @ kept, kept.T @ self.small.stack @ kept)
        return point._replace(vectors=np.eye(kept.shape[1]), logits=point.logits[: kept.shape[1]])

    def _restrict(self, basis: np.ndarray, stack: np.ndarray) -> None:
        problem = self.problem
        outside = errors_outside(problem.moments, basis, stack)
        self.basis = basis
        self.small = SmallProblem(stack, outside - problem.floors, problem.noise, problem.k)
