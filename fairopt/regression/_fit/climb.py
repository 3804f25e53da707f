"""Climb from a rough model to the nearest peak of the score."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from math import exp, log

import numpy as np
from scipy.optimize import minimize

from fairopt.regression._fit.model import Model, Parameters, Slopes
from fairopt.regression._fit.score import SMALLEST_NOISE, Fit, Problem, prior, scored
from fairopt.regression._fit.subset import select_subset

# Beyond these the density cannot be computed in floating point.
LOWEST = np.array(Parameters(-np.inf, -np.inf, -np.inf, log(SMALLEST_NOISE), -5, -3, -5, -8))
HIGHEST = np.array(Parameters(np.inf, np.inf, np.inf, 20, 5, 3, 8, 4))
# Two groups side by side are each half as wide as one, and must not win by their sharper edges.
HIGHEST_FOR_GROUPS = np.array(Parameters(*HIGHEST)._replace(log_flatness=2.7))
# Tuning ends when a step would gain this many nats: in all for the final fit, and for each thousand
# rows during the search. A climb ends when a round gains this many times that.
TOLERANCE = 0.1
WORTHWHILE = 5
ROUNDS = 10
STEPS = 15
# Each of several starts takes this many steps before the best goes on alone.
HEAT_STEPS = 5
# The curvature only guides the steps, so between one and two times this many rows will do.
CURVATURE_ROWS = 4000


class Coordinates:
    """A model's free numbers as one vector: its constants, then its slopes."""

    def __init__(self, problem: Problem, model: Model) -> None:
        self.model, self.highest = model, HIGHEST_FOR_GROUPS if model.grouped else HIGHEST
        self.free = [k for k, name in enumerate(Parameters._fields) if name not in model.fixed]
        self.columns = [problem.design.columns[each.features] for each in model.slopes]
        ends = np.cumsum([len(self.free), *map(len, self.columns)])
        self.places = [slice(*pair) for pair in pairwise(ends)]
        whole = np.concatenate([model.constants, *(each.coef for each in model.slopes)])
        kept = [*self.free, *range(len(model.constants), len(whole))]
        self.start = whole[kept]
        self.prior_mean, self.precision = (each[kept] for each in prior(model))

    def model_at(self, point: np.ndarray) -> Model:
        mean, gap, gate = (
            Slopes(each.features, point[place])
            for each, place in zip(self.model.slopes, self.places, strict=True)
        )
        constants = Parameters(*self._constants(point))
        return replace(self.model, constants=constants, mean=mean, gap=gap, gate=gate)

    def parameters_at(self, point: np.ndarray) -> Parameters:
        values = self._constants(point)
        for which, (columns, place) in enumerate(zip(self.columns, self.places, strict=True)):
            if len(columns):
                values[which] = values[which] + point[place] @ columns
        return Parameters(*values)

    def by_row(self, gradient: np.ndarray, every: int = 1) -> np.ndarray:
        """The chain rule, from each row's derivatives in its parameters to those in the vector."""
        gradient = gradient[:, ::every]
        slopes = (each[:, ::every] * by for each, by in zip(self.columns, gradient, strict=False))
        return np.vstack([gradient[self.free], *slopes])

    def summed(self, gradient: np.ndarray, point: np.ndarray) -> np.ndarray:
        """The sum of ``by_row`` over the rows. A constant that is out of range has no effect."""
        constants = point[: len(self.free)]
        within = (LOWEST[self.free] <= constants) & (constants <= self.highest[self.free])
        slopes = (columns @ by for columns, by in zip(self.columns, gradient, strict=False))
        return np.concatenate([gradient.sum(1)[self.free] * within, *slopes])

    def information(self, by_row: np.ndarray) -> np.ndarray:
        """The outer product of the rows' derivatives, which estimates the curvature."""
        matrix = by_row @ by_row.T + np.diag(self.precision)
        # The ridge keeps directions that the rows say nothing about from being singular.
        return matrix + np.diag(1e-6 * matrix.diagonal() + 1)

    def _constants(self, point: np.ndarray) -> list:
        values = np.array(self.model.constants)
        values[self.free] = point[: len(self.free)]
        return np.minimum(np.maximum(values, LOWEST), self.highest).tolist()


