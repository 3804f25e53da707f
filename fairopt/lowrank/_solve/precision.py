"""All that is done about cancellation, when a few directions hold nearly all of the variance.

The error left at rank k is then a small difference of large sums. It can still be computed if
the large directions are coordinates, because then they spoil only their own rows and columns of
the moments. ``rotation`` makes them so, and the other functions avoid the difference.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from fairopt.lowrank._data.moments import Mixture, Moments, RowMixture
from fairopt.lowrank._data.rows import has_room

# A difference this much smaller than its terms has lost too many digits to be used.
CANCELLATION = 1e-6
# Errors are read off many times in a search, so there a difference must keep more digits.
SAFE_DIFFERENCE = 1e-3
# The relative rounding error of a sum of products.
ROUNDING = 1e-15


def cancels(difference: float, total: float) -> bool:
    return bool(difference < CANCELLATION * total)


def rotation(moments: Moments, pooled: np.ndarray, tail: float, n_rows: int) -> Any:
    """A sparse orthogonal matrix that turns large columns which nearly cancel onto their axes.

    Two amounts and their total are such columns. ``tail`` is the pooled error at rank k, as far
    as it is known. Return None if there are none.
    """
    variances = pooled @ moments.diagonals
    d, tail = len(variances), max(tail, ROUNDING * variances.sum())
    large = np.flatnonzero(tail < 10 * CANCELLATION * variances)
    # Turned columns are dense. Without room for them, ``blur`` widens the certificate instead.
    if len(large) < 2 or not has_room(4 * len(large) * max(n_rows, d)):
        return None
    axes = sparse.eye_array(d, format="csc")[:, large].toarray()
    gram = moments.mix(pooled).multiply(axes)[large]
    sizes = np.sqrt(variances[large])
    if not cancels(np.linalg.eigvalsh(gram / np.outer(sizes, sizes))[0], 1.0):
        return None
    order = np.r_[large, np.setdiff1d(np.arange(d), large)]
    blocks = [spectrum(gram, 1)[1], sparse.eye_array(d - len(large))]
    return sparse.csr_array(sparse.block_diag(blocks))[np.argsort(order)]


def spectrum(matrix: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return falling eigenvalues and their vectors, accurate even in the tail after the k-th."""
    values, vectors = np.linalg.eigh(matrix)
    if not 0 < k < len(values) or not cancels(values[:-k].sum(), values[-1]):
        return values[::-1], vectors[:, ::-1]
    # The singular values of a Cholesky factor span half as many orders of magnitude.
    _, singular, right = np.linalg.svd(pivoted_cholesky(matrix, 1e-27 * values[-1]))
    return np.pad(singular**2, (0, len(matrix) - len(singular))), right.T


def precise_spectrum(mixture: Mixture, gram: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The spectrum of ``mixture.gram()``. Products of rows have no large coordinates to spare."""
    if isinstance(mixture, RowMixture) and mixture.is_wide:
        _, singular, right = np.linalg.svd(mixture.triangle())
        return singular**2, right.T
    return spectrum(gram, k)


def pivoted_cholesky(matrix: np.ndarray, negligible: float) -> np.ndarray:
    """Return R with R.T @ R = matrix but for a negligible diagonal. SciPy has no wrapper for it."""
    factor, pivots, rank, _ = lapack.dpstrf(matrix, tol=negligible)
    return np.triu(factor[:rank])[:, np.argsort(pivots)]


def errors_outside(moments: Moments, basis: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Return ``moments.errors(basis)``, from ``inside = between(basis, basis)`` if that is safe."""
    traces = moments.traces
    if basis.shape[0] == basis.shape[1]:
        return np.zeros_like(traces)
    errors = traces - np.trace(inside, axis1=1, axis2=2)
    return errors if np.all(errors >= SAFE_DIFFERENCE * traces) else moments.errors(basis)


def blur(moments: Moments, basis: np.ndarray) -> np.ndarray:
    """Return how far the rounding of the moments themselves can move each group's error."""
    return ROUNDING * moments.diagonals @ (1 - (basis**2).sum(axis=1)).clip(0)


def rounding_error(moments: Moments, k: int) -> np.ndarray:
    """Return the error at rank k that each group's moments cannot tell from zero."""
    diagonals, traces = moments.diagonals, moments.traces
    finest = np.where(diagonals > 0, diagonals, traces[:, None]).min(axis=1)
    return 1e-13 * (np.sort(diagonals)[:, :-k].sum(axis=1) + finest) + 1e-26 * traces
