"""Barik and Honorio's Algorithm 1: fit the coefficients, relabel the rows, repeat."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fairopt._validation import read_vector
from fairopt.errors import TooLargeError
from fairopt.regression.paper.problem import lasso, penalised_loss, read_problem
from fairopt.regression.paper.relaxation import loss_matrix

MAX_SDP_ROWS = 250


@dataclass(frozen=True)
class AlternationResult:
    """Where the alternation stopped, which need not be the global minimum.

    Attributes
    ----------
    w : ndarray of shape (n_features,)
        The coefficients, exactly zero off their support.
    z : ndarray of shape (n_samples,)
        The label of each row, -1 or +1.
    objective : float
        The objective at ``w`` and ``z``.
    history : ndarray of shape (n_rounds,)
        The objective after each round.
    stop_reason : {"converged", "max_iter"}
        Whether the labels stopped changing or the rounds ran out.
    """

    w: np.ndarray
    z: np.ndarray
    objective: float
    history: np.ndarray
    stop_reason: Literal["converged", "max_iter"]


def alternate(
    X: ArrayLike,
    y: ArrayLike,
    gamma: float,
    lam: float,
    *,
    z_step: Literal["sign", "sdp"] = "sign",
    z_start: ArrayLike | None = None,
    max_iter: int = 1000,
) -> AlternationResult:
    """Descend on ``mean((X @ w + gamma * z - y)**2) + lam * sum(abs(w))``, ``z`` in {-1, +1}.

    Each round solves the lasso for ``w`` and then chooses the best labels ``z``. This is the
    paper's algorithm: it neither scales the data nor fits an intercept, it can stop at a local
    minimum, and it labels the rows whether or not two groups exist. For your own data, use
    ``FairSparseRegression``.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The features.
    y : array-like of shape (n_samples,)
        The outcomes.
    gamma : float
        The shift of each group, in the units of ``y``.
    lam : float
        The weight of the penalty: twice scikit-learn's ``alpha``.
    z_step : {"sign", "sdp"}
        ``"sdp"`` solves the printed semidefinite programme with cvxpy and SCS, for at most 250
        rows. ``"sign"`` uses its exact solution, ``z = sign(y - X @ w)``.
    z_start : array-like of shape (n_samples,), optional
        The first labels, each from -1 to 1. The paper starts from zeros, the default.
    max_iter : int
        The largest number of rounds.

    Returns
    -------
    AlternationResult

    Examples
    --------
    >>> from fairopt.datasets import make_biased_regression
    >>> from fairopt.regression import alternate
    >>> data = make_biased_regression(200, 100, random_state=0)
    >>> result = alternate(data.X, data.y, gamma=2.0, lam=0.2)
    >>> result.stop_reason, bool((result.z == data.z).all())
    ('converged', True)
    """
    X, y = read_problem(X, y, gamma, lam)
    n = len(y)
    if z_step not in ("sign", "sdp"):
        raise ValueError(f'z_step must be "sign" or "sdp", not {z_step!r}.')
    if z_step == "sdp" and n > MAX_SDP_ROWS:
        raise TooLargeError(
            f'z_step="sdp" takes at most {MAX_SDP_ROWS} rows, and X has {n}. '
            'z_step="sign" solves the same step exactly, at any size.'
        )
    if not (isinstance(max_iter, Integral) and max_iter >= 1):
        raise ValueError(f"max_iter must be a whole number, 1 or more, not {max_iter!r}.")
    z = np.zeros(n) if z_start is None else read_vector(z_start, "z_start", n, "row of X")
    if np.abs(z).max() > 1:
        raise ValueError("Every entry of z_start must be from -1 to 1.")

    w = np.zeros(X.shape[1])
    history = []
    for _ in range(max_iter):
        w = lasso(X, y - gamma * z, lam, start=w)
        residuals = y - X @ w
        leaning = residuals if z_step == "sign" else _sdp_step(loss_matrix(X, y, w, gamma=gamma))
        # Either label suits a row with no leaning. It keeps the one it has, so ties cannot cycle.
        previous, z = z, np.where(np.where(leaning == 0, z, leaning) < 0, -1, 1)
        history.append(penalised_loss(residuals - gamma * z, w, lam))
        if np.array_equal(z, previous):
            return AlternationResult(w, z, history[-1], np.array(history), "converged")
    return AlternationResult(w, z, history[-1], np.array(history), "max_iter")


def _sdp_step(M: np.ndarray) -> np.ndarray:
    """Minimise trace(M Z) over correlation matrices Z, and read the labels off its first column."""
    import cvxpy as cp

    Z = cp.Variable(M.shape, PSD=True)
    # The diagonal only adds a constant. Without it, and at unit size, SCS works in any units.
    cost = M - np.diag(np.diag(M))
    cost /= np.abs(cost).max() or 1
    problem = cp.Problem(cp.Minimize(cp.vdot(cost, Z)), [cp.diag(Z) == 1])
    problem.solve(solver=cp.SCS)
    if Z.value is None:
        raise RuntimeError(f'SCS ended with status "{problem.status}". Use z_step="sign".')
    return np.asarray(Z.value)[1:, 0].round(6)
