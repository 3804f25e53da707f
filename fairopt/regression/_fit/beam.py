"""A beam search for the support, for samples too small for EM to find its own way.

The hardest signals have many coefficients of one size, because no feature stands out. So each
step adds one feature with a coefficient of fixed size, and the beam keeps the partial models
whose residuals look most like two peaks blurred by what is still unexplained.
"""

from collections.abc import Iterator
from math import atanh
from typing import NamedTuple

import numpy as np

from fairopt.regression._fit.design import Design

# Children scored exactly for each place in the beam, after ranking them to first order.
SHORTLIST = 4
# The budget, in multiplications, up to this many rows for each unit of log(d). More rows make the
# other starts surer, so beyond that it falls as this power: steeply, but never by a step.
WORK = 1.6e10
FEW_ROWS = 18
WORK_DECAY = 6
# Below this, rows could hardly show two groups if the features were known, and it falls likewise.
TOO_FEW_ROWS = 45
# What scoring a child costs for each row, what a step costs however narrow the beam, and what
# following up its result costs, in the same units.
SCORING_WORK, STEP_WORK, FOLLOW_UP_WORK = 800, 3e6, 6e7


class Guess(NamedTuple):
    """What a beam supposes, and the share of the budget that it may spend.

    ``bias_share`` is the share of y's variance that the groups explain, and ``density`` the
    number of features, over the most that the rows could reveal.
    """

    bias_share: float
    density: float
    effort: float
    upper_share: float = 0.5


# Cheap beams first. Wide ones go to the densest signals.
GUESSES = (
    *(Guess(bias, density, 0.01) for bias in (0.3, 0.15, 0.55) for density in (1, 0.6)),
    Guess(0.7, 1, 0.01),
    Guess(0.25, 0.9, 0.04, upper_share=0.2),
    Guess(0.25, 0.9, 0.04, upper_share=0.8),
    Guess(0.3, 1, 0.08),
    Guess(0.5, 0.8, 0.08),
    Guess(0.2, 1, 0.08),
    Guess(0.32, 1.05, 0.45),
)


def beam_starts(design: Design, y: np.ndarray) -> Iterator[np.ndarray]:
    """Rough coefficients from one beam after another, until the work budget is spent."""
    n, d = design.n, max(int(design.usable.sum()), 1)
    # With many rows for each feature, least squares finds them all.
    few = min(FEW_ROWS * np.log(d), 2 * d)
    left = budget = WORK * min(1, few / n, n / TOO_FEW_ROWS) ** WORK_DECAY
    densest = min(n / (1.25 * np.log(max(d, 2))), d / 2)
    for guess in GUESSES:
        sparsity, row_work = guess.density * densest, n * (design.d + SCORING_WORK)
        width = max(1, int(guess.effort * budget / (_steps(sparsity) * row_work)))
        left -= _steps(sparsity) * (width * row_work + STEP_WORK) + FOLLOW_UP_WORK
        if left < 0:
            return
        yield beam_search(design, y, guess, sparsity, width)


def _steps(sparsity: float) -> int:
    return int(1.2 * sparsity) + 1


def beam_search(
    design: Design, y: np.ndarray, guess: Guess, sparsity: float, width: int
) -> np.ndarray:
    """Return rough coefficients. ``y`` has mean square 1."""
    d = design.d
    step = float(0.9 * (1 - guess.bias_share) / sparsity) ** 0.5
    moves = np.ascontiguousarray(step * design.columns, dtype=np.float32)
    # Summed keys identify a model whatever the order in which its features came in.
    keys = np.random.default_rng(0).integers(2**62, size=d)
    residuals, names = y[None].astype(np.float32), np.zeros(1, np.int64)
    paths = np.zeros((1, 0), int)
    likelihood, field, gamma, variance = _two_peak_fit(residuals, guess)
    best_cost, best_path = np.inf, paths[0]

    for size in range(1, _steps(sparsity) + 1):
        pull = (residuals - gamma * (np.tanh(field) - (2 * guess.upper_share - 1))) / variance
        slopes = pull @ moves.T
        promise = np.abs(slopes)
        promise += (likelihood - np.einsum("ij,ij->i", pull, pull) * (step**2 / 2))[:, None]
        parents, features = np.divmod(_roughly_largest(promise, SHORTLIST * width), d)
        signs = np.where(slopes[parents, features] > 0, 1, -1).astype(np.int8)
        names, distinct = np.unique(names[parents] + signs * keys[features], return_index=True)
        parents, features, signs = parents[distinct], features[distinct], signs[distinct]

        residuals = residuals[parents] - signs[:, None] * moves[features]
        likelihood, field, gamma, variance = _two_peak_fit(residuals, guess)
        kept = np.argsort(-likelihood)[:width]
        residuals, names, likelihood = residuals[kept], names[kept], likelihood[kept]
        field, gamma, variance = field[kept], gamma[kept], variance[kept]
        paths = np.column_stack([paths[parents[kept]], (signs * (features + 1))[kept]])

        cost = size * np.log(d / size + 1) - likelihood[0]
        if cost < best_cost:
            best_cost, best_path = cost, paths[0]
    return step * np.bincount(np.abs(best_path) - 1, np.sign(best_path), minlength=d)


def _two_peak_fit(residuals: np.ndarray, guess: Guess) -> tuple[np.ndarray, ...]:
    """Each model's log-likelihood under two peaks whose width takes up the rest of its variance.

    ``field`` is half of each residual's log-odds of the upper peak.
    """
    n, mean_label = residuals.shape[1], 2 * guess.upper_share - 1
    total = np.einsum("ij,ij->i", residuals, residuals)[:, None] / n + 1e-6
    between = np.minimum(guess.bias_share, 0.85 * total)
    gamma, variance = np.sqrt(between / (1 - mean_label**2)), total - between
    field = residuals * (gamma / variance)
    field += mean_label * gamma**2 / variance + atanh(mean_label)
    size = np.abs(field)
    log_cosh = (size + np.log(1 + np.exp(-2 * size))) @ np.ones(n, np.float32)
    spread = np.log(variance) + (total + (1 + mean_label**2) * gamma**2) / variance
    return log_cosh - n / 2 * spread[:, 0], field, gamma, variance


def _roughly_largest(table: np.ndarray, count: int) -> np.ndarray:
    """Flat indices of about ``count`` top entries, cut at a level read off a sample of rows."""
    stride = max(1, len(table) // 64)
    sample = table[stride // 2 :: stride].ravel()
    rank = min(len(sample), max(1, count * len(sample) // table.size))
    return np.flatnonzero(table.ravel() >= np.partition(sample, -rank)[-rank])
