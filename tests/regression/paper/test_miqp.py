from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.linear_model import Lasso

from fairopt.datasets import make_biased_regression
from fairopt.errors import TooLargeError
from fairopt.regression import alternate, reduce_partition, solve_miqp
from fairopt.regression.paper import miqp


def all_labels(n):
    return np.array(list(product([-1, 1], repeat=n)))


def enumerate_optimum(X, y, lam):
    """The optimum for gamma = 1, from one convex fit for every labelling."""
    targets = (y - all_labels(len(y))).T
    if lam == 0:
        W = np.linalg.lstsq(X, targets)[0]
    else:
        model = Lasso(lam / 2, fit_intercept=False, tol=1e-12, max_iter=100_000)
        W = model.fit(X, targets).coef_.reshape(-1, X.shape[1]).T
    return np.min(np.mean((X @ W - targets) ** 2, axis=0) + lam * np.abs(W).sum(axis=0))


def draw(n, d, seed, noise=0.3):
    return make_biased_regression(n, d, n_informative=2, gamma=1, noise=noise, random_state=seed)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(5, 8), st.integers(2, 4), st.sampled_from([0, 0.05, 0.5]), st.integers(0, 999))
def test_matches_enumeration_and_never_loses_to_alternation(n, d, lam, seed):
    data = draw(n, d, seed)
    X, y = np.asfortranarray(data.X), data.y.copy()
    result, optimum = solve_miqp(X, y, 1, lam), enumerate_optimum(X, y, lam)
    attained = np.mean((X @ result.w + result.z - y) ** 2) + lam * np.abs(result.w).sum()
    assert result.status == "optimal"
    assert [result.objective, attained] == pytest.approx([optimum, optimum])
    assert optimum * (1 - 1e-5) <= result.lower_bound <= optimum * (1 + 1e-9)
    assert result.objective <= alternate(X, y, 1, lam).objective
    assert_array_equal(X, data.X)
    assert_array_equal(y, data.y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("change", "lam"),
    [
        (lambda X: X * [1e4, 1, 1e-4], 0),
        (lambda X: X * [1e4, 1, 1e-4], 0.05),
        (lambda X: X + 1e5, 0),
        (lambda X: X[:, [0, 0, 1]], 0.05),
        (lambda X: np.c_[X, X**2, X**3], 0.2),
        (lambda X: 0 * X, 0),
    ],
    ids=["scales", "scales, penalised", "offset", "duplicate", "wide", "zero"],
)
def test_awkward_columns(change, lam, capfd):
    data = draw(7, 3, 1)
    X = change(data.X)
    result = solve_miqp(X, data.y, 1, lam)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(enumerate_optimum(X, data.y, lam))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_certificate_does_not_depend_on_units(unit):
    data = draw(8, 3, 5)
    result = solve_miqp(data.X, unit * data.y, unit, 0.05 * unit)
    assert result.status == "optimal"
    assert result.lower_bound / unit**2 == pytest.approx(
        enumerate_optimum(data.X, data.y, 0.05), rel=1e-5
    )


def test_a_time_out_returns_a_solution_and_claims_nothing():
    data = draw(14, 4, 0, noise=1)
    result = solve_miqp(data.X, data.y, 1, 0, time_limit=1e-9)
    assert result.status == "time_limit"
    assert 0 <= result.lower_bound < enumerate_optimum(data.X, data.y, 0)
    assert result.objective <= alternate(data.X, data.y, 1, 0).objective


@pytest.mark.parametrize(("share", "kept"), [(0.99, 0.99), (2, 0)])
def test_a_weak_or_refuted_bound_is_no_certificate(monkeypatch, share, kept):
    def search(X, y, gamma, lam, start, seconds):
        return start.z, share * start.objective, 1, False

    monkeypatch.setattr(miqp, "_branch", search)
    data = draw(8, 3, 0)
    result = solve_miqp(data.X, data.y, 1, 0.1)
    assert result.status == "inaccurate"
    assert result.lower_bound == pytest.approx(kept * result.objective)


def test_alternation_misses_about_a_fifth_of_small_optima():
    misses = 0
    for seed in range(200):
        data = draw(10, 2, seed, noise=0.1)
        optimum = enumerate_optimum(data.X, data.y, 0)
        misses += alternate(data.X, data.y, 1, 0).objective > optimum + 1e-9
    assert 28 <= misses <= 52  # two standard deviations either side of a fifth


@pytest.mark.parametrize("shape", [(101, 2), (5, 501)])
def test_refuses_a_large_problem(shape):
    with pytest.raises(TooLargeError, match="Use alternate"):
        solve_miqp(np.ones(shape), np.ones(shape[0]), 1, 0.1)


@pytest.mark.parametrize("seconds", [0, -1, np.nan, None])
def test_refuses_a_bad_time_limit(seconds):
    with pytest.raises(ValueError, match="time_limit"):
        solve_miqp([[1]], [1], 1, 0, time_limit=seconds)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.integers(1, 2000), min_size=2, max_size=8))
def test_solving_the_reduction_finds_the_most_even_split(numbers):
    problem = reduce_partition(numbers)
    result = solve_miqp(problem.X, problem.y, 1, 0)
    imbalance = np.abs(all_labels(len(numbers)) @ numbers).min()
    assert abs(result.z @ numbers) == imbalance
    assert result.objective / problem.threshold == pytest.approx(imbalance**2, abs=1e-9)
