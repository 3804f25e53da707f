"""Whether the gap between the groups changes with a feature."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fairopt.regression._fit.climb import HEAT_STEPS, best, climb, tune
from fairopt.regression._fit.model import NO_SLOPES, Parameters, Slopes
from fairopt.regression._fit.robust import robust_spread, tame
from fairopt.regression._fit.score import SMALLEST_NOISE, Fit, Problem
from fairopt.regression._fit.valley import contested

# Without a trace this many standard errors past chance, the rival is not worth fitting.
TRACE_MARGIN = 1.0


class VaryingGap(NamedTuple):
    """A fit whose gap is linear in ``feature``.

    ``change`` is the gap's deviation over the rows, as a share of its mean, and ``relabelled`` the
    share of the rows that a constant gap puts in the other group.
    """

    fit: Fit
    feature: int
    change: float
    relabelled: float


def varying_gap(problem: Problem, two: Fit, plain: Slopes) -> VaryingGap | None:
    """Let the gap follow the feature that pulls on gamma, or that the residuals widen with."""
    design = problem.design
    sizes = np.abs(design.centre(tame(problem.y - plain.at(design.columns))))
    traces = np.array([design.centre(two.rows.gradient[1]), design.centre(sizes)])
    traces /= np.linalg.norm(traces, axis=1, keepdims=True) + 1e-100
    # Lines that cross widen at both ends, which only the feature's square shows.
    bends = np.einsum("ij,ij,j->i", design.columns, design.columns, traces[1]) / 2**0.5
    errors = np.maximum(np.abs(traces @ design.columns.T).max(axis=0), bends)
    j = int(errors.argmax())
    if errors[j] < np.sqrt(2 * np.log(3 * design.d)) + TRACE_MARGIN:
        return None

    def with_feature(mean: Slopes) -> Slopes:
        features = sorted({*mean.features, j})
        return Slopes(features, mean.dense(design.d)[features])

    column, model = design.columns[j], two.model.freeing("gamma")
    starts = [replace(model, mean=with_feature(model.mean), gap=Slopes([j], np.zeros(1)))]
    _, slope, bend = np.linalg.lstsq(np.vander(column, 3, increasing=True), sizes**2)[0]
    steep = np.sqrt(max(bend, 1e-2 * np.mean(sizes**2)))
    fanning = sizes.mean(), sizes @ column / design.n
    crossing = abs(slope) / (2 * steep), np.copysign(steep, slope)
    for gamma, growth in (fanning, crossing):
        spread = robust_spread(sizes - np.abs(gamma + growth * column)) + SMALLEST_NOISE
        constants = Parameters(problem.y.mean(), gamma, 0.0, np.log(spread))
        gap = Slopes([j], np.array([growth]))
        starts.append(
            replace(model, constants=constants, mean=with_feature(plain), gap=gap, gate=NO_SLOPES)
        )
    fit = climb(problem, best(tune(problem, each, HEAT_STEPS) for each in starts))
    # A gap means something only where both groups occur.
    gaps, weights = fit.rows.at.gamma, contested(expit(fit.rows.at.log_odds) * np.ones(design.n))
    low, high = np.quantile(gaps, [0.16, 0.84], weights=weights + 1e-100, method="inverted_cdf")
    moved = np.mean(fit.rows.chances.argmax(0) != two.rows.chances.argmax(0))
    change = (high - low) / (abs(high + low) + 1e-100)
    return VaryingGap(fit, j, change, min(moved, 1 - moved))
