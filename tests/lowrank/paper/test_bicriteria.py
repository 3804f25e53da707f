"""Each step of the bicriteria algorithm keeps what it exists to keep."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairopt.errors import TooLargeError
from fairopt.lowrank import (
    affine_embedding,
    bicriteria_approximation,
    dvoretzky_embedding,
    fair_cost,
    lewis_weights,
    sample_columns,
    sample_lewis_rows,
    select_lp_columns,
    solve_fair_subspace,
)
from fairopt.lowrank.paper.sketching import _lp_errors

norm = np.linalg.norm


def best_fit(columns, targets, p):
    X = cp.Variable((columns.shape[1], targets.shape[1]))
    error = cp.pnorm(cp.vec(columns @ X - targets, order="C"), p, approx=False)
    return cp.Problem(cp.Minimize(error)).solve(solver=cp.HIGHS if p == 1 else cp.CLARABEL)


@pytest.mark.parametrize("p", [1, 2, 3, 4])
def test_dvoretzky_embedding_keeps_every_length(p):
    x = np.random.default_rng(0).normal(size=(3, 200))
    ratios = norm(dvoretzky_embedding(5000, 3, p, 1) @ x, p, axis=0) / norm(x, axis=0)
    assert ratios == pytest.approx(1, abs=0.05)


def test_affine_embedding_keeps_even_the_residual_fitted_to_it():
    rng = np.random.default_rng(0)
    V, A, S = rng.normal(size=(2, 1000)), rng.normal(size=(5, 1000)), affine_embedding(1000, 200, 1)
    A += rng.normal(size=(5, 2)) @ V
    fitted = A @ S @ np.linalg.pinv(V @ S)
    for X in [fitted, *rng.normal(size=(20, 5, 2))]:
        assert norm((X @ V - A) @ S) == pytest.approx(norm(X @ V - A), rel=0.12)
    assert norm(fitted @ V - A) <= 1.02 * fair_cost([A], V)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 1.5, 2, 3, 4, 8, 32]))
def test_lewis_weights_solve_their_equation_and_bound_each_rows_share(seed, p):
    rng = np.random.default_rng(seed)
    M = rng.standard_t(3, size=(30, 3))
    w = lewis_weights(M, p)
    inverse = np.linalg.inv(M.T @ (w[:, None] ** (1 - 2 / p) * M))
    assert ((M @ inverse) * M).sum(axis=1) ** (p / 2) == pytest.approx(w, rel=1e-5, abs=1e-9)
    assert w.sum() == pytest.approx(3)
    powers = np.abs(M @ rng.normal(size=(3, 50))) ** p
    assert np.all(3 ** max(0, p / 2 - 1) * (w + 1e-12) >= (powers / powers.sum(axis=0)).T)


def test_lewis_weights_ignore_zero_rows_and_repeated_columns():
    assert lewis_weights([[0, 0], [1, 1], [2, 2]], 3) == pytest.approx([0, 1 / 9, 8 / 9])


@pytest.mark.parametrize("p", [1, 2, 4])
def test_lewis_sample_keeps_a_direction_that_one_row_carries(p):
    rng = np.random.default_rng(0)
    M = rng.normal(size=(5000, 3)) * [1, 1, 0]
    M[17, 2] = 50
    x = np.hstack([np.eye(3), rng.normal(size=(3, 50))])
    rows, scales = sample_lewis_rows(M, 500, p, rng)
    sampled = norm(scales[:, None] * M[rows] @ x, p, axis=0)
    assert sampled == pytest.approx(norm(M @ x, p, axis=0), rel=0.2)


@pytest.mark.parametrize("p", [1, 1.5, 4, 8, 32])
def test_lp_regression_agrees_with_cvxpy(p):
    M = np.random.default_rng(0).standard_t(2, size=(40, 5))
    expected = [best_fit(M[:, :3], M[:, [j]], p) for j in (3, 4)]
    assert _lp_errors(M[:, :3], M[:, 3:], p) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("p", [1, 4])
def test_selected_columns_rival_the_planted_fit_and_include_a_lone_direction(p):
    rng = np.random.default_rng(0)
    noise = 0.01 * rng.standard_t(3, size=(25, 64))
    M = np.outer(rng.normal(size=25), rng.normal(size=64)) + noise
    M[:, 40] += 10 * rng.normal(size=25)
    columns = select_lp_columns(M, 2, p, random_state=rng)
    assert 40 in columns and len(set(columns)) == len(columns) <= 4 * np.log2(64 / 2)
    assert best_fit(M[:, columns], M, p) <= 2 * norm(noise.ravel(), p)


@pytest.mark.parametrize("n_columns", range(1, 11))
def test_column_budget_is_met_exactly(n_columns):
    M = np.random.default_rng(0).normal(size=(12, 10))
    assert len(set(select_lp_columns(M, 2, 2, n_columns, 0))) == n_columns


@pytest.mark.parametrize("p", [1, None, 6])
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_bicriteria_recovers_data_of_rank_k(p, scale):
    rng = np.random.default_rng(0)
    V = scale * rng.normal(size=(3, 20))
    groups = [rng.normal(size=(n, 3)) @ V for n in (1, 5, 200)]
    result = bicriteria_approximation(groups, 3, p=p, random_state=0)
    assert result.components @ result.components.T == pytest.approx(np.eye(3))
    assert result.cost < 1e-9 * scale


@pytest.mark.parametrize("seed", range(3))
def test_extra_rank_beats_the_certified_optimum_and_equal_rank_cannot(seed):
    rng = np.random.default_rng(seed)
    spectrum = 0.7 ** np.arange(60)
    groups = [rng.normal(size=(40, 60)) * rng.permutation(spectrum) for _ in range(3)]
    bound = solve_fair_subspace([A.T @ A for A in groups], 2).lower_bound ** 0.5
    extra = bicriteria_approximation(groups, 2, random_state=seed)
    equal = bicriteria_approximation(groups, 2, rank=2, random_state=seed)
    assert len(extra.components) <= 20 and len(equal.components) == 2
    assert extra.cost < bound <= equal.cost < 1.5 * bound
    assert equal.cost == pytest.approx(fair_cost(groups, equal.components))
    assert equal.cost == bicriteria_approximation(groups, 2, rank=2, random_state=seed).cost


def test_large_p_sees_the_groups_and_one_dense_block_does_not():
    groups = [np.array([[1.0, 0]])] * 30 + [np.array([[0, 3.0]])]

    def typical_cost(given):
        runs = [bicriteria_approximation(given, 1, rank=1, p=8, random_state=s) for s in range(9)]
        return np.median([fair_cost(groups, run.components) for run in runs])

    assert typical_cost(groups) < 1.5 < 2.5 < typical_cost([np.vstack(groups)])


def test_regressions_that_would_exhaust_memory_are_refused():
    with pytest.raises(TooLargeError, match="p=2"):
        select_lp_columns(np.ones((2000, 500)), 100, 3)


def test_all_zero_groups_cost_nothing():
    assert bicriteria_approximation([np.zeros((3, 4))], 1, p=1, random_state=0).cost == 0


def test_columns_are_drawn_in_proportion_to_leverage():
    V, rng = np.sqrt([[0.7, 0.2, 0.1, 0]]), np.random.default_rng(0)
    draws = [sample_columns([V], V, 1, rng).columns[0] for _ in range(400)]
    assert np.bincount(draws, minlength=4) / 400 == pytest.approx(V[0] ** 2, abs=0.06)
    assert sample_columns([V], V, 4, rng).columns.tolist() == [0, 1, 2]


def test_one_column_rebuilds_two_equal_columns():
    chosen = sample_columns([[[1, 1]]], [[1, 1]], 1, 0)
    assert chosen.coefficients == pytest.approx(np.ones((1, 2)))


def test_sampled_columns_nearly_keep_the_subspaces_cost():
    rng = np.random.default_rng(0)
    V = rng.normal(size=(3, 300)) * rng.exponential(size=300) ** 2
    groups = [rng.normal(size=(n, 3)) @ V + 0.1 * rng.normal(size=(n, 300)) for n in (60, 80)]
    chosen = sample_columns(groups, V, 20, rng)
    errors = [norm(A - A[:, chosen.columns] @ chosen.coefficients) for A in groups]
    assert len(chosen.columns) == 20 and chosen.cost == pytest.approx(max(errors))
    assert chosen.refitted_cost < chosen.cost <= 1.1 * fair_cost(groups, V)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"p": 0.5}, "not a norm"), ({"rank": 9}, "rank must"), ({"sketch_size": 1}, "sketch_size")],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        bicriteria_approximation([np.eye(4)], 2, **options)
