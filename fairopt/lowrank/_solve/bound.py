"""The best lower bound: the largest value of the dual function g over the group weights.

g is maximised within a small space. The top eigenvectors of the weighted moments then show
whether the whole space would lower it. If so they join the space, and the step is repeated.
"""

import numpy as np

from fairopt.lowrank._solve.dual import DualPoint, evaluate, maximise_bound
from fairopt.lowrank._solve.problem import MOST_WEIGHTED, SubspaceProblem
from fairopt.lowrank._solve.space import MOST_WIDTHS, SearchSpace
from fairopt.lowrank._solve.spectrum import (
    SMALL_MATRIX,
    exact_eigenvectors,
    improve_eigenvectors,
    least_error,
)

# The relative accuracy to which the relaxation is solved.
ACCURACY = 1e-8
MOST_ROUNDS = 100


def best_bound(problem: SubspaceProblem, space: SearchSpace) -> tuple[DualPoint, float]:
    """Return the relaxation's solution within ``space``, and a bound proven in the whole space."""
    point, shortfall = _first_point(problem, space)
    if problem.d > SMALL_MATRIX:
        # An iteration finds the eigenvectors sooner, but it may miss one, so its bound needs proof.
        point, vectors, bound = _grow(problem, space, point, shortfall, exact=False)
        if bound is not None:
            return point, bound
        margin, weights = 10 * _tolerance(problem, point), point.weights
        proven = least_error(problem.moments.mix(weights), problem.k, margin, vectors)
        shortfall = point.bound - (proven - weights @ problem.floors)
        if shortfall <= margin:
            return point, point.bound - shortfall - margin
    point, _, bound = _grow(problem, space, point, shortfall, exact=True)
    assert bound is not None
    return point, bound


def _first_point(problem: SubspaceProblem, space: SearchSpace) -> tuple[DualPoint, float]:
    """Equal weights on the worst-off groups, and how far their bound may be from the best."""
    n_groups, cold = len(problem.floors), 1e-30 * (problem.moments.traces.max() or 1.0)
    point = evaluate(space.small, np.full(n_groups, 1 / n_groups), cold)
    shortfall = max(point.losses.max() - point.bound, cold)
    worst = np.argsort(-point.losses)[:MOST_WEIGHTED]
    weights = np.bincount(worst, minlength=n_groups) / len(worst)
    return point._replace(weights=weights, temperature=shortfall / 10), shortfall


def _grow(
    problem: SubspaceProblem, space: SearchSpace, point: DualPoint, shortfall: float, exact: bool
) -> tuple[DualPoint, np.ndarray, float | None]:
    """Return the last point, the top eigenvectors at its weights, and g there if it is known.

    ``shortfall`` is how far g in the whole space lies below g in the small one. While it is
    large, there is no use in maximising the latter precisely.
    """
    k, width, temperature, bound = problem.k, problem.width, point.temperature, None
    for rounds_left in range(MOST_ROUNDS, -1, -1):
        slack = 0 if space.is_whole or not rounds_left else shortfall / 20
        point = maximise_bound(space.small, point.weights, temperature, ACCURACY / 2, slack)
        vectors = space.basis @ point.vectors[:, :width]
        if space.is_whole:
            return point, vectors, point.bound

        mixture, tolerance = problem.moments.mix(point.weights), _tolerance(problem, point)
        # An iteration cannot resolve what is rounding error beside the largest eigenvalue.
        if exact := exact or tolerance < 1e-13 * k * (point.weights @ problem.moments.traces):
            vectors = exact_eigenvectors(mixture, k, width)
            bound = float(point.weights @ problem.losses(vectors[:, :k]))
            shortfall = point.bound - bound
        else:
            _, vectors, shortfall = improve_eigenvectors(
                mixture.multiply, vectors, k, tolerance / 100
            )

        is_best = not slack or (point.losses - problem.noise).max() - point.bound <= tolerance
        if (is_best and shortfall <= tolerance) or not rounds_left:
            break
        if shortfall <= tolerance:
            shortfall = 0
        else:
            if space.basis.shape[1] > (MOST_WIDTHS - 1) * width:
                space.narrow(point, 4 * width)
            space.add(vectors)
        temperature = max(point.temperature, shortfall / 100)
    return point, vectors, bound


def _tolerance(problem: SubspaceProblem, point: DualPoint) -> float:
    return ACCURACY * abs(point.bound) + point.weights @ problem.noise
