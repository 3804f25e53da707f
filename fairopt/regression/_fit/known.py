"""Estimates and labels when the group of some rows, or of all, is known.

Where the model is a little wrong, many unlabelled rows would outvote a few labelled ones. So the
labelled rows are the judge: a fit to all the rows is used only if it predicts their labels.
"""

from math import log

import numpy as np

from fairopt.regression._fit.estimates import Estimates, Outcome, given_gamma
from fairopt.regression._fit.least_squares import REDUNDANT, LeastSquares
from fairopt.regression._fit.model import NO_SLOPES, Model, Parameters, Slopes
from fairopt.regression._fit.score import SMALLEST_NOISE, Problem
from fairopt.regression._fit.starts import discriminant
from fairopt.regression._fit.subset import select_subset

# Every feature is a control if there are this many labelled rows for each term.
ROWS_PER_CONTROL = 2
# No one label costs a fit more than if it had been given this chance.
LEAST_CHANCE = 0.02


class Labelled:
    """Least squares on the labelled rows alone. ``sign`` is -1 if the first label is the upper."""

    def __init__(self, problem: Problem, outcome: Outcome, plain: Slopes) -> None:
        design, known = outcome.design, outcome.sampling.known
        self.problem, self.outcome, self.rows = problem, outcome, np.flatnonzero(known)
        self.sample = problem.sample(self.rows) if len(self.rows) < design.n else problem
        # Double selection: a feature that goes with the label is a control, whatever its effect.
        self.linked = select_subset(self.sample.design, known[self.rows], lookahead=1)
        room = len(self.rows) // ROWS_PER_CONTROL - 2
        controls = np.flatnonzero(design.usable).tolist()
        if len(controls) > room:
            within = select_subset(self.sample.design, self.sample.y).features
            controls = list(dict.fromkeys(self.linked.features + plain.features + within))
        self.least = outcome.regress(known, known != 0, controls[: max(room, 0)])
        self.sign = -1 if self.least.solution[0] < 0 else 1
        self.known = self.sign * known  # +1 in the upper group.
        self.gamma = problem.gamma or abs(self.least.solution[0])

    @property
    def gives_labels_away(self) -> bool:
        return self.linked.unexplained < REDUNDANT * len(self.rows)

    def estimates(self, model: Model) -> Estimates:
        """The shift from the labelled rows, and the coefficients from all once it is removed."""
        outcome, problem, known = self.outcome, self.problem, self.known
        guessed = 2 * model.upper_probability(problem.design.columns, problem.y) - 1
        labels = np.where(known, known, guessed)
        features = select_subset(outcome.design, outcome.y - self.gamma * labels).features
        least = outcome.regress(labels, 1.0, list(dict.fromkeys(features + self.linked.features)))
        level, mean = given_gamma(least, self.gamma, len(least.features))
        intervals = outcome.coef_intervals(known, known != 0, mean.features)
        margin = 0.0 if problem.gamma else self.least.margins(np.s_[:1], outcome.sampling)[0]
        return Estimates(
            level, mean, intervals, self.gamma, self.gamma - margin, self.gamma + margin
        )

    def model(self) -> Model:
        """Two groups of near-normal noise, fitted to the labelled rows."""
        problem, least, own = self.problem, self.least, self.sample.design
        if not least.design.centred:
            least = LeastSquares(
                problem.design, problem.y, self.known, least.weights, least.features
            )
        level, mean = least.solution[1], Slopes(least.features, least.solution[2:])
        spread = np.sqrt(least.weights @ least.residuals**2 / least.weights.sum())
        spread *= np.sqrt(len(self.rows) / max(least.freedom, 1))
        gate = discriminant(self.linked, len(self.rows)) if problem.gated else NO_SLOPES
        gate = Slopes(gate.features, self.sign * gate.coef)
        log_odds = log(np.sum(self.known > 0) / np.sum(self.known < 0))
        if self.sample is not problem:
            gate = Slopes(gate.features, gate.coef / own.scale[gate.features])
            log_odds -= gate.at(own.offset)
        constants = Parameters(level, self.gamma, log_odds, log(max(spread, SMALLEST_NOISE)))
        return Model(constants, problem.stray_density, problem.fixed_at_first, mean, gate=gate)

    def judge(self, own: Model, rivals: list[Model]) -> Model:
        """The model that best predicts the known labels. ``own`` pays for having seen them."""
        columns, y = self.problem.design.columns.T[self.rows].T, self.problem.y[self.rows]
        upper = self.known[self.rows] > 0

        def loss(model: Model) -> float:
            chance = model.upper_probability(columns, y)
            seen = len(model.mean.features) + len(model.gate.features) + 3 if model is own else 0
            return (
                seen - np.log(np.maximum(np.where(upper, chance, 1 - chance), LEAST_CHANCE)).sum()
            )

        return min([*rivals, own], key=loss)
