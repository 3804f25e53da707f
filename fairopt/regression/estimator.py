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
from fairopt.regression._fit.sampling import FEWEST_ROWS
from fairopt.regression._fit.table import Settings, fit_table
from fairopt.regression._inputs import read_sampling
from fairopt.regression.summary import Summary


class FairSparseRegression(RegressorMixin, BaseEstimator):
    """Fit ``y = intercept + X @ w + gamma * z + noise``, with sparse w and labels z = ±1.

    The labels may all be hidden, or some or all may be given to :meth:`fit`.

    The log-odds of z = +1 are sparse and linear in the features, and each group may have its own
    spread. The sparsity, the shift and the shape of the noise are all estimated. Hidden groups are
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
    coef_interval_ : ndarray of shape (n_features, 2)
        95% intervals, from the fit on every feature, so that selection cannot flatter them, and
        stretched if need be to hold ``coef_``. NaN for a feature that repeats others, and for all
        if the rows or clusters are too few, or the groups are only assumed.
    intercept_ : float
        The level midway between the groups.
    gamma_ : float
        Half the gap between the groups' means; 0 if there are no groups.
    gamma_interval_ : tuple of float
        Its 95% confidence interval. With labels it may start below 0: no gap is then shown.
    detectable_gap_ : float
        The gap, twice gamma, that these data would show about 4 times in 5: with labels, by an
        interval that excludes 0; without, as two peaks of equal size. Infinite if none would be.
    group_labels_ : tuple
        The given labels of z = -1 and of z = +1, the upper group; ``(-1, 1)`` without any.
    groups_found_ : bool
        Whether the data show two groups, or labels were given.
    evidence_ : fairopt.regression.Evidence
        The verdict, its strength, and notes on anything odd in the data.
    hidden_ : ndarray of shape (n_samples,)
        -1 or +1 for each training row, as given where known; all 0 if there are no groups.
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

    __metadata_request__fit = {"sensitive_features": True, "clusters": True, "sample_weight": True}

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

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sensitive_features: Any = None,
        clusters: Any = None,
    ) -> Self:
        """Fit the model, with whatever is known of the rows.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            Numeric and finite, with at least five rows. Sparse ``X`` is made dense, and is refused
            beyond 100 million entries.
        y : array of shape (n_samples,)
            The outcome.
        sample_weight : array of shape (n_samples,), optional
            Survey weights: how much of the population each row stands for. Only their ratios
            matter. Evidence and intervals count the rows, and fewer if the weights are uneven. If
            a weight counts independent rows that happen to be equal, repeat the row instead.
        sensitive_features : array of shape (n_samples,), optional
            The group of each row: two labels of any type, missing where it is unknown. The shift
            is then least squares on the labelled rows, with robust errors and, rows permitting,
            every feature as a control. The other rows join in only if they form two peaks that
            agree with the labels. Whether a row is labelled may depend on its group, but not on its
            outcome. If it depends on the features and the gap does too, the shift is that of the
            labelled rows: weight each by one over its chance of being labelled.
        clusters : array of shape (n_samples,), optional
            The person or firm of each row. Evidence and intervals then allow for the likeness of
            rows within a cluster.

        Returns
        -------
        self
        """
        self._check_settings()
        with unchanged_on_error(self):
            features = self._read(X, reset=True, ensure_min_samples=FEWEST_ROWS)
            n = features.shape[0]
            y = read_outcome(X, y, n)
            sampling, labels = read_sampling(X, n, sensitive_features, clusters, sample_weight)
            settings = Settings._make(getattr(self, name) for name in Settings._fields)
            result = fit_table(features, y, sampling, self._names(), settings)
            self.evidence_, self._groups = result.evidence, result.groups
            self.groups_found_ = result.evidence.verdict in ("two_groups", "labelled")
            self.group_labels_ = labels[:: result.sign]
            self.coef_, self.coef_interval_ = result.coef, result.coef_intervals
            self.gamma_, self.gamma_interval_ = result.gamma, result.gamma_interval
            self.intercept_, self.detectable_gap_ = result.intercept, result.detectable_gap
            gate = result.groups.gate if result.groups else NO_SLOPES
            self.membership_coef_ = gate.dense(len(self.coef_))
            known, guessed = result.sign * sampling.known, self._upper_probability(features, y)
            self.hidden_proba_ = np.where(known, known > 0, guessed)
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
        columns = self.coef_, *self.coef_interval_.T, self.membership_coef_
        headings = "coefficient", "95% from", "to", "membership log-odds"
        table = pd.DataFrame(dict(zip(headings, columns, strict=True)), index=self._names())
        table = table[(self.coef_ != 0) | (self.membership_coef_ != 0)]
        shown = [True, *2 * [np.isfinite(self.coef_interval_).any()], self.membership_coef_.any()]
        return Summary(
            self.evidence_,
            self.gamma_,
            self.gamma_interval_,
            (int((self.hidden_ == 1).sum()), int((self.hidden_ == -1).sum())),
            self.intercept_,
            table.loc[:, shown],
            self.detectable_gap_,
            self.group_labels_ if self.evidence_.verdict == "labelled" else None,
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
