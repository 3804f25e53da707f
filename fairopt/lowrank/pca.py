"""Principal components for the worst-off group."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from fairopt._validation import (
    check_choice,
    check_count,
    read_features,
    unchanged_on_error,
    unmasked,
)
from fairopt.lowrank._data.rows import GroupedRows, read_rows
from fairopt.lowrank._data.storage import Storage, group_scales
from fairopt.lowrank._solve.posing import Stream, given_centre, pose, pose_chunk, projection_losses
from fairopt.lowrank._solve.problem import FLOORS, SubspaceProblem
from fairopt.lowrank._solve.subspace import solve
from fairopt.lowrank.paper.cost import stable_signs
from fairopt.lowrank.scoring import GroupEstimator


class FairPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GroupEstimator):
    """Find the subspace that minimises the largest loss of any group.

    With orthonormal rows ``V`` and a group's centred rows ``A``, of which there are ``n``:

    ============== ==========================================================
    ``"error"``    ``||A - A V'V||^2 / n``, the mean squared error
    ``"total"``    ``||A - A V'V||^2``, which large groups tend to decide
    ``"excess"``   ``"error"`` less that of the group's own best subspace
    ``"variance"`` ``-||A V'||^2 / n``, minus the variance kept
    ============== ==========================================================

    For two groups the result is optimal. For more it need not be, and ``gap_`` says how far from
    optimal it can be. The worst group never does worse than under PCA.

    Parameters
    ----------
    n_components : int
        The dimension of the subspace.
    objective : {"error", "total", "excess", "variance"}
        The loss of a group.
    center : bool
        Whether to subtract the mean of all rows. Sparse input stays sparse.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        Orthonormal rows in falling order of pooled variance, each with its largest entry positive.
        The first few are not, in general, the fair subspace of a lower rank.
    mean_ : array of shape (n_features,)
        The pooled mean, or zeros without centring.
    explained_variance_, explained_variance_ratio_ : arrays of shape (n_components,)
        The pooled variance along each component, and its share of the whole.
    group_losses_ : pandas.Series
        Each group's loss on the training rows.
    group_weights_ : pandas.Series
        The weights, summing to 1, whose best weighted loss is ``lower_bound_``.
    objective_ : float
        The largest group loss.
    lower_bound_ : float
        No subspace of this dimension has a smaller largest loss.
    gap_ : float
        ``objective_ - lower_bound_`` over the larger of their sizes; 0 if only rounding parts them.

    Examples
    --------
    >>> from fairopt import FairPCA
    >>> X = [[2, 0], [-2, 0], [2, 0], [-2, 0], [0, 2], [0, -2]]
    >>> pca = FairPCA(n_components=1).fit(X, sensitive_features=list("aaaabb"))
    >>> pca.group_losses_.round(6).to_dict(), pca.gap_
    ({'a': 2.0, 'b': 2.0}, 0.0)
    """

    __metadata_request__partial_fit = {"sensitive_features": True}
    _stream: Stream | None

    def __init__(
        self, n_components: int = 2, *, objective: str = "error", center: bool = True
    ) -> None:
        self.n_components = n_components
        self.objective = objective
        self.center = center

    def fit(
        self, X: ArrayLike, y: None = None, *, sensitive_features: ArrayLike | None = None
    ) -> Self:
        """Fit the subspace.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : None
            Ignored.
        sensitive_features : array of shape (n_samples,) or (n_samples, n_attributes)
            The group of each row; several columns mean their intersections. Required.

        Returns
        -------
        self
        """
        with unchanged_on_error(self):
            rows = self._read(X, sensitive_features)
            check_count("n_components", self.n_components, len(rows.codes), "n_samples")
            centre = given_centre(rows, self.center)
            return self._solve(*pose(rows, self.objective, centre, self.n_components))

    def partial_fit(
        self, X: ArrayLike, y: None = None, *, sensitive_features: ArrayLike | None = None
    ) -> Self:
        """Add a chunk of rows, and refit as if all the rows so far had been passed to :meth:`fit`.

        A group may first appear in any chunk. One square matrix is kept for each group. If huge
        columns nearly cancel, the first chunk must show it; otherwise ``gap_`` shows the digits
        that are lost.
        """
        with unchanged_on_error(self):
            first = not hasattr(self, "components_")
            if not first and self._stream is None:
                raise ValueError(
                    "partial_fit cannot continue this fit, which kept no moments because they "
                    "would outgrow the data. Pass every chunk to partial_fit, on a new FairPCA."
                )
            known, stream = (None, None) if first else (self.group_losses_.index, self._stream)
            rows = self._read(X, sensitive_features, known)
            posed = pose_chunk(rows, self.objective, self.center, self.n_components, stream)
            return self._solve(*posed)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the coordinates of the rows in the subspace. No group label is needed."""
        check_is_fitted(self)
        array = read_features(
            self, X, reset=False, accept_sparse=("csr", "csc"), dtype=[float, np.float32]
        )
        axes = self.components_.T.astype(array.dtype)
        scores = array @ axes
        scores -= self.mean_ @ axes
        return scores

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Return the points of the subspace with these coordinates, in the original features."""
        check_is_fitted(self)
        scores = check_array(unmasked(X), dtype=[float, np.float32])
        if scores.shape[1] != len(self.components_):
            raise ValueError(
                f"X has {scores.shape[1]} columns, not the {len(self.components_)} components."
            )
        points = scores @ self.components_.astype(scores.dtype)
        points += self.mean_
        return points

    def group_losses(self, X: ArrayLike, *, sensitive_features: ArrayLike) -> pd.Series:
        """Return each group's loss on any rows, such as held-out ones, by group label."""
        check_is_fitted(self)
        rows = read_rows(X, sensitive_features, self, self.group_losses_.index)
        return projection_losses(rows, self.components_.T, self.mean_, self.objective)

    def _read(
        self, X: ArrayLike, sensitive_features: ArrayLike | None, known: pd.Index | None = None
    ) -> GroupedRows:
        check_choice("objective", self.objective, FLOORS)
        rows = read_rows(X, sensitive_features, self, known)
        check_count("n_components", self.n_components, rows.X.shape[1])
        return rows

    def _solve(self, storage: Storage, problem: SubspaceProblem) -> Self:
        result = solve(problem)
        self.components_ = stable_signs(storage.lift(result.components))
        self.mean_ = storage.centre.copy()
        self.group_losses_ = pd.Series(result.losses, storage.labels, name=self.objective)
        self.group_weights_ = pd.Series(result.weights, storage.labels, name="weight")
        self.objective_ = result.objective
        self.lower_bound_ = result.lower_bound
        self.gap_ = result.gap

        whole = problem.pooled @ storage.moments.traces
        unit = (1 / group_scales(self.objective, storage.counts)).sum()
        self.explained_variance_ = result.variances * unit / max(storage.counts.sum() - 1, 1)
        self.explained_variance_ratio_ = result.variances / (whole or 1.0)
        self._n_features_out = self.n_components
        self._stream = None if storage.scatter is None else (storage.scatter, storage.rotation)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
