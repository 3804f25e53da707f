"""The poster's polynomial-time algorithms, which may use more than k components or columns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth

from fairopt._validation import Seed, check_count
from fairopt.lowrank.paper.cost import (
    Approximation,
    compress,
    fair_cost,
    read_components,
    read_group_matrices,
    stable_signs,
)
from fairopt.lowrank.paper.sketching import (
    dvoretzky_embedding,
    lewis_weights,
    sample_lewis_rows,
    select_lp_columns,
)


@dataclass(frozen=True)
class SampledColumns:
    """Group A is rebuilt as ``A[:, columns] @ coefficients``, with largest error ``cost``.

    ``refitted_cost`` is the largest error when each group fits coefficients of its own, as in
    :class:`~fairopt.FairColumnSelector`. Both are Frobenius norms, not squared.
    """

    columns: np.ndarray
    coefficients: np.ndarray
    cost: float
    refitted_cost: float


def bicriteria_approximation(
    groups: Iterable[ArrayLike],
    k: int,
    *,
    rank: int | None = None,
    p: float | None = None,
    sketch_size: int | None = None,
    random_state: Seed = None,
) -> Approximation:
    """Compete with the best fair cost at rank k, using a subspace of higher rank.

    With A the stacked groups, Gaussian G (one block a group) and H turn the groups' errors into
    one entrywise ℓp norm. S selects columns of GAH, T samples rows by Lewis weight, and the
    result spans the rows of ``(TGAHS)⁺ TGA``. At equal rank :class:`~fairopt.FairPCA` is better.

    Parameters
    ----------
    groups : list of ℓ arrays of shape (n_i, d)
        The matrices ``A_i``. Nothing is centred.
    k : int
        The rank to compete with.
    rank : int, optional
        The most components to return. If omitted the column selection runs to its end, which
        takes about ``2k log2(sketch_size / k)`` columns and so can fill all d dimensions.
    p : float, optional
        From 1 to 32. The default, ``max(2, log2(ℓ))``, keeps the ℓp norm of the groups' errors
        within twice the largest.
    sketch_size : int, optional
        The rows in each block of G, the columns of H and the rows of T. The default is 50, or
        four times the larger of ``rank`` and 2k if that is more.
    random_state : int or Generator, optional

    Returns
    -------
    Approximation

    Examples
    --------
    >>> import numpy as np
    >>> from fairopt.lowrank import bicriteria_approximation, pooled_svd
    >>> groups = [np.diag([9, 0, 0.1, 0.1]), np.diag([0, 3, 0.1, 0.1])]
    >>> result = bicriteria_approximation(groups, 1, rank=2, random_state=0)
    >>> result.components.shape, result.cost < pooled_svd(groups, 1).cost
    ((2, 4), True)
    """
    # A rotated Gaussian is Gaussian, so compressing leaves the distribution of GA as it was.
    matrices, rng = compress(read_group_matrices(groups)), np.random.default_rng(random_state)
    d = matrices[0].shape[1]
    check_count("k", k, d)
    if rank is not None:
        check_count("rank", rank, d)
    p = max(2.0, np.log2(len(matrices))) if p is None else p
    size = max(50, 8 * k, 4 * (rank or 0)) if sketch_size is None else sketch_size
    if size < max(k, rank or 0):
        raise ValueError(f"sketch_size must be at least k and rank, but it is {size}.")

    GA = np.vstack([dvoretzky_embedding(size, len(A), p, rng) @ A for A in matrices])
    GAH = GA @ dvoretzky_embedding(size, d, p, rng).T
    GAHS = GAH[:, select_lp_columns(GAH, k, p, rank, rng)]
    rows, scales = sample_lewis_rows(GAHS, size, p, rng)
    # An orthonormal basis of TGAHS gives the same row space as its pseudo-inverse, more stably.
    V = orth(scales[:, None] * GAHS[rows]).T @ (scales[:, None] * GA[rows])
    components = stable_signs(orth(V.T).T) if V.any() else np.eye(1, d)
    return Approximation(components, fair_cost(matrices, components))


def sample_columns(
    groups: Iterable[ArrayLike], components: ArrayLike, n_columns: int, random_state: Seed = None
) -> SampledColumns:
    """Turn a fair subspace V into a choice of columns, by sampling V's leverage scores.

    Columns are drawn with replacement until ``n_columns`` different ones have come up. With S the
    rescaled sample, each group A is rebuilt as ``AS (VS)⁺ V``.

    Parameters
    ----------
    groups : list of arrays of shape (n_i, d)
        The matrices ``A_i``.
    components : array of shape (t, d)
        The matrix V. The poster takes it from :func:`bicriteria_approximation`.
    n_columns : int
        How many columns to keep. The guarantee needs about ``t log t``. Fewer come back only if
        V uses fewer.
    random_state : int or Generator, optional

    Returns
    -------
    SampledColumns

    Examples
    --------
    >>> from fairopt.lowrank import bicriteria_approximation, sample_columns
    >>> groups = [[[1, 2, 0], [2, 4, 0]], [[0, 0, 5]]]
    >>> V = bicriteria_approximation(groups, 1, rank=2, random_state=0).components
    >>> chosen = sample_columns(groups, V, 2, random_state=0)
    >>> chosen.columns.tolist(), round(chosen.cost, 9)
    ([1, 2], 0.0)
    """
    matrices, rng = compress(read_group_matrices(groups)), np.random.default_rng(random_state)
    V = read_components(components, matrices)
    check_count("n_columns", n_columns, V.shape[1])
    if not V.any():
        raise ValueError("components is all zeros, so no column has any leverage.")
    V, scores = orth(V.T).T, lewis_weights(V.T, 2)

    # Let each column come up at a rate equal to its score: then no draw need be made one by one.
    useful = np.flatnonzero(scores > 1e-12)
    first_seen = rng.exponential(1 / scores[useful])
    drawn = np.sort(np.argsort(first_seen)[:n_columns])
    columns, waits = useful[drawn], first_seen[drawn].max() - first_seen[drawn]
    scales = np.sqrt((1 + rng.poisson(scores[columns] * waits)) / scores[columns])

    coefficients = scales[:, None] * (np.linalg.pinv(V[:, columns] * scales, rtol=1e-12) @ V)
    shared = max(np.linalg.norm(A - A[:, columns] @ coefficients) for A in matrices)
    own = max(
        np.linalg.norm(A - A[:, columns] @ np.linalg.lstsq(A[:, columns], A)[0]) for A in matrices
    )
    return SampledColumns(columns, coefficients, float(shared), float(own))
