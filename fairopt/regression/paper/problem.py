"""The pieces that every solver of the regression problem shares."""

import warnings
from functools import partial
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path, lasso_path

from fairopt._validation import read_features, read_vector, refuse_misaligned

QUICK_SWEEPS = 1_000


def read_problem(
    X: ArrayLike, y: ArrayLike, gamma: float, lam: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Check a problem's data and settings, and return X and y as float arrays."""
    for name, value in {"gamma": gamma, "lam": lam}.items():
        if not (isinstance(value, Real) and 0 <= value < np.inf):
            raise ValueError(f"{name} must be a finite number, zero or more, not {value!r}.")
    refuse_misaligned(X, y, "y")
    features = read_features(BaseEstimator(), X, reset=True, order="F")
    return features, read_vector(y, "y", len(features), "row of X")


def column_norms(X: np.ndarray) -> np.ndarray:
    """The length of each column, or 1 for a column of zeros, so that it is safe to divide by."""
    return np.where(X.any(axis=0), np.linalg.norm(X, axis=0), 1.0)


def lasso(
    X: np.ndarray, target: np.ndarray, lam: float, start: np.ndarray | None = None
) -> np.ndarray:
    """Minimise ``mean((X @ w - target)**2) + lam * sum(abs(w))`` over ``w``."""
    if lam == 0:
        # Unit columns stop the rank cut-off from dropping a feature that is merely small.
        norms = column_norms(X)
        return np.linalg.lstsq(X / norms, target)[0] / norms
    alpha = lam / 2  # scikit-learn halves the squared error
    descend = partial(
        lasso_path,
        np.asfortranarray(X),
        np.ascontiguousarray(target),
        alphas=[alpha],
        precompute=False,
        check_input=False,
        tol=1e-12,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        first = None if start is None else start.copy()
        _, path, _, sweeps = descend(coef_init=first, max_iter=QUICK_SWEEPS, return_n_iter=True)
        if sweeps[0] < QUICK_SWEEPS:
            return path[:, 0]
        # Descent crawls on nearly dependent columns, and LARS does not. Its tolerance on alpha
        # is absolute, so it gets the problem in units that make alpha 1.
        w = lars_path(X, target / alpha, alpha_min=1, method="lasso", max_iter=10 * len(X))[2]
    return descend(coef_init=alpha * w[:, -1], max_iter=100 * QUICK_SWEEPS, tol=1e-8)[1][:, 0]


def penalised_loss(errors: np.ndarray, w: np.ndarray, lam: float) -> float:
    """The objective, given ``errors = y - X @ w - gamma * z``."""
    return float(errors @ errors / len(errors) + lam * np.abs(w).sum())
