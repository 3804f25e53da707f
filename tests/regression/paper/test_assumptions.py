import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.stats import fisher_exact

from fairopt.datasets import make_biased_regression
from fairopt.experiments import sweep
from fairopt.metrics import exact_recovery
from fairopt.regression import (
    alternate,
    check_assumptions,
    check_population_assumptions,
    printed_lambda,
    proof_lambda,
)

X = np.random.default_rng(0).normal(size=(40, 6))


def test_a_sample_agrees_with_least_squares_and_the_svd():
    checked = check_assumptions(X, [4, 1])
    slopes = np.linalg.lstsq(X[:, [1, 4]], X[:, [0, 2, 3, 5]])[0]
    assert checked.incoherence == pytest.approx(np.linalg.norm(slopes.T, np.inf))
    assert checked.c_min == pytest.approx(np.linalg.svdvals(X[:, [1, 4]])[-1] ** 2 / 40)
    assert checked == check_assumptions(X, np.isin(np.arange(6), [1, 4]))


@pytest.mark.parametrize("r", [0.0, 0.5, -0.9])
def test_a_feature_between_two_relevant_neighbours(r):
    checked = check_population_assumptions(toeplitz(r ** np.arange(3)), [0, 2])
    assert checked.c_min == pytest.approx(1 - r**2)
    assert checked.incoherence == pytest.approx(2 * abs(r) / (1 + r**2))
    assert checked.hold


@pytest.mark.parametrize("features", [X[:2], X[:, [0, 1, 1, 2]], X * [0, 1, 1, 1, 1, 1]])
def test_dependent_relevant_features_fail_the_first_assumption(features):
    checked = check_assumptions(features, [0, 1, 2])
    assert (checked.c_min, checked.incoherence, checked.hold) == (0, np.inf, False)


def test_a_copy_of_a_relevant_feature_fails_the_second_assumption():
    assert not any(check_assumptions(np.c_[X, X[:, j]], range(6)).hold for j in range(6))


def test_small_units_and_a_full_support_are_no_failure():
    assert check_assumptions(X[:, :2] * [1, 1e-9], [0, 1]).hold


@pytest.mark.parametrize("support", [[], [6], [-1], [0, 1, 1], [True], [False] * 6, [0.0, 1.0]])
def test_a_bad_support_is_refused(support):
    with pytest.raises(ValueError, match="support must name"):
        check_assumptions(X, support)


@pytest.mark.parametrize("matrix", [X, X[:6]])
def test_a_sample_is_not_taken_for_a_covariance(matrix):
    with pytest.raises(ValueError, match="square and symmetric"):
        check_population_assumptions(matrix, [0])


@pytest.mark.parametrize(("reading", "power"), [(proof_lambda, 1), (printed_lambda, 1 / 400)])
def test_only_one_reading_makes_the_bound_of_equation_48_small(reading, power):
    n, d, k, rho, alpha = 400, 50, 0.3, 2.0, 0.5
    lam = reading(n, d, k=k, rho=rho, alpha=alpha)
    exponent = n * lam**2 * (alpha / 8) ** 2 / (256 * rho**2 * k**2 / np.log(n))
    assert exponent == pytest.approx(power * np.log(n) * np.log(d))


@pytest.mark.parametrize("bad", [{"n_samples": 0}, {"n_features": 1}, {"k": 0}, {"alpha": -0.2}])
def test_bad_constants_are_refused(bad):
    with pytest.raises(ValueError, match="must be"):
        proof_lambda(**{"n_samples": 10, "n_features": 10} | bad)


def recover(n, d, reading, random_state):
    data = make_biased_regression(n, d, random_state=random_state)
    result = alternate(data.X, data.y, 2.0, reading(n, d))
    return {"exact": exact_recovery(data.z, result.z), "kept": np.count_nonzero(result.w)}


# Runs out of 30 in which a separate implementation recovered every label.
REFERENCE = {100: {100: 4, 125: 14, 150: 29, 200: 30}, 500: {100: 1, 125: 1, 150: 13, 200: 30}}


@pytest.mark.parametrize("d", REFERENCE)
def test_the_printed_lambda_gives_the_reference_recovery_rates(d):
    grid = {"n": REFERENCE[d], "d": [d], "reading": [printed_lambda]}
    ours = sweep(recover, grid, n_runs=60, progress=False).groupby("n").exact.sum()
    for n, theirs in REFERENCE[d].items():
        table = [[ours[n], 60 - ours[n]], [theirs, 30 - theirs]]
        assert fisher_exact(table).pvalue > 0.05 / 8, (n, table)


def test_the_lambda_of_the_proof_removes_nearly_every_coefficient():
    grid = {"n": [100, 300, 1000], "d": [100, 500], "reading": [proof_lambda]}
    assert sweep(recover, grid, n_runs=5, progress=False).kept.mean() < 0.5
