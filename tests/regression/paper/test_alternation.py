import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fairopt.datasets import make_biased_regression
from fairopt.errors import TooLargeError
from fairopt.regression import alternate, solve_miqp

quick = settings(derandomize=True, deadline=None, max_examples=40)
seeds = st.integers(0, 10_000)
penalties = st.sampled_from([0, 0.01, 0.3])


def draw(n, d, seed):
    return make_biased_regression(n, d, n_informative=1, gamma=1, noise=0.5, random_state=seed)


def test_recovers_labels_and_support_with_enough_rows():
    data = make_biased_regression(250, 100, random_state=1)
    result = alternate(data.X, data.y, gamma=2, lam=0.2)
    assert_array_equal(result.z, data.z)
    assert_array_equal(np.sign(result.w), np.sign(data.w))


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
@pytest.mark.parametrize("seed", range(3))
def test_closed_form_follows_the_printed_sdp_round_by_round(seed, unit):
    data = draw(20, 5, seed)
    problem = data.X, unit * data.y, unit, 0.1 * unit
    sign, sdp = alternate(*problem), alternate(*problem, z_step="sdp")
    assert_array_equal(sign.z, sdp.z)
    assert_allclose(sign.w, sdp.w)
    assert_allclose(sign.history, sdp.history)


def test_first_round_is_the_lasso_in_the_papers_scaling():
    data = draw(30, 8, 0)
    w = cp.Variable(8)
    cost = cp.sum_squares(data.X @ w - data.y) / 30 + 0.3 * cp.norm1(w)
    cp.Problem(cp.Minimize(cost)).solve(solver=cp.CLARABEL)
    result = alternate(data.X, data.y, 1, 0.3, max_iter=1)
    assert_allclose(result.w, w.value, atol=1e-5)
    assert (result.stop_reason, len(result.history)) == ("max_iter", 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("d", "shift", "lam"), [(10, 0, 0.1), (200, 0, 0.3), (200, 0, 1e-4), (10, 1000, 0.1)]
)
def test_stops_where_neither_step_can_improve(d, shift, lam):
    data = draw(50, d, 0)
    X = data.X + shift
    result = alternate(X, data.y, 1, lam)
    errors = data.y - X @ result.w - result.z
    subgradient = 2 * X.T @ errors / (50 * lam)
    assert result.stop_reason == "converged"
    assert np.abs(subgradient).max() <= 1 + 1e-6
    assert_allclose(subgradient[result.w != 0], np.sign(result.w[result.w != 0]), atol=1e-6)
    assert_array_equal(result.z, np.sign(data.y - X @ result.w))
    assert result.objective == pytest.approx(np.mean(errors**2) + lam * np.abs(result.w).sum())


@quick
@given(st.integers(2, 60), st.integers(1, 30), penalties, seeds)
def test_objective_never_rises(n, d, lam, seed):
    data = draw(n, d, seed)
    result = alternate(data.X, data.y, 1, lam)
    assert np.all(np.diff(result.history) <= 1e-10)
    assert (result.stop_reason, result.objective) == ("converged", result.history[-1])


@quick
@given(penalties, st.sampled_from([1e-8, 3.0, 1e8]), seeds)
def test_order_and_units_change_nothing_else(lam, unit, seed):
    data, rng = draw(30, 5, seed), np.random.default_rng(seed)
    rows, columns = rng.permutation(30), rng.permutation(5)
    plain = alternate(data.X, data.y, 1, lam)
    moved = alternate(data.X[rows][:, columns], unit * data.y[rows], unit, unit * lam)
    assert_array_equal(moved.z, plain.z[rows])
    assert_allclose(moved.w / unit, plain.w[columns], atol=1e-7)


@quick
@given(penalties, st.sampled_from("CF"), seeds)
def test_inputs_are_never_modified(lam, order, seed):
    data = draw(12, 3, seed)
    X, y, z = data.X.copy(order), data.y.copy(), data.z.astype(float)
    alternate(X, y, 1, lam, z_start=z)
    for passed, original in [(X, data.X), (y, data.y), (z, data.z)]:
        assert_array_equal(passed, original)


@pytest.mark.parametrize("z_step", ["sign", "sdp"])
def test_a_zero_residual_still_gets_a_label(z_step):
    result = alternate(np.zeros((3, 1)), [0, 1, -1], 1, 0.1, z_step=z_step)
    assert (result.z.tolist(), result.stop_reason) == ([1, 1, -1], "converged")


def test_a_local_minimum_holds_the_alternation():
    result = alternate(np.ones((3, 1)), [1, 1, -1], 1, 0, z_start=[-1, -1, -1])
    assert (result.w[0], result.objective) == pytest.approx((4 / 3, 8 / 9))


def test_the_papers_own_start_can_be_trapped():
    result = alternate([[1], [2], [3]], [1, 1, 1], 1, 0)
    assert (result.w[0], result.objective) == pytest.approx((3 / 7, 10 / 21))


def test_sdp_step_refuses_a_large_problem():
    with pytest.raises(TooLargeError, match='z_step="sign"'):
        alternate(np.ones((251, 1)), np.ones(251), 1, 0.1, z_step="sdp")


FRAME = pd.DataFrame({"age": [1.0, 2.0, 4.0], "pay": [3.0, 1.0, 2.0]})
GOOD = {"X": FRAME, "y": [1, 2, 3], "gamma": 1, "lam": 0.1}


@pytest.mark.parametrize("solver", [alternate, solve_miqp])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": FRAME.assign(pay=[1, np.nan, 2])}, "'pay'.*NaN"),
        ({"X": FRAME.assign(pay=[1, np.inf, 2])}, "'pay'.*infinity"),
        ({"X": FRAME.assign(town=list("abc"))}, "'town'.*text"),
        ({"X": [1, 2, 3]}, "2D array"),
        ({"X": np.empty((0, 2)), "y": []}, "0 sample"),
        ({"y": [1, 2]}, "3 values, one for each row"),
        ({"y": [1, np.nan, 3]}, "y contains NaN.*position 1"),
        ({"y": pd.Series([1, None, 3], dtype="Int64")}, "y contains NaN"),
        ({"y": list("abc")}, "y must hold only numbers"),
        ({"y": [1j, 2, 3]}, "y must hold only numbers"),
        ({"y": pd.Series([1, 2, 3], index=[2, 1, 0])}, "index of y"),
        ({"gamma": -1}, "gamma must"),
        ({"gamma": None}, "gamma must"),
        ({"lam": np.nan}, "lam must"),
    ],
)
def test_bad_data_is_named(solver, change, message):
    with pytest.raises(ValueError, match=message):
        solver(**GOOD | change)


@pytest.mark.parametrize(
    "change", [{"z_step": "round"}, {"max_iter": 0}, {"z_start": [1, 1]}, {"z_start": [1, 2, 1]}]
)
def test_bad_option_is_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        alternate(**GOOD | change)
