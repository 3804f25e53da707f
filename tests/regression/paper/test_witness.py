from dataclasses import astuple

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairopt.datasets import make_biased_regression
from fairopt.errors import TooLargeError
from fairopt.regression import alternate, loss_matrix, primal_dual_witness

GAMMA, LAM = 2.0, 0.2


@pytest.fixture(scope="module")
def data():
    return make_biased_regression(30, 8, n_informative=2, random_state=0)


def witness_of(data, **changes):
    arguments = {"support": data.w != 0, "z": data.z, "gamma": GAMMA, "lam": LAM} | changes
    return primal_dual_witness(data.X, data.y, **arguments)


def test_the_truth_is_a_kkt_point_where_the_alternation_stays(data):
    witness = witness_of(data)
    assert witness.holds
    assert max(astuple(witness.residuals)) < 1e-7
    result = alternate(data.X, data.y, GAMMA, LAM, z_start=data.z)
    np.testing.assert_array_equal(result.z, data.z)
    np.testing.assert_allclose(result.w, witness.w, atol=1e-7)


def test_primal_and_dual_variables_match_cvxpy(data):
    witness = witness_of(data)
    w = cp.Variable(8)
    loss = cp.sum_squares(data.X @ w + GAMMA * data.z - data.y) / 30
    cp.Problem(cp.Minimize(loss + LAM * cp.norm1(w))).solve(solver=cp.CLARABEL)
    np.testing.assert_allclose(witness.w, w.value, atol=1e-5)

    Z = cp.Variable((31, 31), symmetric=True)
    unit_diagonal, semidefinite = cp.diag(Z) == 1, Z >> 0
    M = loss_matrix(data.X, data.y, witness.w, gamma=GAMMA)
    problem = cp.Problem(cp.Minimize(cp.trace(M @ Z)), [unit_diagonal, semidefinite])
    problem.solve(solver=cp.SCS, eps=1e-8)
    np.testing.assert_allclose(witness.Z, Z.value, atol=1e-5)
    np.testing.assert_allclose(witness.mu, unit_diagonal.dual_value, atol=1e-5)
    np.testing.assert_allclose(witness.Lambda, semidefinite.dual_value, atol=1e-5)


def test_a_missing_feature_breaks_stationarity(data):
    kept, missing = np.flatnonzero(data.w)
    witness = witness_of(data, support=[kept])
    assert not witness.holds
    gradient = 2 * data.X[:, missing] @ (data.X @ witness.w + GAMMA * data.z - data.y) / 30
    assert witness.residuals.stationarity_w == pytest.approx(abs(gradient) - LAM)


def test_a_wrong_label_breaks_dual_feasibility(data):
    witness = witness_of(data, z=data.z * np.r_[-1, np.ones(29)], support=range(8))
    assert not witness.holds
    assert witness.residuals.dual_feasibility > 0.01
    assert witness.residuals.stationarity_w < 1e-7


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10_000), st.integers(3, 12), st.floats(0.1, 3))
def test_the_margins_decide_the_spectrum(seed, n, noise):
    data = make_biased_regression(n, 3, n_informative=1, noise=noise, random_state=seed)
    witness = witness_of(data)
    np.testing.assert_allclose(witness.Lambda @ np.r_[1, data.z], 0, atol=1e-12)
    assert witness.residuals.stationarity_Z < 1e-12
    assert (np.linalg.eigvalsh(witness.Lambda) < -1e-12).sum() == (witness.margins < 0).sum()
    assert (witness.second_eigenvalue > 1e-12) == (witness.margins > 0).all()
    if witness.margins.min() > 0:
        assert witness.second_eigenvalue >= GAMMA * witness.margins.min() / n - 1e-12


def test_a_witness_can_hold_at_a_point_that_is_not_optimal():
    X, y, z = np.ones((3, 1)), np.array([1, 1, -1]), -np.ones(3)
    witness = primal_dual_witness(X, y, [0], z, gamma=1, lam=1e-6)
    assert witness.holds
    assert np.mean((X @ witness.w + z - y) ** 2) == pytest.approx(8 / 9)
    assert alternate(X, y, 1, 1e-6, z_start=y).objective == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"z": np.zeros(30)}, "must be -1 or"),
        ({"z": np.ones(29)}, "30 values"),
        ({"lam": 0}, "positive"),
        ({"gamma": 0}, "positive"),
        ({"support": [8]}, "from 0 to 7"),
    ],
)
def test_bad_input_is_refused(data, changes, message):
    with pytest.raises(ValueError, match=message):
        witness_of(data, **changes)


def test_too_many_rows_are_refused():
    with pytest.raises(TooLargeError):
        witness_of(make_biased_regression(100_000, 1, n_informative=1, random_state=0))
