"""The reductions which show that fair low-rank approximation is NP-hard."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairopt.errors import TooLargeError
from fairopt.lowrank.paper.cost import read_matrix

MAX_VARIABLES = 5_000


@dataclass(frozen=True)
class FairInstance:
    """The matrices ``groups``, to be approximated at rank ``k``."""

    groups: list[np.ndarray]
    k: int


def reduce_hyperplane_fit(points: ArrayLike) -> FairInstance:
    """Pose Subspace(d - 1, ∞) as fair low-rank approximation: each point is a group of one row.

    The fair cost of a hyperplane through the origin is then its distance from the farthest point.

    Parameters
    ----------
    points : array of shape (m, d)
        At least two coordinates each.

    Returns
    -------
    FairInstance

    Examples
    --------
    >>> from fairopt.lowrank import fair_cost, reduce_hyperplane_fit
    >>> instance = reduce_hyperplane_fit([[5, 1], [-2, 3], [4, -2]])
    >>> instance.k, fair_cost(instance.groups, [[1, 0]])
    (1, 3.0)
    """
    rows = read_matrix(points, "points")
    if rows.shape[1] < 2:
        raise ValueError("points must have at least two coordinates each.")
    return FairInstance(list(rows[:, None].copy()), rows.shape[1] - 1)


def reduce_not_all_equal(clauses: ArrayLike) -> np.ndarray:
    """Build points that fit within ``1 / sqrt(d)`` of a hyperplane just if a formula is solvable.

    The formula asks for d signs such that no clause has three equal literals. If they exist they
    are the best hyperplane's normal. If not, some point is always ``1 / sqrt(d - 8/9)`` away.

    Parameters
    ----------
    clauses : array of shape (n_clauses, 3)
        Variables are numbered from 1 to d, and ``-j`` is the opposite of variable j.

    Returns
    -------
    ndarray of shape (d + n_clauses, d)
        The unit vectors, then the sum of each clause's signed unit vectors.

    Examples
    --------
    >>> from fairopt.lowrank import reduce_not_all_equal
    >>> reduce_not_all_equal([[1, -2, 3]]).tolist()
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, -1.0, 1.0]]
    """
    literals = read_matrix(clauses, "clauses")
    if literals.shape[1] != 3 or np.any(literals % 1) or not literals.all():
        raise ValueError("Each clause must be three whole numbers other than 0, like [1, -2, 3].")
    d = int(np.abs(literals).max())
    if d > MAX_VARIABLES:
        raise TooLargeError(
            f"The reduction takes at most {MAX_VARIABLES:,} variables, not {d:,}. Number them "
            "from 1 without gaps, or give the formula to a SAT solver."
        )
    axes = np.eye(d)
    sums = sum(np.sign(j)[:, None] * axes[np.abs(j) - 1] for j in literals.T.astype(int))
    return np.vstack([axes, sums])
