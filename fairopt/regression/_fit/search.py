"""Let every start compete, for the best model with two groups and the best with one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairopt.regression._fit.beam import beam_starts
from fairopt.regression._fit.climb import HEAT_STEPS, best, climb, tune
from fairopt.regression._fit.model import NO_SLOPES, Parameters, Slopes
from fairopt.regression._fit.plain import Plain
from fairopt.regression._fit.robust import spread_rows, tame
from fairopt.regression._fit.score import SMALLEST_NOISE, Fit, Problem
from fairopt.regression._fit.starts import first_starts, one_group, start_from
from fairopt.regression._fit.subset import select_subset

# Starts are compared on this many rows, or on this many for each feature of the plain fit.
SAMPLE_ROWS = 600
ROWS_PER_FEATURE = 20
# A lead of this many nats, with less doubt than this about the labels and gamma this many times
# the noise, ends the search.
DECISIVE = 20
SETTLED = 0.1
SHARP = 3.5
# Groups in this much doubt are not worth the work of refining them on a long table.
BLURRED = 0.6
LONG_TABLE = 5000
# Tuning seldom gains a fresh start this many nats, or a single peak this many for each row.
WITHIN_REACH = 10
HOPELESS = 0.3
# Unequal spreads are tried if the rows pull towards them by this many squared standard errors.
CONTRAST_HINT = 0.5


def search(problem: Problem, plain: Plain) -> tuple[Fit, Fit]:
    """Return the best fit with two groups, and the best with one rounded peak."""
    means, tamed = [plain.subset.slopes], tame(problem.y)
    if np.any(tamed != problem.y):  # Extreme values may be errors, or come from a skewed feature.
        means.append(select_subset(problem.design, tamed).slopes)
    one = best(tune(problem, one_group(problem, each), steps=0) for each in means)
    first = _best_first_start(problem, one.model.mean)
    few_rows = problem.design.n < ROWS_PER_FEATURE * problem.design.d
    if first.doubt > BLURRED and len(problem.y) > LONG_TABLE and not few_rows:
        return tune(problem, first.model, steps=0), climb(problem, one)
    two = climb(problem, tune(problem, first.model))
    if few_rows and not _is_decisive(problem, two, one):
        one = climb(problem, one)
        for rough in _rough_means(problem, plain, one):
            start = tune(problem, start_from(problem, rough), steps=0)
            if start.score > two.score - WITHIN_REACH:
                two = best([two, climb(problem, start)])
            if _is_decisive(problem, two, one):
                break

    by_contrast = two.rows.gradient[Parameters._fields.index("contrast")]
    if by_contrast.sum() ** 2 > CONTRAST_HINT * (by_contrast @ by_contrast):
        unequal = tune(problem, two.model.freeing("contrast"))
        two = climb(problem, unequal) if unequal.score > two.score else two
    # Features that only the groups could reveal must count for their rival too.
    if not set(two.model.mean.features) <= set(one.model.mean.features):
        one = best([one, tune(problem, one_group(problem, two.model.mean), steps=0)])
    if two.support - one.support < HOPELESS * len(problem.y) or two.doubt > SETTLED:
        one = climb(problem, one)
    return two, one


def flat_rival(problem: Problem, rounded: Fit, two: Fit) -> Fit:
    """The best single peak that may have a flat top, from the rounded one and from a box."""
    residuals = problem.y - two.model.mean.at(problem.design.columns)
    low, high = np.quantile(residuals, [0.1, 0.9])
    box = one_group(problem, two.model.mean).freeing(
        "log_flatness",
        centre=(low + high) / 2,
        log_scale=np.log((high - low) / 1.6 + SMALLEST_NOISE),
        log_flatness=max(two.model.constants.log_flatness, 0.0) + 1,
    )
    starts = box, rounded.model.freeing("log_flatness", log_flatness=0.0)
    return climb(problem, best(tune(problem, each) for each in starts))


def mirrored_lead(problem: Problem, two: Fit) -> float:
    """The nats by which two groups lead one peak that jumps, and turns round, where the gate does.

    Such a peak has a long tail on either side of the gate, which can pass for the gate's errors.
    """
    at = two.rows.at
    mirrored = replace(problem, y=np.where(at.log_odds > 0, -1, 1) * (problem.y - at.centre))
    rival = tune(mirrored, one_group(mirrored, NO_SLOPES))
    rival = rival if rival.settled else tune(mirrored, rival.model)
    return float(two.rows.logs.sum() - rival.rows.logs.sum())


def plainest_groups(problem: Problem, plain: Plain) -> Fit:
    """Two groups of near-normal noise, for when they are assumed and the data show no sign.

    A gate or a free shape would then only follow a curve or a long tail.
    """
    start = start_from(problem, plain.subset.slopes)
    shape = {"skew", "log_tail", "log_flatness"}
    return climb(problem, tune(problem, replace(start, fixed=start.fixed | shape)))


def _is_decisive(problem: Problem, two: Fit, one: Fit) -> bool:
    """Wide peaks may still hold the effects of features that the search has missed."""
    at, (upper, lower) = two.rows.at, two.rows.chances
    noise = np.std((upper + lower) * (problem.y - at.centre) - (upper - lower) * at.gamma)
    return two.support - one.support > DECISIVE and two.doubt < SETTLED and at.gamma > SHARP * noise


def _best_first_start(problem: Problem, plain: Slopes) -> Fit:
    """The winner of the heats, which a long table holds, and scores, on a sample of its rows."""
    design = problem.design
    size = max(SAMPLE_ROWS, ROWS_PER_FEATURE * len(plain.features))
    if design.n <= size:
        return best(tune(problem, each, HEAT_STEPS) for each in first_starts(problem, plain))
    small = problem.sample(spread_rows(problem.y - plain.at(design.columns), size))
    features = [j for j in plain.features if small.design.usable[j]]
    plain = Slopes(features, plain.dense(design.d)[features] * small.design.scale[features])
    fit = _best_first_start(small, plain)
    return replace(fit, model=problem.adopt(fit.model, small))


def _rough_means(problem: Problem, plain: Plain, one: Fit) -> Iterator[Slopes]:
    """Starts for when the rows are too few for the plain subset to hold the right features."""
    design = problem.design
    if not set(one.model.mean.features) <= set(plain.subset.features):
        yield one.model.mean
    if not plain.subset_predicts:
        yield Slopes.of(plain.lasso.coef)
    yield from map(Slopes.of, beam_starts(design, design.centre(tame(problem.y))))
