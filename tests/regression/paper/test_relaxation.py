import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairopt.errors import TooLargeError
from fairopt.regression import (
    check_invexity,
    lift,
    loss_matrix,
    nonconvexity_witness,
    relaxed_objective,
)

quick = settings(derandomize=True, deadline=None, max_examples=25)
generators = st.integers(0, 10_000).map(np.random.default_rng)
gammas = st.floats(0.1, 5)
N, D = 7, 3
TRAP = np.ones((3, 1)), np.array([1, 1, -1])


def draw_data(rng):
    return rng.normal(size=(N, D)), rng.normal(size=N)


def draw_point(rng):
    return rng.normal(size=D), np.corrcoef(rng.normal(size=(N + 1, 5)))


@quick
@given(generators, gammas)
def test_lifting_keeps_the_objective(rng, gamma):
    (X, y), w, z = draw_data(rng), rng.normal(size=D), rng.choice([-1, 1], N)
    expected = np.mean((X @ w + gamma * z - y) ** 2) + 0.3 * np.abs(w).sum()
    assert relaxed_objective(X, y, w, lift(z), gamma=gamma, lam=0.3) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_closed_form_is_the_optimum_of_the_sdp(seed):
    rng = np.random.default_rng(seed)
    (X, y), w = draw_data(rng), rng.normal(size=D)
    Z = cp.Variable((N + 1, N + 1), PSD=True)
    cost = cp.trace(loss_matrix(X, y, w, gamma=1.5) @ Z)
    optimum = cp.Problem(cp.Minimize(cost), [cp.diag(Z) == 1]).solve(solver=cp.CLARABEL)
    assert relaxed_objective(X, y, w, gamma=1.5, lam=0) == pytest.approx(optimum, abs=1e-6)
    assert relaxed_objective(X, y, w, Z.value, gamma=1.5, lam=0) == pytest.approx(optimum)
    assert Z.value == pytest.approx(lift(np.sign(y - X @ w)), abs=1e-4)


@quick
@given(generators, gammas)
def test_invexity_holds_with_a_known_slack(rng, gamma):
    (X, y), point, base = draw_data(rng), draw_point(rng), draw_point(rng)
    check = check_invexity(X, y, point, base, gamma=gamma)
    assert check.change - check.predicted == pytest.approx(np.mean((X @ (point[0] - base[0])) ** 2))


@quick
@given(generators, gammas)
def test_prediction_is_the_slope_along_the_kernel(rng, gamma):
    (X, y), point, (w, Z) = draw_data(rng), draw_point(rng), draw_point(rng)
    check = check_invexity(X, y, point, (w, Z), gamma=gamma)

    def along(t):
        shifted = loss_matrix(X, y, w + t * check.eta_w, gamma=gamma) + np.eye(N + 1)
        return np.vdot(shifted, Z + t * check.eta_Z)

    assert (along(1e-5) - along(-1e-5)) / 2e-5 == pytest.approx(check.predicted, abs=1e-5)


@quick
@given(generators, gammas, st.floats(0, 100))
def test_witness_breaks_convexity_for_any_penalty(rng, gamma, lam):
    X, y = draw_data(rng)
    witness = nonconvexity_witness(X, y, gamma=gamma)
    middle = [(a + b) / 2 for a, b in zip(witness.first, witness.second, strict=True)]
    first, second, between = (
        relaxed_objective(X, y, *point, gamma=gamma, lam=lam)
        for point in (witness.first, witness.second, middle)
    )
    assert witness.excess > 0
    assert between - (first + second) / 2 == pytest.approx(witness.excess)


def test_a_strict_local_minimum_is_not_global():
    def value(w):
        return relaxed_objective(*TRAP, [w], gamma=1, lam=0)

    assert (value(4 / 3), value(0)) == pytest.approx((8 / 9, 0))
    assert all(value(4 / 3 + step) > 8 / 9 for step in (-0.3, -1e-3, 1e-3, 0.3))


def test_the_trap_is_a_kkt_point_from_which_the_kernel_leaves_the_feasible_set():
    w, Z = [4 / 3], lift([-1, -1, -1])
    M = loss_matrix(*TRAP, w, gamma=1)
    multiplier = M - np.diag(np.diag(M @ Z))
    assert multiplier @ Z == pytest.approx(0)
    assert np.linalg.eigvalsh(multiplier)[1] > 0.1
    check = check_invexity(*TRAP, ([0], lift([1, 1, -1])), (w, Z), gamma=1)
    assert check.predicted <= check.change < 0
    assert np.abs(np.diag(check.eta_Z)).max() > 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lift([0, 1]), r"-1 or \+1"),
        (lambda: loss_matrix(*TRAP, [1, 2], gamma=1), "one for each column"),
        (lambda: relaxed_objective(*TRAP, [1], np.eye(3), gamma=1, lam=0), "shape"),
        (lambda: relaxed_objective(*TRAP, [1], 2 * np.eye(4), gamma=1, lam=0), "diagonal"),
        (lambda: relaxed_objective(*TRAP, [1], 2 - np.eye(4), gamma=1, lam=0), "semidefinite"),
        (lambda: nonconvexity_witness(*TRAP, gamma=0), "convex"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_only_the_matrix_forms_have_a_size_limit():
    X, y = np.ones((5001, 1)), np.ones(5001)
    assert relaxed_objective(X, y, [0], gamma=1, lam=0) == 0
    with pytest.raises(TooLargeError, match="Z left out"):
        loss_matrix(X, y, [0], gamma=1)
    with pytest.raises(TooLargeError):
        lift(y)
