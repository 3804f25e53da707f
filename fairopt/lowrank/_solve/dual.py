"""Maximise the lower bound over group weights by Newton's method, for small matrices.

Here the loss of group i is ``offsets[i] + <stack[i], I - P>`` for a projection P. The bound has a
kink wherever eigenvalues k and k + 1 meet, so each eigenvector gets a share of P from a logistic
curve, which sharpens as a temperature falls. Those shares also make P feasible for the
semidefinite relaxation, so every step knows how far it is from the optimum.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit, exprel

from fairopt.lowrank._solve.precision import spectrum


@dataclass(frozen=True)
class SmallProblem:
    """The groups' moments in a subspace, their other losses, and the rounding error of each."""

    stack: np.ndarray
    offsets: np.ndarray
    noise: np.ndarray
    k: int

    def mix(self, weights: np.ndarray) -> np.ndarray:
        return (weights @ self.stack.reshape(len(weights), -1)).reshape(self.stack.shape[1:])

    def losses(self, dropped: np.ndarray) -> np.ndarray:
        """Return each group's loss when ``dropped @ dropped.T`` is I - P."""
        flat = self.stack.reshape(len(self.stack), -1)
        return self.offsets + flat @ (dropped @ dropped.T).ravel()


class DualPoint(NamedTuple):
    """Group weights with their bound, and the relaxed solution that they imply."""

    weights: np.ndarray
    temperature: float
    vectors: np.ndarray
    logits: np.ndarray
    losses: np.ndarray
    bound: float
    smoothed: float

    @property
    def shares(self) -> np.ndarray:
        return expit(self.logits)


def maximise_bound(
    problem: SmallProblem, weights: np.ndarray, temperature: float, accuracy: float, slack: float
) -> DualPoint:
    """Close the relaxation's duality gap to ``accuracy`` times the bound, plus ``slack``."""
    point = evaluate(problem, weights, temperature)
    for _ in range(200):
        worst, average = (point.losses - problem.noise).max(), point.weights @ point.losses
        noise = point.weights @ problem.noise + 1e-14 * abs(point.bound)
        tolerance = accuracy * abs(point.bound) + slack + noise
        if worst - point.bound <= tolerance:
            break
        blur = average - point.bound
        cooling = 0.1 if worst - average <= 100 * blur and blur > tolerance / 4 else 1.0
        step = _newton_step(problem, point, cooling)
        if cooling < 1:
            point = evaluate(problem, point.weights, cooling * point.temperature)
        # A step that anticipates cooling need not point uphill, so it gets few chances.
        for length in 0.3 ** np.arange(25 if cooling == 1 else 2):
            trial = evaluate(problem, point.weights + length * step, point.temperature)
            if trial.smoothed >= point.smoothed - noise:
                break
        else:
            trial = point
        stalled = cooling == 1 and trial.smoothed <= point.smoothed + noise
        if stalled and trial.losses.max() >= point.losses.max():
            break
        point = trial
    return point


def evaluate(problem: SmallProblem, weights: np.ndarray, temperature: float) -> DualPoint:
    """Decompose the weighted moments and share k among the eigenvectors."""
    k = problem.k
    values, vectors = spectrum(problem.mix(weights), k)
    logits = (values - values[k] - (values[k - 1] - values[k]) / 2) / temperature
    for _ in range(20 if logits[k - 1] < 40 else 0):
        missing, extra = expit(-logits[:k]), expit(logits[k:])
        below, above = missing.sum(), extra.sum()
        shift = np.log(below / above) / (2 - missing @ missing / below - extra @ extra / above)
        logits += shift
        if abs(shift) < 1e-6:
            break
    bound = weights @ problem.offsets + values[k:].sum()
    softness = np.logaddexp(0, -logits[:k]).sum() + np.logaddexp(0, logits[k:]).sum()
    losses = problem.losses(vectors * np.sqrt(expit(-logits)))
    smoothed = bound - temperature * softness
    return DualPoint(weights, temperature, vectors, logits, losses, bound, smoothed)


def working_set(weights: np.ndarray, losses: np.ndarray) -> np.ndarray | slice:
    """Select the groups that have weight, or are among the next to deserve some."""
    if len(weights) <= 64:
        return slice(None)
    return np.union1d(np.flatnonzero(weights), np.argsort(-losses)[:64])


def simplex_step(weights: np.ndarray, slopes: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Maximise ``slopes @ step - step @ curvature @ step / 2``, keeping weights on the simplex."""
    slopes = slopes - weights @ slopes
    # The damping fades at the optimum, where the groups with weight have equal slopes.
    damping = 0.01 * (np.abs(slopes) + max(slopes.max(), 0)) + 1e-12 * curvature.diagonal()
    if not damping.all():
        return np.zeros_like(weights)
    root = np.linalg.cholesky(curvature + np.diag(damping))
    # The answer is the point of a convex hull nearest the origin: non-negative least squares.
    corners = root.T - (weights @ root + np.linalg.solve(root, slopes))[:, None]
    system = np.ones((len(weights) + 1, len(weights)))
    system[1:] = corners / (np.abs(corners).max(axis=0).min() or 1.0)
    solution = nnls(system, np.eye(len(system), 1).ravel(), maxiter=30 * len(weights))[0]
    return solution / solution.sum() - weights


def _newton_step(problem: SmallProblem, point: DualPoint, cooling: float) -> np.ndarray:
    """Return the step to the optimum at ``cooling`` times the present temperature."""
    groups = working_set(point.weights, point.losses)
    logits, shares = point.logits, point.shares
    held = np.count_nonzero(logits > -20) if logits[problem.k - 1] < 20 else problem.k
    coupling = point.vectors[:, :held].T @ problem.stack[groups] @ point.vectors
    # How fast P turns between two eigenvectors: the divided difference of their shares.
    higher, lower = np.maximum(logits[:held, None], logits), np.minimum(logits[:held, None], logits)
    response = expit(higher) * expit(-lower) * exprel(lower - higher) / point.temperature
    response[:, held:] *= 2

    slopes = point.losses[groups]
    own = np.arange(held)
    spread = (shares * expit(-logits))[:held]
    if spread.any():
        # The shares must keep summing to k, so only their changes relative to each other count.
        coupling[:, own, own] -= (coupling[:, own, own] @ (spread / spread.sum()))[:, None]
        slopes = slopes - (1 - cooling) * coupling[:, own, own] @ (spread * logits[:held])
    scaled = (coupling * np.sqrt(response)).reshape(len(coupling), -1)
    step = np.zeros_like(point.weights)
    step[groups] = simplex_step(point.weights[groups], slopes, scaled @ scaled.T)
    return step
