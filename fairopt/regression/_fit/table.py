"""From a table to a result in the table's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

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
from fairopt.regression.evidence import Evidence

# The search leaves a long table's fit near enough for this many steps to finish it.
FINAL_STEPS = 3
NO_SIGN = ("one_peak", "no_valley", "outliers")
# A note names this many wild cells, and counts the rest.
NAMED_CELLS = 5


@dataclass(frozen=True)
class Result:
    """``groups`` gives the labels' probabilities, and is None if no groups are reported."""

    evidence: Evidence
    coef: np.ndarray
    intercept: float
    gamma: float = 0.0
    gamma_interval: tuple[float, float] = (0.0, 0.0)
    groups: Model | None = None


def fit_table(
    X: Any,
    y: np.ndarray,
    names: Sequence[str],
    *,
    gamma: float | None,
    fit_intercept: bool,
    redlining: bool,
    assume_groups: bool,
) -> Result:
    """Search, judge and estimate. The settings are those of ``FairSparseRegression``."""
    design = Design(X, centred=True)
    if cells := wild_cells(design, y):
        kept = np.delete(np.arange(len(y)), [row for row, _ in cells])
        notes = _cell_notes(X, cells, names)
        X, y = X[kept], y[kept]
        design = Design(X, centred=True)
    # The verdict does not depend on whether the user wants an intercept.
    reported = design if fit_intercept else Design(X, centred=False)

    origin, unit = _standard_units(y)
    standard = (y - origin) / unit
    problem = Problem(design, standard, gamma and gamma / unit, redlining, smallest_group(len(y)))
    plain = Plain(design, standard)
    two, one = search(problem, plain)
    evidence = Trial(problem, two, one, plain.subset.slopes).evidence(names)
    evidence = replace(evidence, notes=(*notes, *evidence.notes)) if cells else evidence
    target = standard if fit_intercept else y / unit

    found = evidence.verdict == "two_groups"
    if not (found or assume_groups):
        plain = plain if fit_intercept else Plain(reported, target)
        coef = plain.coefficients() * unit / reported.scale
        return Result(evidence, coef, (y.mean() - design.offset @ coef) * fit_intercept)

    if evidence.verdict in NO_SIGN:
        problem = replace(problem, gated=False)
        two = plainest_groups(problem, plain)
    two = tune(problem, two.model, FINAL_STEPS, final=True)
    fit = estimate(problem, two, reported, target)
    coef = fit.mean.dense(design.d) * unit / reported.scale
    intercept = (origin + fit.level * unit - design.offset @ coef) * fit_intercept
    low, high = fit.low, fit.high
    if not (found or gamma):
        # Unproven groups may have no gap, or one that is the whole of the residuals' spread.
        residuals = standard - one.rows.at.centre
        low, high = 0.0, max(high, residuals.std())
    interval = (gamma, gamma) if gamma else (float(low * unit), float(high * unit))
    groups = two.model.rescaled(design.offset, design.scale, origin, unit)
    return Result(evidence, coef, intercept, gamma or fit.gamma * unit, interval, groups)


def _standard_units(y: np.ndarray) -> tuple[float, float]:
    tamed = tame(y)
    origin = tamed[0] + np.mean(tamed - tamed[0])  # Exact if y is constant.
    return origin, float(np.sqrt(np.mean((tamed - origin) ** 2))) or 1.0


def _cell_notes(X: Any, cells: list[tuple[int, int]], names: Sequence[str]) -> list[str]:
    notes = [
        f"Column {names[column]!r} holds {X[row, column]:g} in row {row} (by position, counting "
        "from 0), far from all its other values. That row was left out of the fit."
        for row, column in cells[:NAMED_CELLS]
    ]
    more = len(cells) - NAMED_CELLS
    return [*notes, f"So were the rows of {more} more such cells."] if more > 0 else notes
