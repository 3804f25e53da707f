"""Whether the recorded features tell the two peaks apart by some rule that the gate cannot follow.

Hidden labels are as unlike between neighbouring rows as the gate says. Under a rule, neighbours
in the features that the rule uses agree.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import expit

from fairopt.regression._fit.model import Model
from fairopt.regression._fit.robust import spread_rows
from fairopt.regression._fit.score import FEWEST_MEMBERS, Problem
from fairopt.regression._fit.valley import Split

# Rows of each group that are compared, and the most features that a rule may use.
ROWS_PER_GROUP = 250
RULE_FEATURES = 4
# Products of two and of three features are tried among this many of the likeliest.
PAIRED = 1000
TRIPLED = 16
# A term is a suspect if it is this many standard errors past the largest that chance would give.
SUSPECT_MARGIN = 0.3
# A rule must remove this share of what the gate leaves unexplained.
EXPLAINED = 0.5
# A gate that errs on fewer rows than this share of the smaller group is a step, not odds.
FEWEST_EXCEPTIONS = 0.05


def follows_a_rule(
    problem: Problem, model: Model, split: Split, clusters: np.ndarray | None
) -> bool:
    """Whether the gate itself is such a rule, or neighbours agree far more than it allows."""
    columns, y, upper = problem.design.columns, problem.y, split.upper
    if np.sum((upper > 0.5) != (split.gate > 0.5)) < 1 + FEWEST_EXCEPTIONS * split.smaller:
        return True
    # A repeated row is its own best neighbour, and shows no rule.
    rng, distinct = np.random.default_rng(0), split.distinct
    sides = distinct[upper[distinct] > 0.5], distinct[upper[distinct] <= 0.5]
    if len(distinct) < 2 * FEWEST_MEMBERS:
        return False  # Too few to compare.
    picked = [side[spread_rows(y[side], ROWS_PER_GROUP)] for side in sides]
    kept = [(len(some) + 1) / (len(side) + 1) for some, side in zip(picked, sides, strict=True)]
    rows = rng.permutation(np.concatenate(picked))
    X, upper = np.ascontiguousarray(columns.T[rows].T), upper[rows]
    surprise = upper - expit(model.at(X).log_odds + np.log(kept[0] / kept[1]))
    X = X + 1e-6 * rng.normal(size=len(rows))  # So that ties fall at random.
    kin = None if clusters is None else clusters[rows, None] == clusters[rows]
    allowed = (1 - EXPLAINED) * (surprise @ surprise)
    for view in _views(X, upper, surprise, model):
        left = np.sum((upper - upper[_nearest(view, kin)]) ** 2) / 2 if len(view) else np.inf
        if left + left**0.5 < allowed:
            return True
    return False


def _views(
    X: np.ndarray, upper: np.ndarray, surprise: np.ndarray, model: Model
) -> Iterator[np.ndarray]:
    """Sets of coordinates in which a rule would put like rows together."""
    yield X[sorted({*model.mean.features, *model.gate.features})]
    yield X[model.gate.features]
    terms = _suspects(X, surprise - surprise.mean())
    if terms:
        yield X[terms[0]].prod(axis=0)[None]
        named = [*terms[0], *model.gate.features, *(j for term in terms for j in term)]
        features = X[list(dict.fromkeys(named))[:RULE_FEATURES]]
        yield from (features[:count] for count in range(1, len(features) + 1))
        pairs = combinations_with_replacement([np.ones(len(upper)), *features], 2)
        quadratic = np.array([first * second for first, second in pairs])
        yield (np.linalg.lstsq(quadratic.T, upper)[0] @ quadratic)[None]


def _suspects(X: np.ndarray, surprise: np.ndarray) -> list[list[int]]:
    """Features, and products of them, on which the surprise depends; the clearest first."""
    n = len(surprise)
    surprise = surprise / (surprise.std() or 1)
    order = np.argsort(X, axis=1)
    ordered = surprise[order]
    # Neighbours along a feature catch any wiggle, and the running sum any band or step.
    wiggles = np.einsum("ij,ij->i", ordered[:, 1:], ordered[:, :-1]) / n**0.5
    bands = 2 * np.ptp(ordered.cumsum(axis=1), axis=1) / n**0.5 - 2
    from_middle = np.abs(np.linspace(-1, 1, n)) ** 2
    bends = np.abs(ordered @ from_middle) / (from_middle.std() * n**0.5)
    singles = np.max([wiggles, bands, bends], axis=0)
    ranked = np.argsort(-singles)
    many, few = ranked[:PAIRED], ranked[:TRIPLED]
    signs = np.sign(X[many] - X[many, order[many, n // 2]][:, None]).astype(np.float32)
    weighted = signs * (surprise / n**0.5).astype(np.float32)
    pairs = np.triu(np.abs(weighted @ signs.T), 1)
    triples = np.abs((weighted[: len(few), None] * signs[: len(few)]) @ signs[: len(few)].T)
    found = []
    for errors, names in ((singles, np.arange(len(X))), (pairs, many), (triples, few)):
        chance = np.sqrt(2 * np.log(errors.size + 1)) + SUSPECT_MARGIN
        for place in np.argwhere(errors > chance):
            found.append((errors[tuple(place)] - chance, sorted(set(names[place].tolist()))))
    return [term for _, term in sorted(found, reverse=True)]


def _nearest(view: np.ndarray, kin: np.ndarray | None) -> np.ndarray:
    """The nearest other row to each, outside its own cluster."""
    if len(view) == 1 and kin is None:
        order = np.argsort(view[0])
        nearest = np.empty_like(order)
        nearest[order] = np.r_[order[1:], order[-2:-1]]
        return nearest
    distances = (-2 * view.T) @ view
    distances += np.einsum("ij,ij->j", view, view)
    np.fill_diagonal(distances, np.inf)
    if kin is not None:
        distances[kin] = np.inf
    return distances.argmin(axis=1)
