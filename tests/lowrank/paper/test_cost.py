"""The fair cost, the pooled baseline and the hardness reductions."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from fairopt import FairPCA
from fairopt.errors import TooLargeError
from fairopt.lowrank import (
    fair_cost,
    pooled_svd,
    pooled_svd_trap,
    reduce_hyperplane_fit,
    reduce_not_all_equal,
    solve_fair_subspace,
)

FANO = [[1, 2, 3], [1, 4, 5], [1, 6, 7], [2, 4, 6], [2, 5, 7], [3, 4, 7], [3, 5, 6]]
quick = settings(derandomize=True, deadline=None, max_examples=25)
seeds = st.integers(0, 2**32 - 1)


def random_groups(rng, count, d):
    return [
        rng.normal(size=(rng.integers(1, 8), d)) * rng.exponential(size=d) for _ in range(count)
    ]


@quick
@given(seeds)
def test_cost_is_the_worst_least_squares_error_for_any_spanning_rows(seed):
    rng = np.random.default_rng(seed)
    groups, V = random_groups(rng, 3, 5), rng.normal(size=(2, 5))
    expected = max(np.sqrt(np.linalg.lstsq(V.T, A.T)[1].sum()) for A in groups)
    assert fair_cost(groups, V) == pytest.approx(expected)
    assert fair_cost(groups, rng.normal(size=(4, 2)) @ V) == pytest.approx(expected)


def test_squared_cost_is_the_estimators_total_objective():
    X, labels = np.random.default_rng(0).normal(size=(30, 4)), np.arange(30) % 3
    model = FairPCA(2, objective="total", center=False).fit(X, sensitive_features=labels)
    cost = fair_cost([X[labels == i] for i in range(3)], model.components_)
    assert cost**2 == pytest.approx(model.objective_)


@quick
@given(seeds, st.integers(1, 6), st.integers(1, 3))
def test_pooled_svd_is_within_root_l_of_the_certified_bound(seed, count, k):
    groups = random_groups(np.random.default_rng(seed), count, 4)
    bound = solve_fair_subspace([A.T @ A for A in groups], k).lower_bound
    assert bound - 1e-8 <= pooled_svd(groups, k).cost ** 2 <= count * bound * (1 + 1e-6) + 1e-8


@pytest.mark.parametrize("count", [2, 5, 30])
def test_the_trap_nearly_attains_root_l(count):
    groups = pooled_svd_trap(count, margin=0.001)
    angles = np.linspace(0, np.pi, 100_001)
    best = np.abs(np.vstack(groups) @ [np.cos(angles), np.sin(angles)]).max(axis=0).min()
    assert pooled_svd(groups, 1).cost / best == pytest.approx(np.sqrt(count), rel=1e-3)


def test_fair_cost_of_the_reduction_is_the_distance_to_the_farthest_point():
    rng = np.random.default_rng(0)
    points, frame = rng.normal(size=(9, 4)), np.linalg.qr(rng.normal(size=(4, 4))).Q
    instance = reduce_hyperplane_fit(points)
    cost = fair_cost(instance.groups, frame[: instance.k])
    assert cost == pytest.approx(np.abs(points @ frame[-1]).max())


def test_best_hyperplane_decides_the_formula():
    rng, triples = np.random.default_rng(0), list(combinations(range(1, 6), 3))
    formulas = [rng.choice(triples, 8) * rng.choice([-1, 1], (8, 3)) for _ in range(25)]
    answers = set()
    for clauses in map(np.array, [*formulas, FANO, FANO[:-1], [[1, 1, 2]], [[2, 2, 2]]]):
        points, d = reduce_not_all_equal(clauses), np.abs(clauses).max()
        signs = np.array(list(product([-1, 1], repeat=d)))
        literals = signs[:, np.abs(clauses) - 1] * np.sign(clauses)
        solvable = (np.ptp(literals, axis=2) > 0).all(axis=1).any()
        best = -ConvexHull(np.vstack([points, -points])).equations[:, -1].max()
        if solvable:
            assert best == pytest.approx(d**-0.5)
        else:
            assert best >= (d - 8 / 9) ** -0.5 - 1e-12
        answers.add(solvable)
    assert answers == {True, False}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fair_cost(np.eye(2), [[1, 0]]), "one matrix for each group"),
        (lambda: fair_cost([], [[1, 0]]), "one width"),
        (lambda: fair_cost([np.eye(2), np.eye(3)], [[1, 0]]), r"widths are \[2, 3\]"),
        (lambda: fair_cost([np.eye(2), [[np.nan, 0]]], [[1, 0]]), r"groups\[1\].*NaN"),
        (lambda: fair_cost([np.eye(2)], [[1, 0, 0]]), "components has 3 columns"),
        (lambda: pooled_svd([np.eye(2)], 3), "k must be"),
        (lambda: pooled_svd_trap(1), "n_groups >= 2"),
        (lambda: reduce_hyperplane_fit([[1], [2]]), "two coordinates"),
        (lambda: reduce_not_all_equal([[0, 1, 2]]), "other than 0"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_huge_variable_number_is_refused():
    with pytest.raises(TooLargeError, match="SAT solver"):
        reduce_not_all_equal([[1, 2, 10**9]])
