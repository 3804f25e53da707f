"""The poster's objective on a list of group matrices, and the baseline that ignores the groups."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth
from sklearn.utils import check_array

from fairopt._validation import check_count, unmasked


@dataclass(frozen=True)
class Approximation:
    """Orthonormal rows ``components``, and their fair ``cost``, which is not squared."""

    components: np.ndarray
    cost: float


def fair_cost(groups: Iterable[ArrayLike], components: ArrayLike) -> float:
    """Return ``max_i ||A_i V⁺V - A_i||_F``, the largest error of any group.

    Its square is :class:`~fairopt.FairPCA`'s objective ``"total"`` with ``center=False``.

    Parameters
    ----------
    groups : list of arrays of shape (n_i, d)
        The matrices ``A_i``.
    components : array of shape (k, d)
        The matrix ``V``. Only the span of its rows matters.

    Returns
    -------
    float

    Examples
    --------
    >>> from fairopt.lowrank import fair_cost
    >>> fair_cost([[[3, 0]], [[0, 4]]], [[2, 0]])
    4.0
    """
    matrices = read_group_matrices(groups)
    basis = orth(read_components(components, matrices).T)
    return max(float(np.linalg.norm(A - A @ basis @ basis.T)) for A in matrices)


def pooled_svd(groups: Iterable[ArrayLike], k: int) -> Approximation:
    """Minimise the sum of the groups' squared errors. The fair cost is within √ℓ of the best.

    Parameters
    ----------
    groups : list of ℓ arrays of shape (n_i, d)
        The matrices ``A_i``. Nothing is centred.
    k : int
        The rank. Fewer components come back only if there are fewer than k rows in all.

    Returns
    -------
    Approximation

    Examples
    --------
    >>> from fairopt.lowrank import pooled_svd
    >>> pooled_svd([[[3, 0]], [[0, 4]]], 1).cost
    3.0
    """
    matrices = read_group_matrices(groups)
    check_count("k", k, matrices[0].shape[1])
    components = stable_signs(np.linalg.svd(np.vstack(matrices), full_matrices=False).Vh[:k])
    return Approximation(components, fair_cost(matrices, components))


def pooled_svd_trap(n_groups: int, margin: float = 0.01) -> list[np.ndarray]:
    """Build groups in the plane on which the pooled SVD of rank 1 nearly loses its full √ℓ.

    All groups but the last are the row (1, 0). The last lies along the other axis and is just too
    short to outvote them. The ratio to the best cost is ``sqrt(1 + (1 - margin) * (ℓ - 1))``.

    Parameters
    ----------
    n_groups : int
        The number ℓ, at least 2.
    margin : float
        The share by which the last group's squared length falls short, between 0 and 1.

    Returns
    -------
    list of arrays of shape (1, 2)
    """
    if n_groups < 2 or not 0 < margin < 1:
        raise ValueError(f"Need n_groups >= 2 and 0 < margin < 1, not {n_groups} and {margin}.")
    last = np.array([[0, np.sqrt((1 - margin) * (n_groups - 1))]])
    return [*(np.array([[1.0, 0.0]]) for _ in range(n_groups - 1)), last]


def stable_signs(components: np.ndarray) -> np.ndarray:
    """Make the largest entry of each row positive, or the first of several that tie."""
    sizes = np.abs(components)
    leading = (sizes >= (1 - 1e-6) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    return components * np.sign(components[np.arange(len(components)), leading])[:, None]


def read_matrix(matrix: ArrayLike, name: str) -> np.ndarray:
    """Return a dense, finite matrix of floats, or raise an error that names it."""
    try:
        return check_array(unmasked(matrix), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a dense matrix of finite numbers. {error}") from None


def read_group_matrices(groups: Iterable[ArrayLike]) -> list[np.ndarray]:
    """Check that ``groups`` holds one or more matrices of one width."""
    if getattr(groups, "ndim", 3) != 3:
        raise ValueError("groups must be a list with one matrix for each group, not one table.")
    matrices = [read_matrix(A, f"groups[{i}]") for i, A in enumerate(groups)]
    widths = sorted({A.shape[1] for A in matrices})
    if len(widths) != 1:
        raise ValueError(f"groups must hold matrices of one width, but their widths are {widths}.")
    return matrices


def read_components(components: ArrayLike, matrices: list[np.ndarray]) -> np.ndarray:
    """Check that ``components`` is a matrix as wide as the groups."""
    V, d = read_matrix(components, "components"), matrices[0].shape[1]
    if V.shape[1] != d:
        raise ValueError(f"components has {V.shape[1]} columns, but the groups have {d}.")
    return V


def compress(matrices: list[np.ndarray]) -> list[np.ndarray]:
    """Rotate each group into at most d rows, which changes the error of no subspace."""
    return [np.asarray(np.linalg.qr(A, mode="r")) for A in matrices]
