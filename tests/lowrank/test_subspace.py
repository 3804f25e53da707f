"""The solver on matrices, against worked examples, cvxpy, brute force and a published table."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import ortho_group

from fairopt import FairPCA
from fairopt.datasets import load_credit
from fairopt.errors import TooLargeError
from fairopt.lowrank import solve_fair_subspace, solve_sdp
from fairopt.lowrank._data.moments import MatrixMixture
from fairopt.lowrank._solve.spectrum import least_error

TRUE_GAP = [[[2, 1], [1, 1]], [[1, 1], [1, 2]], [[2, -1], [-1, 2]]]
# Tantipongpipat et al. (2019): the relaxation's largest excess on the credit data, for k = 1 to 8.
PUBLISHED = {
    4: [0.083567, 0.099178, 0.474156, 0.226178, 0.215130, 0.302904, 0.317780, 0.309989],
    6: [0.347451, 0.739086, 0.864250, 0.786301, 0.755522, 0.673261, 0.685755, 0.584941],
}
NOT_TIGHT = {(4, 8): 0.3103, (6, 7): 0.6930}


def random_moments(seed, n_groups, d, rank=None):
    factors = np.random.default_rng(seed).standard_normal((n_groups, rank or d, d))
    return factors.mT @ factors / d


def bound_from(weights, moments, k):
    return np.linalg.eigvalsh(np.tensordot(weights, moments, 1))[:-k].sum()


@pytest.mark.parametrize(
    ("diagonals", "k", "optimum"),
    [
        ([[1, 0], [0, 1]], 1, 1 / 2),
        ([[1, 0], [0, 2]], 1, 2 / 3),
        ([[9, 1, 1, 0, 0], [9, 0, 0, 1, 1]], 2, 3 / 2),
        (np.eye(5), 2, 3 / 5),
    ],
)
def test_ties_are_resolved_exactly(diagonals, k, optimum):
    result = solve_fair_subspace([np.diag(diagonal) for diagonal in diagonals], k)
    assert result.objective == pytest.approx(optimum, abs=1e-12)
    assert result.lower_bound == pytest.approx(optimum, abs=1e-9)


def test_a_true_gap_is_attained_and_reported():
    result = solve_fair_subspace(TRUE_GAP, 1, offsets=[0, 0, 0])
    assert result.objective == pytest.approx(-26 / 17, abs=1e-9)
    assert result.lower_bound == pytest.approx(-7 / 4, abs=1e-7)
    assert result.gap == pytest.approx(1 - 26 / 17 / (7 / 4))


@pytest.mark.parametrize(("n_groups", "k"), [(1, 2), (2, 1), (2, 5), (3, 2), (9, 1), (20, 3)])
def test_the_bound_is_the_value_of_the_relaxation(n_groups, k):
    moments = random_moments(n_groups, n_groups, 7, rank=3)
    result, relaxed = solve_fair_subspace(moments, k), solve_sdp(moments, k)
    assert result.lower_bound == pytest.approx(relaxed.value, abs=1e-6)
    assert bound_from(relaxed.weights, moments, k) == pytest.approx(relaxed.value, abs=1e-6)
    shares = np.linalg.eigvalsh(relaxed.projection)
    assert shares.sum() == pytest.approx(k) and shares[0] > -1e-6 and shares[-1] < 1 + 1e-6


@pytest.mark.parametrize("seed", range(10))
def test_local_search_matches_a_dense_sample_of_the_sphere(seed):
    moments = random_moments(seed, 6, 3, rank=2)
    lines = np.random.default_rng(0).standard_normal((50_000, 3))
    lines /= np.linalg.norm(lines, axis=1, keepdims=True)
    losses = np.trace(moments, axis1=1, axis2=2)[:, None] - (lines @ moments * lines).sum(axis=2)
    assert solve_fair_subspace(moments, 1).objective <= losses.max(axis=0).min() + 1e-9


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 9), st.data())
def test_two_groups_have_no_gap_even_with_many_ties(seed, d, data):
    k = data.draw(st.integers(1, d - 1))
    turn = ortho_group.rvs(d, random_state=seed)
    diagonals = np.random.default_rng(seed).integers(0, 3, (2, d))
    moments = turn * diagonals[:, None] @ turn.T
    result = solve_fair_subspace(moments, k)
    V = result.components
    worst = np.trace(moments - V.T @ V @ moments, axis1=1, axis2=2).max()
    assert_allclose(V @ V.T, np.eye(k), atol=1e-12)
    assert worst == pytest.approx(bound_from(result.weights, moments, k), abs=1e-6)
    assert result.gap <= 1e-6


@pytest.mark.parametrize(("n_groups", "d"), [(2, 80), (2, 330), (5, 330), (150, 12)])
def test_larger_problems_are_certified_by_their_weights(n_groups, d):
    moments = random_moments(0, n_groups, d)
    result = solve_fair_subspace(moments, 4)
    exact = bound_from(result.weights, moments, 4)
    assert result.weights.min() >= 0 and result.weights.sum() == pytest.approx(1)
    assert exact * (1 - 1e-6) <= result.lower_bound <= exact * (1 + 1e-12)
    assert result.gap <= (1e-6 if n_groups == 2 else 1e-2)


def test_an_eigenvector_that_the_iteration_cannot_see_is_still_counted():
    values = 1 / np.arange(1.0, 401)
    blind_start = np.eye(400)[:, 1:9]
    assert least_error(MatrixMixture(np.diag(values)), 3, 1e-8, blind_start) == pytest.approx(
        values[3:].sum()
    )


@pytest.mark.parametrize("n_groups", PUBLISHED)
def test_the_published_credit_table(n_groups):
    X = load_credit().features.astype(float)
    groups = (10 * X["SEX"] + X["EDUCATION"].clip(2, 1 + n_groups // 2)).to_numpy()
    for block in [*X.columns[:5], X.columns[5:11], X.columns[11:17], X.columns[17:]]:
        X[block] /= X[block].to_numpy().std(ddof=1)
    X -= X.groupby(groups).transform("mean")
    for k, published in enumerate(PUBLISHED[n_groups], start=1):
        pca = FairPCA(k, objective="excess").fit(X, sensitive_features=groups)
        assert pca.lower_bound_ == pytest.approx(published, abs=1e-5)
        if (n_groups, k) in NOT_TIGHT:
            assert published + 1e-4 < pca.objective_ <= NOT_TIGHT[n_groups, k]
        else:
            assert pca.gap_ <= 1e-6


@pytest.mark.parametrize("solver", [solve_fair_subspace, solve_sdp])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(2), 1), "shape"),
        (([[[1, 2], [2, 1]]], 1), "positive semidefinite"),
        (([[[1, 0], [1, 1]]], 1), "symmetric"),
        (([[[np.nan]]], 1), "NaN"),
        ((TRUE_GAP, 3), "n_components"),
        ((TRUE_GAP, 1, [0, 0]), "offsets"),
    ],
)
def test_bad_matrices_are_refused(solver, arguments, message):
    with pytest.raises(ValueError, match=message):
        solver(*arguments)


def test_the_reference_refuses_what_it_cannot_finish():
    with pytest.raises(TooLargeError, match="FairPCA"):
        solve_sdp([np.eye(200)], 2)
