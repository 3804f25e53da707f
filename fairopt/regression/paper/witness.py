"""The primal-dual witness: test whether a support and labels make a KKT point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairopt._validation import read_vector
from fairopt.regression.paper.assumptions import read_support
from fairopt.regression.paper.problem import lasso, read_problem
from fairopt.regression.paper.relaxation import lift, loss_matrix


@dataclass(frozen=True)
class KKTResiduals:
    """How far each KKT condition is from holding. All are zero at a KKT point.

    Attributes
    ----------
    stationarity_w : float
        The largest distance from minus the loss's gradient to the penalty's subdifferential.
    stationarity_Z : float
        The largest absolute entry of ``M(w) + diag(mu) - Lambda``.
    complementary_slackness : float
        The absolute value of ``trace(Lambda @ Z)``.
    primal_feasibility : float
        The largest distance of ``diag(Z)`` from 1. As an outer product, ``Z`` is semidefinite.
    dual_feasibility : float
        The largest distance of an eigenvalue of ``Lambda`` below 0.
    """

    stationarity_w: float
    stationarity_Z: float
    complementary_slackness: float
    primal_feasibility: float
    dual_feasibility: float


@dataclass(frozen=True)
class Witness:
    """A candidate solution of the relaxation, with its multipliers.

    Attributes
    ----------
    w : ndarray of shape (n_features,)
        The lasso on the given support and labels, zero elsewhere.
    Z, Lambda : ndarray of shape (n_samples + 1, n_samples + 1)
        The lifted labels, and the multiplier of the constraint that they be semidefinite.
    mu : ndarray of shape (n_samples + 1,)
        The multipliers of ``diag(Z) = 1``.
    subgradient : ndarray of shape (n_features,)
        The vector g that stationarity in ``w`` requires. It must lie in [-1, 1].
    margins : ndarray of shape (n_samples,)
        ``z * (y - X @ w)``. ``Lambda`` has one negative eigenvalue for each negative margin.
    second_eigenvalue : float
        The second smallest eigenvalue of ``Lambda``, positive exactly when every margin is.
    residuals : KKTResiduals
    holds : bool
        Whether ``abs(subgradient) < 1`` off the support and every margin is positive. The
        candidate is then a KKT point and a local minimum, but need not be the global one.
    """

    w: np.ndarray
    Z: np.ndarray
    mu: np.ndarray
    Lambda: np.ndarray
    subgradient: np.ndarray
    margins: np.ndarray
    second_eigenvalue: float
    residuals: KKTResiduals
    holds: bool


def primal_dual_witness(
    X: ArrayLike, y: ArrayLike, support: ArrayLike, z: ArrayLike, *, gamma: float, lam: float
) -> Witness:
    """Test a support and labels against the KKT conditions of ``<M(w), Z> + lam * sum(abs(w))``.

    The witness is a tool of analysis, not an estimator: it is told the answer. It builds the
    only ``w``, ``Z`` and multipliers that could go with that answer, and checks them.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The features. The matrices are dense, so the limit of :func:`loss_matrix` applies.
    y : array-like of shape (n_samples,)
        The outcomes.
    support : array-like
        The features allowed in ``w``, as column numbers or a boolean mask such as ``w != 0``.
    z : array-like of shape (n_samples,)
        The labels, -1 or +1.
    gamma, lam : float
        The shift of each group and the weight of the penalty, both positive.

    Returns
    -------
    Witness

    Examples
    --------
    >>> from fairopt.datasets import make_biased_regression
    >>> from fairopt.regression import primal_dual_witness
    >>> data = make_biased_regression(200, 100, random_state=0)
    >>> primal_dual_witness(data.X, data.y, data.w != 0, data.z, gamma=2.0, lam=0.2).holds
    True
    """
    X, y = read_problem(X, y, gamma, lam)
    n, d = X.shape
    mask, labels = read_support(support, d), read_vector(z, "z", n, "row of X")
    if gamma == 0 or lam == 0:
        raise ValueError("The witness needs gamma and lam to be positive.")

    Z = lift(labels)
    w = np.zeros(d)
    w[mask] = lasso(X[:, mask], y - gamma * labels, lam)
    M = loss_matrix(X, y, w, gamma=gamma)
    mu = -np.einsum("ij,ji->i", M, Z)

    unexplained = y - X @ w
    margins = labels * unexplained
    g = 2 * X.T @ (unexplained - gamma * labels) / (n * lam)
    # The closed form of M + diag(mu), so that the residual below compares two derivations.
    Lambda = np.diag(np.r_[margins.sum(), margins] * gamma / n)
    Lambda[0, 1:] = Lambda[1:, 0] = -unexplained * gamma / n
    eigenvalues = np.linalg.eigvalsh(Lambda)

    excess = np.where(w == 0, np.abs(g) - 1, np.abs(g - np.sign(w)))
    residuals = KKTResiduals(
        stationarity_w=float(lam * excess.max(initial=0)),
        stationarity_Z=float(np.abs(M + np.diag(mu) - Lambda).max()),
        complementary_slackness=float(abs(np.vdot(Lambda, Z))),
        primal_feasibility=float(np.abs(np.diag(Z) - 1).max()),
        dual_feasibility=float(max(0, -eigenvalues[0])),
    )
    holds = bool((np.abs(g[~mask]) < 1 - 1e-9).all() and (margins > 0).all())
    return Witness(w, Z, mu, Lambda, g, margins, float(eigenvalues[1]), residuals, holds)
