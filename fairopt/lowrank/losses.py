"""Each group's loss in a given subspace, and the matrices that decide it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairopt._validation import check_choice, check_count, unmasked
from fairopt.lowrank._data.rows import read_rows, reserve
from fairopt.lowrank._data.scatter import Scatter
from fairopt.lowrank._data.storage import WORKING_MATRICES, group_scales
from fairopt.lowrank._solve.posing import given_centre, own_floors, projection_losses
from fairopt.lowrank._solve.problem import FLOORS


@dataclass(frozen=True)
class GroupMoments:
    """Group ``labels[i]`` loses ``offsets[i] - trace(V @ moments[i] @ V.T)``."""

    labels: pd.Index
    moments: np.ndarray
    offsets: np.ndarray


def group_losses(
    X: ArrayLike,
    components: ArrayLike,
    *,
    sensitive_features: ArrayLike,
    objective: str = "error",
    mean: ArrayLike | None = None,
) -> pd.Series:
    """Return each group's loss when its rows are projected onto any subspace.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
        The rows, which need not be those that the subspace was fitted to.
    components : array of shape (n_components, n_features)
        Orthonormal rows, such as the ``components_`` of scikit-learn's ``PCA``.
    sensitive_features : array of shape (n_samples,) or (n_samples, n_attributes)
        The group of each row.
    objective : {"error", "total", "excess", "variance"}
        The loss, as in :class:`~fairopt.FairPCA`.
    mean : array of shape (n_features,), optional
        A point that the subspace passes through; the origin if omitted.

    Returns
    -------
    pandas.Series
        The losses, by group label.

    Examples
    --------
    >>> from fairopt.lowrank import group_losses
    >>> group_losses([[3, 0], [0, 2]], [[1, 0]], sensitive_features=["a", "b"]).to_dict()
    {'a': 0.0, 'b': 4.0}
    """
    check_choice("objective", objective, FLOORS)
    rows = read_rows(X, sensitive_features)
    d = rows.X.shape[1]
    V = np.asarray_chkfinite(unmasked(components), dtype=float)
    centre = np.zeros(d) if mean is None else np.asarray_chkfinite(mean, dtype=float)
    if V.ndim != 2 or not V.size or V.shape[1] != d or centre.shape != (d,):
        raise ValueError(f"components must have shape (k, {d}) and mean shape ({d},), to match X.")
    if not np.allclose(V @ V.T, np.eye(len(V)), atol=1e-4):
        raise ValueError("components must have orthonormal rows: see scipy.linalg.orth.")
    # The QR step clears the rounding error of float32 components.
    return projection_losses(rows, np.linalg.qr(V.T).Q, centre, objective)


def group_moments(
    X: ArrayLike,
    *,
    sensitive_features: ArrayLike,
    objective: str = "error",
    n_components: int | None = None,
    center: bool = True,
) -> GroupMoments:
    """Return the matrices and offsets that :func:`solve_sdp` and :func:`solve_fair_subspace` take.

    Parameters
    ----------
    X, sensitive_features, objective, center
        As in :class:`~fairopt.FairPCA`.
    n_components : int, optional
        The rank. Only the offsets of ``"excess"`` depend on it.

    Returns
    -------
    GroupMoments
    """
    check_choice("objective", objective, FLOORS)
    rows = read_rows(X, sensitive_features)
    if objective == "excess":
        check_count("n_components", n_components, rows.X.shape[1])
    (n_groups, d), centre = (len(rows.labels), rows.X.shape[1]), given_centre(rows, center)
    job = f"The moments of {n_groups:,} group(s) of {d:,} features"
    reserve((n_groups + WORKING_MATRICES) * d * d, job, "Use fewer features, or FairPCA.fit.")
    scatter = Scatter.of(rows, centre)
    moments = scatter.products
    moments *= group_scales(objective, scatter.counts)[:, None, None]
    traces = np.trace(moments, axis1=1, axis2=2)
    floors = own_floors(rows, objective, scatter.centre, n_components or 1, traces)
    return GroupMoments(rows.labels, moments, traces - floors)
