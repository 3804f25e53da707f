"""From a table to a result in the table's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fairopt._threads import one_blas_thread
from fairopt.regression._fit.climb import tune
from fairopt.regression._fit.design import Design
from fairopt.regression._fit.estimates import estimate
from fairopt.regression._fit.model import Model
from fairopt.regression._fit.oddities import wild_cells
from fairopt.regression._fit.plain import Plain
from fairopt.regression._fit.robust import tame
from fairopt.regression._fit.score import Problem, smallest_group
from fairopt.regression._fit.search import plainest_groups, search
from fairopt.regression._fit.verdict import Trial
from fairopt.regression.evidence import THRESHOLD, Evidence

# Below this many entries, starting BLAS threads costs more than they save.
THREADED_ENTRIES = 10**6
# The search leaves a long table's fit near enough for this many steps to finish it.
FINAL_STEPS = 3
# Verdicts under which the data show nothing of two groups.
NO_SIGN = ("one_peak", "no_valley", "outliers")
# A note names this many wild cells, and counts the rest.
NAMED_CELLS = 5


class Settings(NamedTuple):
    """The parameters of ``FairSparseRegression``."""

    gamma: float | None
    fit_intercept: bool
    redlining: bool
    assume_groups: bool


@dataclass(frozen=True)
class Result:
    """``groups`` gives the labels' probabilities, and is None if no groups are reported."""

    evidence: Evidence
    coef: np.ndarray
    intercept: float
    gamma: float = 0.0
    gamma_interval: tuple[float, float] = (0.0, 0.0)
    groups: Model | None = None


def fit_table(X: Any, y: np.ndarray, names: Sequence[str], settings: Settings) -> Result:
    """Fit all the rows but those with a wild cell."""
    with one_blas_thread(X.shape[0] * X.shape[1] < THREADED_ENTRIES):
        design = Design(X, centred=True)
        cells = wild_cells(design, y)
        notes = _cell_notes(X, cells, names)
        if cells:
            kept = np.delete(np.arange(len(y)), [row for row, _ in cells])
            X, y = X[kept], y[kept]
            design = Design(X, centred=True)
        # The verdict does not depend on whether the user wants an intercept.
        reported = design if settings.fit_intercept else Design(X, centred=False)
    with one_blas_thread():
        result = _fit(design, reported, y, names, settings)
    return replace(result, evidence=replace(result.evidence, notes=notes + result.evidence.notes))


def _fit(
    design: Design, reported: Design, y: np.ndarray, names: Sequence[str], settings: Settings
) -> Result:
    """Search, judge and estimate."""
    (origin, unit), given = _standard_units(y), settings.gamma
    standard, fewest = (y - origin) / unit, smallest_group(len(y))
    problem = Problem(design, standard, given and given / unit, settings.redlining, fewest)
    plain = Plain(design, standard)
    two, one = search(problem, plain)
    evidence = Trial(problem, two, one, plain.subset.slopes).evidence(names)

    found, target = evidence.verdict == "two_groups", standard if reported.centred else y / unit
    if not (found or settings.assume_groups):
        plain = plain if reported.centred else Plain(reported, target)
        coef = plain.coefficients() * unit / reported.scale
        return Result(evidence, coef, (y.mean() - design.offset @ coef) * reported.centred)

    if evidence.verdict in NO_SIGN:
        problem = replace(problem, gated=False)
        two = plainest_groups(problem, plain)
    two = tune(problem, two.model, FINAL_STEPS, final=True)
    fit = estimate(problem, two, reported, target)
    coef = fit.mean.dense(design.d) * unit / reported.scale
    intercept = (origin + fit.level * unit - design.offset @ coef) * reported.centred
    if found:
        # Groups that were only just found probably look further apart than they are.
        low, high = fit.low - (fit.gamma - fit.low) * THRESHOLD / evidence.strength, fit.high
    else:
        # Unproven groups may have no gap, or one that is the whole of the residuals' spread.
        low, high = 0.0, max(fit.high, np.std(standard - one.rows.at.centre))
    interval = (given, given) if given else (float(max(low, 0) * unit), float(high * unit))
    groups = two.model.rescaled(design.offset, design.scale, origin, unit)
    return Result(evidence, coef, intercept, given or fit.gamma * unit, interval, groups)


def _standard_units(y: np.ndarray) -> tuple[float, float]:
    tamed = tame(y)
    origin = tamed[0] + np.mean(tamed - tamed[0])  # Exact if y is constant.
    return origin, float(np.sqrt(np.mean((tamed - origin) ** 2))) or 1.0


def _cell_notes(X: Any, cells: list[tuple[int, int]], names: Sequence[str]) -> tuple[str, ...]:
    notes = tuple(
        f"Column {names[column]!r} holds {X[row, column]:g} in row {row} (by position, counting "
        "from 0), far from all its other values. That row was left out of the fit."
        for row, column in cells[:NAMED_CELLS]
    )
    more = len(cells) - NAMED_CELLS
    return (*notes, f"So were the rows of {more} more such cells.") if more > 0 else notes
