"""From a table to a result in the table's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fairopt._threads import one_blas_thread
from fairopt.regression._fit.audit import audit
from fairopt.regression._fit.design import Design
from fairopt.regression._fit.estimates import Outcome
from fairopt.regression._fit.model import Model
from fairopt.regression._fit.oddities import wild_cells
from fairopt.regression._fit.robust import tame
from fairopt.regression._fit.sampling import FEWEST_ROWS, Sampling
from fairopt.regression._fit.score import Problem, smallest_group
from fairopt.regression.evidence import Evidence

# Below this many entries, starting BLAS threads costs more than they save.
THREADED_ENTRIES = 10**6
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
    """An ``Audit`` in the units of X and y."""

    evidence: Evidence
    coef: np.ndarray
    coef_intervals: np.ndarray
    intercept: float
    gamma: float
    gamma_interval: tuple[float, float]
    detectable_gap: float
    groups: Model | None
    sign: int


def fit_table(
    X: Any, y: np.ndarray, sampling: Sampling, names: Sequence[str], settings: Settings
) -> Result:
    """Fit all the rows that have weight, but for those with a wild cell."""
    rows, sampling = _rows_that_count(X, y, sampling)
    with one_blas_thread(X.shape[0] * X.shape[1] < THREADED_ENTRIES):
        design = Design(_some(X, rows), centred=True)
        cells = [(rows[row], column) for row, column in wild_cells(design, y[rows])]
        if cells:
            kept = np.flatnonzero(~np.isin(rows, [row for row, _ in cells]))
            rows, sampling = rows[kept], sampling.take(kept)
            design = Design(X[rows], centred=True)
        # The verdict does not depend on whether the user wants an intercept.
        reported = design if settings.fit_intercept else Design(_some(X, rows), centred=False)

    y, given = y[rows], settings.gamma
    origin, unit = _standard_units(y)
    standard, fewest = (y - origin) / unit, smallest_group(len(y))
    problem = Problem(design, standard, given and given / unit, settings.redlining, fewest)
    outcome = Outcome(reported, standard if settings.fit_intercept else y / unit, sampling)
    with one_blas_thread():
        done = audit(problem, outcome, names, settings.assume_groups)

    found, per_unit = done.estimates, unit / reported.scale
    coef = found.mean.dense(design.d) * per_unit
    low, high = (found.coef_intervals * per_unit[:, None]).T
    gamma, interval = found.gamma * unit, (float(found.low * unit), float(found.high * unit))
    if given and done.groups:
        gamma, interval = given, (given, given)
    return Result(
        replace(done.evidence, notes=_cell_notes(X, cells, names) + done.evidence.notes),
        coef,
        np.column_stack([np.minimum(low, coef), np.maximum(high, coef)]),
        float(origin + found.level * unit - design.offset @ coef) * settings.fit_intercept,
        float(gamma),
        interval,
        float(done.detectable_gap * unit),
        done.groups and done.groups.rescaled(design.offset, design.scale, origin, unit),
        done.sign,
    )


def _rows_that_count(X: Any, y: np.ndarray, sampling: Sampling) -> tuple[np.ndarray, Sampling]:
    """Drop rows without weight. If the features could fit every row, merge repeats into weights.

    A repeat of a row that is fitted exactly would otherwise pass for a correct prediction.
    """
    rows = np.flatnonzero(sampling.weights)
    if len(np.unique(y[rows])) <= X.shape[1]:
        tags = [y, sampling.known, 0 * y if sampling.clusters is None else sampling.clusters]
        mixed = np.random.default_rng(0).random(X.shape[1])
        prints = X @ mixed if sparse.issparse(X) else np.einsum("ij,j->i", X, mixed)
        _, first, which = np.unique(
            np.column_stack([*tags, prints])[rows], axis=0, return_index=True, return_inverse=True
        )
        if FEWEST_ROWS <= len(first) < len(rows) and len(first) <= X.shape[1]:
            weights = np.zeros(len(y))
            weights[rows[first]] = np.bincount(which, sampling.weights[rows])
            rows, sampling = np.flatnonzero(weights), replace(sampling, weights=weights)
    return rows, sampling.take(rows)


def _some(X: Any, rows: np.ndarray) -> Any:
    return X if len(rows) == X.shape[0] else X[rows]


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
