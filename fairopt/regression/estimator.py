"""The scikit-learn estimator for sparse regression with a hidden two-group shift."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fairopt._validation import check_choice, read_features, read_outcome, unchanged_on_error
from fairopt.regression._fit.model import NO_SLOPES
from fairopt.regression._fit.table import Settings, fit_table
from fairopt.regression.summary import Summary

FEWEST_ROWS = 5


class FairSparseRegression(RegressorMixin, BaseEstimator):
    """Fit ``y = intercept + X @ w + gamma * z + noise``, with sparse w and hidden z = ±1.

    The log-odds of z = +1 are sparse and linear in the features, and each group may have its own
    spread. The sparsity, the shift and the shape of the noise are all estimated. Groups are
    reported only if they explain the residuals better than one peak could, however skewed,
    heavy-tailed or flat, and a valley lies between them; otherwise the fit is a plain sparse
    regression. The fit is deterministic and does not depend on units. It is the best that a
    search found, with no certificate of optimality.

    A row with a wild cell in X, such as an age typed 100 times too large, is left out of the fit,
    and a note in ``evidence_`` names the cell.

    Parameters
    ----------
    gamma : float, optional
        Half the distance between the groups, in the units of y. Estimated if omitted. Giving it
        does not assert that the groups exist.
    fit_intercept : bool
        Whether to estimate an intercept. The verdict and the labels do not depend on it.
    redlining : bool
        Let the log-odds of membership be a sparse linear function of the features, where the
        data call for it. Otherwise the coefficients absorb part of the shift.
    assume_groups : bool
        Fit two groups whatever the evidence. Use it only if you know from elsewhere that they
        exist: any data can be split in two. ``groups_found_`` and ``evidence_`` still say what
        the data show by themselves, and without their support ``gamma_interval_`` starts at 0.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The coefficients, exactly zero off the selected features.
    intercept_ : float
        The level midway between the groups.
    gamma_ : float
        Half the gap between the groups' means; 0 if there are no groups.
    gamma_interval_ : tuple of float
        Its 95% confidence interval, for independent rows and given the selected features.
    groups_found_ : bool
        Whether the data show two groups.
    evidence_ : fairopt.regression.Evidence
        The verdict, its strength, and notes on anything odd in the data.
    hidden_ : ndarray of shape (n_samples,)
        -1 or +1 for each training row; all 0 if there are no groups.
    hidden_proba_ : ndarray of shape (n_samples,)
        P(z = +1) for each training row; all 0.5 if there are no groups.
    membership_coef_ : ndarray of shape (n_features,)
        The change in the log-odds of z = +1 for one unit of each feature.

    Examples
    --------
    >>> from fairopt import FairSparseRegression
    >>> from fairopt.datasets import make_biased_regression
    >>> data = make_biased_regression(100, 200, random_state=0)
    >>> model = FairSparseRegression().fit(data.X, data.y)
    >>> model.groups_found_, round(model.gamma_, 1), bool((model.hidden_ == data.z).all())
    (True, 2.0, True)
    """

    def __init__(
        self,
        gamma: float | None = None,
        *,
        fit_intercept: bool = True,
        redlining: bool = True,
        assume_groups: bool = False,
    ) -> None:
        self.gamma = gamma
        self.fit_intercept = fit_intercept
        self.redlining = redlining
        self.assume_groups = assume_groups

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to numeric, finite ``X`` and ``y`` of at least five rows.

        Sparse ``X`` is made dense, and is refused beyond 100 million entries.
        """
        self._check_settings()
        with unchanged_on_error(self):
            features = self._read(X, reset=True, ensure_min_samples=FEWEST_ROWS)
            y = read_outcome(X, y, features.shape[0])
            settings = Settings._make(getattr(self, name) for name in Settings._fields)
            result = fit_table(features, y, self._names(), settings)
            self.evidence_, self._groups = result.evidence, result.groups
            self.groups_found_ = result.evidence.verdict == "two_groups"
            self.coef_, self.intercept_ = result.coef, float(result.intercept)
            self.gamma_, self.gamma_interval_ = float(result.gamma), result.gamma_interval
            gate = result.groups.gate if result.groups else NO_SLOPES
            self.membership_coef_ = gate.dense(len(self.coef_))
            self.hidden_proba_ = self._upper_probability(features, y)
            self.hidden_ = self._labels(self.hidden_proba_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the outcome with the bias removed: the same for either group."""
        check_is_fitted(self)
        return _times(self._read(X, reset=False), self.coef_) + self.intercept_

    def predict_hidden_proba(self, X: Any, y: Any) -> np.ndarray:
        """P(z = +1) for rows whose outcome is known; 0.5 if there are no groups."""
        check_is_fitted(self)
        features = self._read(X, reset=False)
        return self._upper_probability(features, read_outcome(X, y, features.shape[0]))

    def predict_hidden(self, X: Any, y: Any) -> np.ndarray:
        """The likelier label, -1 or +1, for rows whose outcome is known; 0 without groups."""
        return self._labels(self.predict_hidden_proba(X, y))

    def summary(self) -> Summary:
        """The evidence, the shift, the group sizes and the selected features, ready to print."""
        check_is_fitted(self)
        names = self._names()
        table = pd.DataFrame(
            {"coefficient": self.coef_, "membership log-odds": self.membership_coef_}, index=names
        )
        table = table if self.membership_coef_.any() else table[["coefficient"]]
        sizes = int((self.hidden_ == 1).sum()), int((self.hidden_ == -1).sum())
        return Summary(
            self.evidence_,
            self.gamma_,
            self.gamma_interval_,
            sizes,
            self.intercept_,
            table[table.any(axis=1)],
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _read(self, X: Any, **options: Any) -> Any:
        return read_features(self, X, accept_sparse="csr", dtype=[float, np.float32], **options)

    def _check_settings(self) -> None:
        gamma = self.gamma
        if gamma is not None and not (isinstance(gamma, Real) and 0 < float(gamma) < np.inf):
            raise ValueError(f"gamma must be a positive number, or None, not {gamma!r}.")
        for name in Settings._fields[1:]:
            check_choice(name, getattr(self, name), (True, False))

    def _names(self) -> list[str]:
        unnamed = (f"x{j}" for j in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _upper_probability(self, X: Any, y: np.ndarray) -> np.ndarray:
        if self._groups is None:
            return np.full(len(y), 0.5)
        return self._groups.upper_probability(X.T, y)

    def _labels(self, probability: np.ndarray) -> np.ndarray:
        return np.where(probability > 0.5, 1, -1) * (self._groups is not None)


def _times(X: Any, coef: np.ndarray) -> np.ndarray:
    """``X @ coef``. Few columns matter, and float32 input would otherwise be copied whole."""
    used = np.flatnonzero(coef)
    return X[:, used] @ coef[used] if X.dtype != float or 10 * len(used) < len(coef) else X @ coef
