"""The (1 + ε) algorithm against brute force, and the system as the poster prints it."""

import numpy as np
import pytest
from pyscipopt import Model
from scipy.spatial import ConvexHull
from sklearn.exceptions import ConvergenceWarning

from fairopt.errors import TooLargeError
from fairopt.lowrank import (
    affine_embedding,
    check_feasible,
    descend_to_optimum,
    fair_cost,
    pooled_svd,
    pooled_svd_trap,
    printed_system,
    solve_fair_subspace,
)

# Three lines at 120 degrees: the best cost is sqrt(3) / 2, and the relaxation says sqrt(1 / 2).
STAR = [np.array([[np.cos(angle), np.sin(angle)]]) for angle in np.arange(3) * 2 * np.pi / 3]


def relaxation(groups, k):
    return solve_fair_subspace([A.T @ A for A in groups], k).lower_bound ** 0.5


def unit_rows(seed, m, d):
    points = np.random.default_rng(seed).normal(size=(m, d))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def assert_brackets(result, groups, best, epsilon, accuracy=1e-9):
    V = result.components
    assert pytest.approx(np.eye(len(V))) == V @ V.T
    assert result.cost == pytest.approx(fair_cost(groups, V))
    assert result.certified and result.steps[-1].status == "infeasible"
    assert result.lower_bound <= best
    assert (1 - accuracy) * best <= result.cost <= (1 + epsilon) * best


@pytest.mark.parametrize(("seed", "d", "epsilon"), [(0, 2, 0.001), (1, 3, 0.01), (2, 4, 0.05)])
def test_hyperplanes_against_every_facet_of_the_hull(seed, d, epsilon):
    points = unit_rows(seed, 4 * d, d)
    groups = list(points[:, None])
    best = -ConvexHull(np.vstack([points, -points])).equations[:, -1].max()
    assert (1 + epsilon) * relaxation(groups, d - 1) < best
    assert (1 + epsilon) * best < pooled_svd(groups, d - 1).cost
    assert_brackets(descend_to_optimum(groups, d - 1, epsilon), groups, best, epsilon)


def test_lines_against_a_fine_search_of_the_sphere():
    points = unit_rows(3, 8, 3)
    groups = list(points[:, None])
    best = np.sqrt(1 - (np.abs(unit_rows(0, 200_000, 3) @ points.T).min(axis=1) ** 2).max())
    assert 1.01 * relaxation(groups, 1) < best
    assert_brackets(descend_to_optimum(groups, 1, 0.01), groups, best, 0.01, accuracy=0.005)


def test_planes_in_four_dimensions_against_the_exact_answer_for_two_groups():
    groups = [np.diag([3.0, 2, 0.5, 0]), np.diag([0, 0.5, 2, 2.5])]
    exact = solve_fair_subspace([A.T @ A for A in groups], 2)
    assert exact.gap < 1e-12
    assert_brackets(descend_to_optimum(groups, 2), groups, exact.objective**0.5, 0.1)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_feasibility_flips_at_the_optimum_in_any_units(scale):
    groups, best = [scale * A for A in STAR], scale * np.sqrt(3) / 2
    assert check_feasible(groups, 1, 0.999 * best).status == "infeasible"
    assert fair_cost(groups, check_feasible(groups, 1, 1.001 * best).components) < 1.002 * best


def test_errors_far_smaller_than_the_data():
    rng = np.random.default_rng(0)
    groups = [np.outer(rng.normal(size=3), [1, 2, 3]) + rng.normal(0, 1e-4, (3, 3)) for _ in "ab"]
    result = descend_to_optimum(groups, 1, 0.01)
    assert_brackets(result, groups, relaxation(groups, 1), 0.01, accuracy=1e-4)


def test_wide_data_of_low_rank_is_solved_in_its_row_space():
    frame = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 2))).Q.T
    groups = [A @ frame for A in STAR]
    assert_brackets(descend_to_optimum(groups, 1, 0.02), groups, np.sqrt(3) / 2, 0.02)
    exact = descend_to_optimum(groups, 2)
    assert exact.cost < 1e-12 and exact.certified and not exact.steps


def test_a_sketch_helps_and_its_bound_stays_valid():
    rng = np.random.default_rng(0)
    frame = np.linalg.qr(rng.normal(size=(40, 2))).Q.T
    groups = [A @ frame + rng.normal(0, 0.01, (1, 40)) for A in pooled_svd_trap(9, 0.3)]
    result = descend_to_optimum(groups, 1, sketch_size=4, random_state=0)
    assert result.lower_bound <= relaxation(groups, 1) <= result.cost
    assert result.cost < 0.6 * pooled_svd(groups, 1).cost


def test_a_time_out_is_never_infeasible():
    groups = pooled_svd_trap(9)
    assert check_feasible(groups, 1, 2.0, time_limit=0).status == "undecided"
    with pytest.warns(ConvergenceWarning, match="may be feasible"):
        result = descend_to_optimum(groups, 1, time_limit=0)
    assert not result.certified and result.lower_bound <= relaxation(groups, 1) + 1e-9


@pytest.mark.parametrize(("d", "k", "size"), [(6, 3, None), (1500, 1, None), (50, 1, 9)])
def test_sizes_out_of_reach_are_refused(d, k, size):
    with pytest.raises(TooLargeError, match="FairPCA"):
        descend_to_optimum([np.eye(d), np.eye(d)], k, sketch_size=size)
    with pytest.raises(TooLargeError, match="FairPCA"):
        check_feasible([np.eye(d)], k, 1.0)


@pytest.mark.parametrize("options", [{"epsilon": 0}, {"sketch_size": 1}, {"time_limit": -1}])
def test_bad_options_name_their_cause(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        descend_to_optimum(STAR, 1, **options)


def test_a_known_subspace_satisfies_the_printed_system():
    rng = np.random.default_rng(0)
    V, S = rng.normal(size=(2, 30)), affine_embedding(30, 20, rng)
    groups = [rng.normal(size=(n, 2)) @ V + rng.normal(0, 0.1, (n, 30)) for n in (20, 30)]
    Y, W, cost = V @ S, np.linalg.pinv(V @ S), fair_cost(groups, V)
    R = [np.linalg.inv(np.linalg.qr(A @ S @ W).R) for A in groups]
    equalities, inequalities = printed_system(groups, S, (1.1 * cost) ** 2, Y, W, R)
    assert np.abs(equalities).max() < 1e-10 and inequalities.min() > 0
    assert printed_system(groups, S, (0.8 * cost) ** 2, Y, W, R)[1].min() < 0
    assert np.abs(printed_system(groups, S, cost, Y, 2 * W, R)[0]).max() > 1


def test_scip_solves_the_printed_system_below_the_true_optimum():
    groups, alpha, model = [np.array([[1.0, 0]]), np.array([[0, 1.0]])], 0.01, Model()
    model.hideOutput()
    Y, W, *R = (
        np.array([model.addVar(lb=-2, ub=2) for _ in range(a * b)]).reshape(a, b)
        for a, b in [(1, 2), (2, 1), (1, 1), (1, 1)]
    )
    equalities, inequalities = printed_system(groups, np.eye(2), alpha, Y, W, R)
    model.addConss([e == 0 for e in equalities] + [e >= 0 for e in inequalities])
    model.optimize()
    assert model.getStatus() == "optimal"
    assert check_feasible(groups, 1, np.sqrt(alpha)).status == "infeasible"
