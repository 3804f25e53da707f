"""The solver of FairPCA, for moments given as matrices."""

import numpy as np
from numpy.typing import ArrayLike

from fairopt.lowrank._data.moments import MatrixMoments
from fairopt.lowrank._solve.problem import SubspaceProblem
from fairopt.lowrank._solve.subspace import FairSubspace, solve
from fairopt.lowrank.paper.sdp import read_matrices


def solve_fair_subspace(
    moments: ArrayLike, n_components: int, offsets: ArrayLike | None = None
) -> FairSubspace:
    """Minimise ``max_i offsets[i] - trace(V @ moments[i] @ V.T)`` over orthonormal rows ``V``.

    This is the solver of :class:`~fairopt.FairPCA`, for matrices given directly.

    Parameters
    ----------
    moments : array of shape (n_groups, n_features, n_features)
        Symmetric positive semidefinite matrices.
    n_components : int
        The number of rows of ``V``.
    offsets : array of shape (n_groups,), optional
        The traces if omitted, which makes each loss a squared reconstruction error.

    Returns
    -------
    FairSubspace

    Examples
    --------
    >>> from fairopt.lowrank import solve_fair_subspace
    >>> result = solve_fair_subspace([[[1, 0], [0, 0]], [[0, 0], [0, 1]]], 1)
    >>> round(result.objective, 9), abs(result.components).round(4).tolist()
    (0.5, [[0.7071, 0.7071]])
    """
    stack, offsets = read_matrices(moments, n_components, offsets)
    matrices = MatrixMoments(stack, np.ones(len(stack)))
    floors = np.trace(stack, axis1=1, axis2=2) - offsets
    return solve(SubspaceProblem(matrices, n_components, floors, matrices.scales / len(stack)))
