"""The semidefinite relaxation in cvxpy: slow, plain, and the reference for the fast solver."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairopt._validation import check_count, unmasked
from fairopt.errors import TooLargeError

MAX_SDP_FEATURES = 64


@dataclass(frozen=True)
class RelaxedSubspace:
    """The optimal matrix ``projection``, the dual ``weights`` of the groups, and the ``value``."""

    projection: np.ndarray
    weights: np.ndarray
    value: float


def solve_sdp(
    moments: ArrayLike, n_components: int, offsets: ArrayLike | None = None
) -> RelaxedSubspace:
    """Minimise ``max_i offsets[i] - <moments[i], P>`` over ``0 <= P <= I`` with trace k.

    Parameters
    ----------
    moments : array of shape (n_groups, n_features, n_features)
        Symmetric positive semidefinite matrices, with at most 64 features.
    n_components : int
        The trace k.
    offsets : array of shape (n_groups,), optional
        The traces of the moments if omitted.

    Returns
    -------
    RelaxedSubspace

    Examples
    --------
    >>> from fairopt.lowrank import solve_sdp
    >>> moments = [[[2, 1], [1, 1]], [[1, 1], [1, 2]], [[2, -1], [-1, 2]]]
    >>> round(solve_sdp(moments, 1, offsets=[0, 0, 0]).value, 5)
    -1.75
    """
    stack, offsets = read_matrices(moments, n_components, offsets)
    d = stack.shape[1]
    if d > MAX_SDP_FEATURES:
        raise TooLargeError(
            f"solve_sdp takes at most {MAX_SDP_FEATURES} features, not {d}. The lower_bound of "
            "solve_fair_subspace or FairPCA is the same value, at any size."
        )
    import cvxpy as cp

    # The solver's tolerances are partly absolute.
    unit = np.abs(stack).max() or 1.0
    P, worst = cp.Variable((d, d), symmetric=True), cp.Variable()
    losses = offsets / unit - stack.reshape(len(stack), -1) / unit @ cp.vec(P, order="C")
    constraints = [losses <= worst, P >> 0, np.eye(d) - P >> 0, cp.trace(P) == n_components]
    problem = cp.Problem(cp.Minimize(worst), constraints)
    problem.solve(solver=cp.CLARABEL)
    if problem.status not in cp.settings.SOLUTION_PRESENT:
        raise RuntimeError(f"Clarabel did not solve the relaxation: it reports {problem.status}.")
    weights = np.asarray(constraints[0].dual_value)
    return RelaxedSubspace(np.asarray(P.value), weights, float(unit * np.asarray(worst.value)))


def read_matrices(
    moments: ArrayLike, n_components: int, offsets: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """Check the arguments of a solver that takes matrices, and fill in the default offsets."""
    stack = np.asarray_chkfinite(unmasked(moments), dtype=float)
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.size:
        raise ValueError(f"moments must have shape (n_groups, d, d), not {stack.shape}.")
    check_count("n_components", n_components, stack.shape[1])
    for group, matrix in enumerate(stack):
        noise = 1e-10 * np.abs(matrix).max()
        if np.abs(matrix - matrix.T).max() > noise or np.linalg.eigvalsh(matrix)[0] < -noise:
            raise ValueError(f"moments[{group}] is not symmetric positive semidefinite.")
    traces = np.trace(stack, axis1=1, axis2=2)
    offsets = traces if offsets is None else np.asarray_chkfinite(offsets, dtype=float)
    if offsets.shape != traces.shape:
        raise ValueError(f"offsets must have shape {traces.shape}, not {offsets.shape}.")
    return stack, offsets