def best(fits: Iterable[Fit]) -> Fit:
    return max(fits, key=lambda fit: fit.score)


def tune(problem: Problem, model: Model, steps: int = STEPS, *, final: bool = False) -> Fit:
    """Raise the likelihood with the features held fixed, by quasi-Newton steps."""
    space, tolerance = Coordinates(problem, model), TOLERANCE if final else _tolerance(problem)
    first = model.evaluate(space.parameters_at(space.start), problem.y)
    if not steps:
        distance = space.start - space.prior_mean
        posterior = first.logs.sum() - space.precision @ distance**2 / 2
        return scored(problem, model, first, posterior, settled=False)
    # In these directions the curvature is about 1, so the first step is almost Newton's.
    every = max(1, len(problem.y) // CURVATURE_ROWS)
    curvature = space.information(space.by_row(first.gradient, every) * every**0.5)
    directions = np.linalg.inv(np.linalg.cholesky(curvature))
    least, at_least = np.inf, (space.start, first)

    def loss(move: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal least, at_least
        point = space.start + move @ directions
        rows = model.evaluate(space.parameters_at(point), problem.y) if move.any() else first
        pull = space.precision * (point - space.prior_mean)
        value = pull @ (point - space.prior_mean) / 2 - rows.logs.sum()
        if value < least:
            least, at_least = value, (point, rows)
        return value, directions @ (pull - space.summed(rows.gradient, point))

    origin = np.zeros(len(space.start))
    length = float(np.linalg.norm(loss(origin)[1]))
    before = least
    if length**2 > tolerance:
        directions *= length  # L-BFGS-B's first step has length 1.
        ftol = tolerance / 5 / max(abs(least), 1)
        options = {"maxfun": steps, "gtol": length * tolerance**0.5 / 2, "ftol": ftol}
        minimize(loss, origin, jac=True, method="L-BFGS-B", options=options)
    # After a long way the curvature is out of date, and the steps may have stalled short.
    settled = before - least < WORTHWHILE * tolerance
    return scored(problem, space.model_at(at_least[0]), at_least[1], -least, settled)


def climb(problem: Problem, fit: Fit) -> Fit:
    """Choose the features afresh and tune, for as long as the score rises."""
    parts = ["mean", "gate"] if problem.gated and fit.model.grouped else ["mean"]
    for _ in range(ROUNDS):
        before = fit
        for part in parts:
            if (model := _reselect(problem, fit, part)) is not None:
                fit = best([fit, tune(problem, model)])
        if fit is before and not fit.settled:
            fit = best([fit, tune(problem, fit.model)])
        if fit.score < before.score + WORTHWHILE * _tolerance(problem):
            break
    return fit


def _tolerance(problem: Problem) -> float:
    return TOLERANCE * max(1, len(problem.y) / 1000)


def _reselect(problem: Problem, fit: Fit, part: str) -> Model | None:
    """Select features for the outcome that a scoring step would regress. None if they stay."""
    design, model = problem.design, fit.model
    slopes, which = getattr(model, part), 0 if part == "mean" else 2
    by = fit.rows.gradient[which]
    # Where the rows barely pull, as in an exact fit, their information would make the step huge.
    least = exp(-2 * model.constants.log_scale) / 4 if part == "mean" else 1 / design.n
    working = fit.rows.at[which] + by / max(np.mean(by**2), least)
    subset = select_subset(design, working, slopes.features, lookahead=2)
    if set(subset.features) == set(slopes.features):
        return None
    return replace(model, mean=subset.slopes) if which == 0 else replace(model, gate=subset.slopes)
