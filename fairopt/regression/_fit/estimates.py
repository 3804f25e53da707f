"""The shift and the coefficients that are reported, and how sure they are.

The model says how likely each label is. The estimates are then least squares under those
chances, so that gamma is half the gap between the groups' means whatever the shape of the noise,
and with sure labels they are what someone who knew the labels would compute.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, stdtrit

from fairopt.regression._fit.climb import Coordinates
from fairopt.regression._fit.design import Design
from fairopt.regression._fit.model import SIDES, Slopes
from fairopt.regression._fit.score import Fit, Problem
from fairopt.regression._fit.subset import select_subset

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimates:
    """In the units of the problem. ``gamma`` lies between ``low`` and ``high``."""

    level: float
    mean: Slopes
    gamma: float
    low: float
    high: float


def estimate(problem: Problem, fit: Fit, design: Design, y: np.ndarray) -> Estimates:
    """Regress y on the labels and ``design``, which unlike the problem's may lack an intercept."""
    model, chances = fit.model, fit.rows.chances
    members, labels = chances.sum(0), SIDES[:, 0] @ chances
    # The model chose features for the mode of y. Here they are for its mean, strays aside.
    unshifted = (
        y - model.constants.gamma * labels - (1 - members) * (problem.y - fit.rows.at.centre)
    )
    features = select_subset(design, unshifted, model.mean.features, lookahead=1).features
    # A feature that goes with the label could bias gamma by an effect too small to be selected.
    controls = features + [j for j in model.gate.features if j not in features]

    basis = np.vstack([labels, np.ones((int(design.centred), design.n)), design.columns[controls]])
    gram = (basis * members) @ basis.T
    gram[0] = gram[:, 0] = basis @ labels
    gram[0, 0] = members.sum()
    products = np.r_[labels @ y, basis[1:] @ (members * y)]
    inverse = np.linalg.pinv(gram)
    solution = inverse @ products
    gamma = problem.gamma or abs(solution[0])
    kept = np.s_[1 : 1 + design.centred + len(features)]
    rest = np.linalg.lstsq(gram[kept, kept], products[kept] - gamma * gram[kept, 0])[0]
    level, mean = rest[0] if design.centred else 0.0, Slopes(features, rest[design.centred :])
    if problem.gamma:
        return Estimates(level, mean, gamma, gamma, gamma)

    # What each row would add to gamma's error as a member of either group.
    residuals = y - solution[1:] @ basis[1:] - solution[0] * SIDES
    effects = (inverse[0, 0] * SIDES + inverse[0, 1:] @ basis[1:]) * residuals
    freedom = max(design.n - len(basis), 1)
    margins = _errors(problem, fit, effects) * (design.n / freedom) ** 0.5
    margins *= stdtrit(freedom, (1 + CONFIDENCE) / 2)
    # No real noise has just the model's shape. So the interval also holds that of the model's own
    # gamma, half the gap between the modes, which errs differently.
    both = np.array([gamma, abs(model.constants.gamma)])
    return Estimates(level, mean, gamma, max(np.min(both - margins), 0.0), np.max(both + margins))


def _errors(problem: Problem, fit: Fit, effects: np.ndarray) -> np.ndarray:
    """The standard errors of the least-squares gamma and of the model's.

    A row moves the first directly, and by moving the model that gives other rows their chances.
    """
    model, at = fit.model, fit.rows.at
    space = Coordinates(problem, model)
    direct = np.einsum("ij,ij->j", fit.rows.chances, effects)
    # The log of a row's chance of the upper group is that group's log density less the whole's.
    surely_upper = model.evaluate(at._replace(log_odds=np.inf), problem.y).gradient
    surely_upper[2] = 1 - expit(at.log_odds)
    sensitivity = (surely_upper - fit.rows.gradient) * (effects[0] - effects[1])
    sensitivity *= fit.rows.chances[0]
    scores = space.by_row(fit.rows.gradient)
    covariance = np.linalg.inv(space.information(scores))
    through = covariance @ space.summed(sensitivity, space.start)
    return np.array([np.linalg.norm(direct + through @ scores), covariance[1, 1] ** 0.5])
