"""The one score, on which every start competes.

A model's *support* is its log-likelihood, less a weak prior and the price of its features. Its
*score* is that less a charge for the doubt that it leaves about the labels. Without the charge,
two overlapping groups that merely imitate a curve or an uneven spread would outscore real ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import Self

import numpy as np
from scipy.special import expit

from fairopt.regression._fit.design import Design
from fairopt.regression._fit.model import Model, Parameters, RowFits
from fairopt.regression._fit.subset import description_cost

# Noise below this, with y in standard units, is taken for rounding error.
SMALLEST_NOISE = 1e-5
# Normal priors around the default shape. They stop a few rows from shrinking a group to a point
# or from making the gate a step, and a hundred rows outweigh them.
PRIOR_MEAN = Parameters(0, 0, 0, 0)
PRIOR_SPREAD = Parameters(np.inf, np.inf, 10, np.inf, 0.5, 0.4, 1.5, 1.5)
GATE_SPREAD = 4.0
# One group gets the benefit of the doubt: its shape is this many times as free.
RIVAL_FREEDOM = 5
# Nats of doubt that no data remove, so that a gate which leaves y nothing to tell is in full doubt.
LEAST_DOUBT = 2.0
# A handful of rows is never a group, however small the table.
FEWEST_MEMBERS = 8


@dataclass(frozen=True)
class Problem:
    """Standardised data, and what the user has fixed. ``fewest`` rows make a group."""

    design: Design
    y: np.ndarray
    gamma: float | None
    gated: bool
    fewest: float

    @cached_property
    def stray_density(self) -> float:
        return 1 / (len(self.y) * max(np.ptp(self.y), 1.0))

    @property
    def fixed_at_first(self) -> frozenset[str]:
        """The constants that a start with two groups does not fit."""
        return frozenset({"contrast", "gamma"} if self.gamma else {"contrast"})

    def sample(self, rows: np.ndarray) -> Self:
        """The problem on some of the rows, whose features are standardised anew."""
        design = Design(self.design.columns.T[rows], centred=True)
        fewest = self.fewest * len(rows) / len(self.y)
        return replace(self, design=design, y=self.y[rows], fewest=fewest)

    def adopt(self, model: Model, sample: Self) -> Model:
        """Restate a model of a sample in this problem's units."""
        model = model.rescaled(sample.design.offset, sample.design.scale)
        return replace(model, stray_density=self.stray_density)


@dataclass(frozen=True)
class Fit:
    """A model with its score, and whether further tuning would leave it where it is.

    ``doubt`` is the share of the labels' entropy given x that is left when y is known too.
    """

    model: Model
    rows: RowFits
    support: float
    doubt: float
    settled: bool

    @property
    def score(self) -> float:
        return self.support - self.doubt * len(self.rows.logs) * log(2)


def smallest_group(n: float) -> float:
    """Fewer rows than this are a handful of outliers. The share falls as the table grows."""
    return max(FEWEST_MEMBERS, n**0.5)


def prior(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The prior mean and precision of all the constants and then the slopes."""
    sizes = [len(each.features) for each in model.slopes]
    constants = np.array(PRIOR_SPREAD) * (1 if model.grouped else RIVAL_FREEDOM)
    spreads = np.concatenate([constants, np.repeat([np.inf, np.inf, GATE_SPREAD], sizes)])
    return np.concatenate([PRIOR_MEAN, np.zeros(sum(sizes))]), spreads**-2.0


def scored(
    problem: Problem, model: Model, rows: RowFits, log_posterior: float, settled: bool
) -> Fit:
    """Complete the score of a model whose log-likelihood and prior sum to ``log_posterior``."""
    support = log_posterior - _price(problem.design, model, rows)
    return Fit(model, rows, support, _doubt(problem, rows) if model.grouped else 0.0, settled)


def _price(design: Design, model: Model, rows: RowFits) -> float:
    """Nats needed to name the features, and to state their slopes and any second spread."""
    total = 0.0 if "contrast" in model.fixed else log(design.n) / 2
    for slopes, values, by in zip(model.slopes, rows.at, rows.gradient, strict=False):
        if slopes.features:
            signal = np.var(values) * (by @ by)
            total += description_cost(len(slopes.features), design.d, signal)
    return total


def _doubt(problem: Problem, rows: RowFits) -> float:
    if rows.chances.sum(1).min() < problem.fewest:
        return 1.0
    gate = expit(rows.at.log_odds)
    before = _entropy(np.array([gate, 1 - gate])) * len(problem.y) / np.size(gate)
    return min(1.0, (_entropy(rows.chances) + LEAST_DOUBT) / (before + LEAST_DOUBT))


def _entropy(chances: np.ndarray) -> float:
    """Summed over the rows, each of which has two chances."""
    return -float(np.vdot(chances, np.log(chances / chances.sum(0) + 1e-100)))
