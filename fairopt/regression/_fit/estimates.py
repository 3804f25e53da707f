"""The shift and the coefficients that are reported, and how sure they are.

The model says how likely each label is. The estimates are then least squares under those
chances, so that gamma is half the gap between the groups' means whatever the shape of the noise,
and with sure labels they are what someone who knew the labels would compute.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from fairopt.regression._fit.climb import Coordinates
from fairopt.regression._fit.design import Design
from fairopt.regression._fit.least_squares import LeastSquares, Wobble, quantile
from fairopt.regression._fit.model import SIDES, Slopes
from fairopt.regression._fit.sampling import Sampling
from fairopt.regression._fit.score import Fit, Problem
from fairopt.regression._fit.subset import select_subset

# The coefficients get intervals only with this many rows to spare, and this many clusters.
SPARE_ROWS, FEWEST_CLUSTERS = 10, 5
# Their errors are read off at least this many rows for each feature, and this many in all.
ERROR_ROWS_PER_FEATURE, ERROR_ROWS = 10, 1000


@dataclass(frozen=True)
class Outcome:
    """What is regressed: y, on a design that unlike the problem's may lack an intercept."""

    design: Design
    y: np.ndarray
    sampling: Sampling

    def regress(
        self, labels: np.ndarray | None, counts: np.ndarray | float, features: list[int]
    ) -> LeastSquares:
        weights = self.sampling.weights * counts
        return LeastSquares(self.design, self.y, labels, weights, features)

    def coef_intervals(
        self,
        labels: np.ndarray | None,
        counts: np.ndarray | float,
        selected: list[int],
        wobble: Wobble | None = None,
    ) -> np.ndarray:
        """Intervals from the fit on every feature, which selection cannot flatter, or else NaN."""
        design, clusters = self.design, self.sampling.clusters
        intervals = np.full((design.d, 2), np.nan)
        rows = int(np.count_nonzero(self.sampling.weights * counts))
        too_few_clusters = clusters is not None and clusters.max() + 1 < FEWEST_CLUSTERS
        if rows < design.usable.sum() + SPARE_ROWS + 2 or too_few_clusters:
            return intervals
        # Of features that repeat one another, it is an unselected one that goes without.
        others = np.setdiff1d(np.flatnonzero(design.usable), selected).tolist()
        full = self.regress(labels, counts, selected + others)
        enough = max(ERROR_ROWS, ERROR_ROWS_PER_FEATURE * design.d)
        every = max(1, rows // enough) if clusters is None else 1
        terms = np.s_[full.first :]
        # A rare indicator's few residuals can understate its error by chance.
        margins = np.maximum(
            full.margins(terms, self.sampling, wobble, every), full.plain_margins(terms)
        )
        intervals[full.features] = full.solution[terms, None] + margins[:, None] * [-1, 1]
        return intervals


@dataclass(frozen=True)
class Estimates:
    """In the units of the outcome. ``gamma`` lies between ``low`` and ``high``."""

    level: float
    mean: Slopes
    coef_intervals: np.ndarray
    gamma: float = 0.0
    low: float = 0.0
    high: float = 0.0


def given_gamma(fit: LeastSquares, gamma: float, count: int) -> tuple[float, Slopes]:
    """The level and the first ``count`` coefficients, refitted alone with this shift."""
    kept = np.s_[1 : fit.first + count]
    rest = np.linalg.lstsq(fit.gram[kept, kept], fit.products[kept] - gamma * fit.gram[kept, 0])[0]
    level = rest[0] if fit.design.centred else 0.0
    return level, Slopes(fit.features[:count], rest[fit.first - 1 :])


class Labelling:
    """The labels that a fit expects, each row's chance of being no stray, and their wobble."""

    def __init__(self, problem: Problem, fit: Fit, sampling: Sampling) -> None:
        self.problem, self.fit, self.sampling = problem, fit, sampling
        self.members, known = fit.rows.chances.sum(0), sampling.known
        self.labels = np.where(known, known, SIDES[:, 0] @ fit.rows.chances / self.members)

    @cached_property
    def wobble(self) -> Wobble:
        model, rows, weights = self.fit.model, self.fit.rows, self.sampling.weights
        space = Coordinates(self.problem, model)
        # The log of a row's chance of the upper group is that group's log density less the whole's.
        upper = model.evaluate(rows.at._replace(log_odds=np.inf), self.problem.y).gradient
        upper[2] = 1 - expit(rows.at.log_odds)
        chances = (upper - rows.gradient) * (rows.chances[0] * (self.sampling.known == 0))
        scores = space.by_row(rows.gradient)
        covariance = np.linalg.inv(space.information(scores * np.sqrt(weights)))
        return Wobble(space.by_row(chances), covariance @ (scores * weights))


def estimate_hidden(problem: Problem, fit: Fit, outcome: Outcome) -> Estimates:
    """Estimate from every row, under the chances that the fit gives its label."""
    model, design, sampling = fit.model, outcome.design, outcome.sampling
    guess = Labelling(problem, fit, sampling)
    # The model chose features for the mode of y. Here they are for its mean, strays aside.
    shift = guess.members * model.constants.gamma * guess.labels
    stray = (1 - guess.members) * (problem.y - fit.rows.at.centre)
    features = select_subset(design, outcome.y - shift - stray, model.mean.features, 1).features
    # A feature that goes with the label could bias gamma by an effect too small to be selected.
    linked = [j for j in model.gate.features if j not in features]
    least = outcome.regress(guess.labels, guess.members, features + linked)
    gamma = problem.gamma or abs(least.solution[0])
    level, mean = given_gamma(least, gamma, len(set(features) & set(least.features)))
    intervals = outcome.coef_intervals(guess.labels, guess.members > 0.5, features, guess.wobble)
    if problem.gamma:
        return Estimates(level, mean, intervals, gamma, gamma, gamma)

    # No real noise has just the model's shape. So the interval also holds that of the model's own
    # gamma, half the gap between the modes, which errs differently.
    influence = sampling.by_cluster(guess.wobble.influence[1])
    margin = least.margins(np.s_[:1], sampling, guess.wobble)[0]
    margins = margin, quantile(min(least.freedom, len(influence) - 1)) * np.linalg.norm(influence)
    both = np.array([gamma, abs(model.constants.gamma)])
    return Estimates(level, mean, intervals, gamma, np.min(both - margins), np.max(both + margins))
