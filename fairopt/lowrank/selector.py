"""Column selection for the worst-off group, as a scikit-learn selector and as a function."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from fairopt._threads import one_blas_thread
from fairopt._validation import check_choice, check_count, unchanged_on_error
from fairopt.lowrank._data.labels import refuse_other_columns
from fairopt.lowrank._data.rows import GroupedRows, read_rows
from fairopt.lowrank._solve.columns import ColumnSearch, rebuild_losses
from fairopt.lowrank._solve.posing import given_centre
from fairopt.lowrank._solve.precision import cancels
from fairopt.lowrank.scoring import GroupEstimator

COLUMN_OBJECTIVES = ("error", "total", "relative")
# With more columns than this, BLAS threads speed the search up.
THREADED_COLUMNS = 1000


class FairColumnSelector(SelectorMixin, GroupEstimator):
    """Keep the columns that minimise the largest loss of any group.

    Each group rebuilds all its columns from the kept ones by least squares, with coefficients of
    its own. With ``E`` the residuals of a group of ``n`` rows:

    ============== ======================================================================
    ``"error"``    ``||E||^2 / n``
    ``"total"``    ``||E||^2``
    ``"relative"`` ``||E||`` over the group's least possible error at rank ``n_columns``
    ============== ======================================================================

    Under ``"relative"``, a group that rank ``n_columns`` fits exactly but no set of columns does
    has a huge ratio, and decides the choice alone. Merge such tiny groups.

    If there are only a few sets of columns, all are tried. Otherwise columns are added greedily and
    then exchanged until no single exchange helps, which need not reach the optimum:
    :func:`~fairopt.lowrank.select_columns` can check it on problems of moderate size.

    Parameters
    ----------
    n_columns : int
        The number of columns to keep.
    objective : {"error", "total", "relative"}
        The loss of a group.
    center : bool
        Whether to subtract the mean of all rows first.

    Attributes
    ----------
    support_ : array of shape (n_features,)
        True for the kept columns.
    mean_ : array of shape (n_features,)
        The pooled mean, or zeros without centring.
    group_losses_ : pandas.Series
        Each group's loss on the training rows.
    objective_ : float
        The largest group loss.

    Examples
    --------
    >>> import pandas as pd
    >>> from fairopt import FairColumnSelector
    >>> X = pd.DataFrame({"rent": [3, -3, 0, 0], "pay": [1, -1, 1, -1], "loan": [0, 0, 3, -3]})
    >>> selector = FairColumnSelector(n_columns=1).fit(X, sensitive_features=list("aabb"))
    >>> selector.get_feature_names_out().tolist()
    ['pay']
    """

    def __init__(
        self, n_columns: int = 2, *, objective: str = "error", center: bool = True
    ) -> None:
        self.n_columns = n_columns
        self.objective = objective
        self.center = center

    def fit(
        self, X: ArrayLike, y: None = None, *, sensitive_features: ArrayLike | None = None
    ) -> Self:
        """Choose the columns. The arguments are those of :meth:`fairopt.FairPCA.fit`."""
        with unchanged_on_error(self):
            rows = read_rows(X, sensitive_features, self)
            chosen, self.mean_, self._coefficients = _select(
                rows, self.n_columns, "auto", self.objective, self.center
            )
            self.support_ = np.isin(np.arange(rows.X.shape[1]), chosen.columns)
            self.group_losses_, self.objective_ = chosen.losses, chosen.objective
        return self

    def group_losses(self, X: ArrayLike, *, sensitive_features: ArrayLike) -> pd.Series:
        """Return each group's loss on any rows, using the coefficients that it had in training."""
        check_is_fitted(self)
        rows = read_rows(X, sensitive_features, self, self.group_losses_.index)
        refuse_other_columns(self.group_losses_.index, rows.labels)
        known = dict(zip(self.group_losses_.index, self._coefficients, strict=True))
        if unseen := [label for label in rows.labels if label not in known]:
            raise ValueError(
                f"The group {unseen[0]!r} had no training rows, so it has no coefficients. "
                "Stratify the split by group."
            )
        coefficients, kept = [known[label] for label in rows.labels], np.flatnonzero(self.support_)
        losses = rebuild_losses(rows, self.objective, self.mean_, kept, coefficients)
        return pd.Series(losses, rows.labels, name=self.objective)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


@dataclass(frozen=True)
class ColumnSelection:
    """The positions of the ``columns``, the ``losses`` by group, and the largest, ``objective``."""

    columns: np.ndarray
    losses: pd.Series
    objective: float


def select_columns(
    X: ArrayLike,
    n_columns: int,
    *,
    sensitive_features: ArrayLike,
    method: str = "swaps",
    objective: str = "error",
    center: bool = True,
) -> ColumnSelection:
    """Minimise the largest group loss over sets of columns, by one of three methods.

    Parameters
    ----------
    X, n_columns, sensitive_features, objective, center
        As in :class:`~fairopt.FairColumnSelector`.
    method : {"swaps", "greedy", "exact"}
        ``"greedy"`` adds the best column, one at a time, and lists them in that order.
        ``"swaps"`` then exchanges columns until no exchange helps, from several greedy starts.
        ``"exact"`` tries every set.

    Returns
    -------
    ColumnSelection

    Raises
    ------
    fairopt.errors.TooLargeError
        If ``"exact"`` would need more than about a minute.

    Examples
    --------
    >>> from fairopt.lowrank import select_columns
    >>> X = [[3, 1, 0], [0, 1, 3]]
    >>> select_columns(X, 1, sensitive_features=["a", "b"], method="exact", center=False).columns
    array([1])
    """
    check_choice("method", method, ("swaps", "greedy", "exact"))
    return _select(read_rows(X, sensitive_features), n_columns, method, objective, center)[0]


def _select(
    rows: GroupedRows, k: int, method: str, objective: str, center: bool
) -> tuple[ColumnSelection, np.ndarray, np.ndarray]:
    """Return the selection, the centre, and each group's coefficients on the sorted columns."""
    check_choice("objective", objective, COLUMN_OBJECTIVES)
    check_count("n_columns", k, rows.X.shape[1])
    search = ColumnSearch(rows, k, objective, given_centre(rows, center))
    with one_blas_thread(rows.X.shape[1] <= THREADED_COLUMNS):
        columns = getattr(search, method)()
    kept = np.sort(columns)
    coefficients, errors = search.regress(kept)
    coefficients[:, :, kept] = np.eye(k)
    losses = search.losses(errors)
    # A large column that the kept ones nearly rebuild leaves an error that only the rows show.
    if cancels(errors.max(), np.delete(search.diagonals, kept, axis=1).sum(axis=1).max()):
        losses = rebuild_losses(rows, objective, search.centre, kept, list(coefficients))
    series = pd.Series(losses, rows.labels, name=objective)
    return ColumnSelection(columns, series, float(losses.max())), search.centre, coefficients
