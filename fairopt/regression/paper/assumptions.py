"""What Barik and Honorio's recovery theorem asks of the features and of the penalty."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from fairopt._validation import read_features


@dataclass(frozen=True)
class Assumptions:
    """The two assumptions, measured on a second-moment matrix H and a support S.

    Attributes
    ----------
    c_min : float
        The smallest eigenvalue of ``H[S, S]``. Assumption 1 asks that it be positive.
    incoherence : float
        The largest absolute row sum of ``H[not S, S] @ inv(H[S, S])``, infinite if there is no
        inverse. Assumption 2 asks that it be below 1, and calls the room left alpha.
    """

    c_min: float
    incoherence: float

    @property
    def hold(self) -> bool:
        """Whether both assumptions hold by more than rounding error."""
        return self.c_min > 0 and self.incoherence < 1 - 1e-9


def check_assumptions(X: ArrayLike, support: ArrayLike) -> Assumptions:
    """Measure Assumptions 1 and 2 on a sample, with ``H = X.T @ X / n_samples``.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The features. As in the paper, they are neither centred nor scaled.
    support : array-like
        The relevant features, as column numbers or a boolean mask such as ``w != 0``.

    Returns
    -------
    Assumptions

    Examples
    --------
    >>> from fairopt.datasets import make_biased_regression
    >>> from fairopt.regression import check_assumptions
    >>> samples = [make_biased_regression(n, 100, random_state=0) for n in (50, 500)]
    >>> [check_assumptions(data.X, data.w != 0).hold for data in samples]
    [False, True]
    """
    features = read_features(BaseEstimator(), X, reset=True)
    mask = read_support(support, features.shape[1])
    return _measure(features.T @ features[:, mask] / len(features), mask)


def check_population_assumptions(H: ArrayLike, support: ArrayLike) -> Assumptions:
    """Measure Assumptions 1 and 2 on the second moments ``H = E[x x']`` of a distribution.

    Parameters
    ----------
    H : array-like of shape (n_features, n_features)
        The covariance matrix, if the features have mean zero.
    support : array-like
        The relevant features, as column numbers or a boolean mask.

    Returns
    -------
    Assumptions
    """
    moments = read_features(BaseEstimator(), H, reset=True)
    rounding = 1e-7 * np.abs(moments).max()
    if moments.shape != moments.T.shape or np.abs(moments - moments.T).max() > rounding:
        raise ValueError("H must be square and symmetric. For a sample, use check_assumptions.")
    mask = read_support(support, len(moments))
    return _measure(moments[:, mask], mask)


def printed_lambda(
    n_samples: int, n_features: int, *, k: float = 0.15, rho: float = 1.0, alpha: float = 1.0
) -> float:
    """Return ``128 rho k sqrt(log d) / (alpha n)``, the penalty of the paper's experiments.

    It falls faster than the noise does, so in very large samples it lets false features in.

    Parameters
    ----------
    n_samples, n_features : int
        The shape (n, d) of the data.
    k : float
        The noise has standard deviation ``k / sqrt(log n)``. The defaults are Appendix M's.
    rho : float
        The features' sub-Gaussian parameter: 1 for standard normal features.
    alpha : float
        One minus the population's incoherence: 1 for independent features.

    Returns
    -------
    float
    """
    if not (n_samples >= 1 and n_features >= 2):
        raise ValueError("n_samples must be at least 1, and n_features at least 2.")
    if not (k > 0 and rho > 0 and 0 < alpha <= 1):
        raise ValueError("k and rho must be positive, and alpha above 0 and at most 1.")
    return float(128 * rho * k * np.sqrt(np.log(n_features)) / (alpha * n_samples))


def proof_lambda(
    n_samples: int, n_features: int, *, k: float = 0.15, rho: float = 1.0, alpha: float = 1.0
) -> float:
    """Return ``(128 rho k / alpha) sqrt(log(d) / n)``, the penalty that Lemma 11's proof needs.

    It is safe in very large samples and removes true features from small ones.

    Parameters
    ----------
    n_samples, n_features, k, rho, alpha
        As in :func:`printed_lambda`.

    Returns
    -------
    float
    """
    return (
        printed_lambda(n_samples, n_features, k=k, rho=rho, alpha=alpha) * float(n_samples) ** 0.5
    )


def read_support(support: ArrayLike, n_features: int) -> np.ndarray:
    """Return a support, given as column numbers or as a mask, as a mask."""
    given = np.asarray(support)
    if given.dtype == bool and given.shape == (n_features,) and given.any():
        return given
    mask = np.isin(np.arange(n_features), given)
    if given.dtype.kind in "iu" and 0 < given.size == mask.sum():
        return mask
    raise ValueError(
        f"support must name at least one feature, by distinct column numbers from 0 to "
        f"{n_features - 1} or by a boolean mask of length {n_features}, such as w != 0."
    )


def _measure(support_columns: np.ndarray, mask: np.ndarray) -> Assumptions:
    inside, across = support_columns[mask], support_columns[~mask]
    scales = np.sqrt(np.abs(np.diag(inside)))
    # Judge the rank on correlations, so that a feature in small units does not count as absent.
    if not scales.all() or np.linalg.matrix_rank(inside / np.outer(scales, scales)) < len(inside):
        return Assumptions(c_min=0.0, incoherence=np.inf)
    row_sums = np.abs(np.linalg.solve(inside, across.T)).sum(axis=0)
    return Assumptions(float(np.linalg.eigvalsh(inside)[0]), float(row_sums.max(initial=0)))
