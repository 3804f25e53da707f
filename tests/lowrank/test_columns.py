"""Column selection against least squares on the rows, and against enumeration."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fairopt import FairColumnSelector
from fairopt.datasets import load_crime, make_grouped_low_rank
from fairopt.errors import TooLargeError
from fairopt.lowrank import select_columns

OBJECTIVES = ["error", "total", "relative"]


def sample(sizes=(40, 15, 25), d=8, seed=0):
    data = make_grouped_low_rank(sizes, d, random_state=seed)
    return data.X + 0.3 * data.groups[:, None], data.groups


def direct_losses(X, groups, columns, objective="error"):
    losses, columns = [], list(columns)
    for A in ((X - X.mean(axis=0))[groups == group] for group in np.unique(groups)):
        residual = A - A[:, columns] @ np.linalg.lstsq(A[:, columns], A)[0]
        error = (np.delete(residual, columns, axis=1) ** 2).sum()
        if objective == "relative":
            losses.append(np.sqrt(error / (np.linalg.svdvals(A)[len(columns) :] ** 2).sum()))
        else:
            losses.append(error / len(A) if objective == "error" else error)
    return np.array(losses)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_exact_solver_matches_enumeration_on_the_rows(objective):
    X, groups = sample()
    best = min(
        combinations(range(8), 3), key=lambda s: direct_losses(X, groups, s, objective).max()
    )
    result = select_columns(X, 3, sensitive_features=groups, method="exact", objective=objective)
    assert_array_equal(result.columns, best)
    assert_allclose(result.losses, direct_losses(X, groups, best, objective))
    selector = FairColumnSelector(3, objective=objective).fit(X, sensitive_features=groups)
    assert_array_equal(selector.get_support(indices=True), best)


@pytest.mark.parametrize("sizes", [(70, 50), (9, 12)])
def test_greedy_adds_the_best_column_each_time(sizes):
    X, groups = sample(sizes, 30)
    columns = select_columns(X, 4, sensitive_features=groups, method="greedy").columns
    for step, column in enumerate(columns):
        costs = [direct_losses(X, groups, {*columns[:step], j}).max() for j in range(30)]
        assert column == np.argmin(costs)


@pytest.mark.parametrize(
    ("sizes", "d", "objective"),
    [((70, 50), 30, "error"), ((70, 50), 30, "relative"), ((9, 12), 270, "total")],
)
def test_no_single_exchange_improves_the_selection(sizes, d, objective):
    X, groups = sample(sizes, d)
    selector = FairColumnSelector(3, objective=objective).fit(X, sensitive_features=groups)
    kept = set(selector.get_support(indices=True))
    assert_allclose(selector.group_losses_, direct_losses(X, groups, kept, objective))
    for out in kept:
        for new in set(range(d)) - kept:
            cost = direct_losses(X, groups, kept - {out} | {new}, objective).max()
            assert cost >= selector.objective_ * (1 - 1e-8)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 20), min_size=1, max_size=4),
    st.integers(1, 8),
    st.sampled_from(OBJECTIVES),
    st.integers(0, 10**6),
)
def test_exact_beats_swaps_beats_greedy(sizes, k, objective, seed):
    X, groups = sample(sizes, seed=seed)
    exact, swaps, greedy = (
        select_columns(X, k, sensitive_features=groups, method=method, objective=objective)
        for method in ("exact", "swaps", "greedy")
    )
    assert len(set(exact.columns)) == len(set(swaps.columns)) == len(set(greedy.columns)) == k
    assert exact.objective <= swaps.objective * (1 + 1e-7) + 1e-9
    assert swaps.objective <= greedy.objective * (1 + 1e-7) + 1e-9


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([1e-9, 1e7]), st.sampled_from(OBJECTIVES))
def test_order_names_and_units_change_nothing(seed, unit, objective):
    X, groups = sample(d=25, seed=seed)
    selector, order = FairColumnSelector(4, objective=objective), np.arange(25)[::-1]
    support = selector.fit(X, sensitive_features=groups).get_support()
    selector.fit(unit * X[::-1, order], sensitive_features=-groups[::-1])
    assert_array_equal(selector.get_support(), support[order])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_awkward_columns_and_groups(form):
    X, groups = sample((40, 1, 2, 25), d=20)
    X[:, 0] *= 1e6
    X[:, 1] += 1e8
    X[:, 2], X[:, 3], X[:, 4], X[:, 5] = X[:, 6], 0, 0.1, groups == 3
    selector = FairColumnSelector(4).fit(form(X), sensitive_features=groups)
    expected = direct_losses(X, groups, selector.get_support(indices=True))
    assert_allclose(selector.group_losses_, expected, atol=1e-6)
    assert_allclose(selector.group_losses(form(X), sensitive_features=groups), expected, atol=1e-6)
    assert selector.support_[0] and not selector.support_[[2, 6]].all()


def test_a_group_that_the_columns_rebuild_exactly_has_relative_loss_one():
    X, groups = sample((40, 2))
    selector = FairColumnSelector(3, objective="relative").fit(X, sensitive_features=groups)
    assert selector.group_losses_[1] == 1 < selector.group_losses_[0] < 2


@pytest.mark.parametrize("seed", [0, 1])
def test_rounding_in_a_tiny_group_does_not_steer_the_relative_choice(seed):
    X, groups = np.random.default_rng(seed).normal(size=(60, 30)), np.r_[2, 2, np.arange(58) % 2]
    X[:, :2] *= 1e6
    X[:, 2] = X[:, 0] + X[:, 1]
    selector = FairColumnSelector(3, objective="relative").fit(X, sensitive_features=groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        costs = [direct_losses(X, groups, [0, 1, j], "relative")[:2].max() for j in range(3, 30)]
    assert selector.group_losses_[2] == 1
    assert selector.objective_ == pytest.approx(min(costs), rel=1e-3)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("sizes", [(50,), (40, 15, 25)])
def test_scoring_the_training_rows_repeats_the_fitted_losses(sizes, objective):
    X, groups = sample(sizes)
    selector = FairColumnSelector(3, objective=objective).fit(X, sensitive_features=groups)
    expected = direct_losses(X, groups, selector.get_support(indices=True), objective)
    assert_allclose(selector.group_losses_, expected)
    assert_allclose(selector.group_losses(X, sensitive_features=groups), expected)


def test_held_out_losses_use_the_training_coefficients():
    X, groups = sample()
    selector = FairColumnSelector(3).fit(X[:50], sensitive_features=groups[:50])
    A, kept = X - selector.mean_, selector.get_support()
    train, test = A[:50][groups[:50] == 2], A[50:][groups[50:] == 2]
    residual = test - test[:, kept] @ np.linalg.lstsq(train[:, kept], train)[0]
    losses = selector.group_losses(X[50:], sensitive_features=groups[50:])
    assert losses[2] == pytest.approx((residual**2).sum() / len(test))
    with pytest.raises(ValueError, match="no training rows"):
        selector.group_losses(X, sensitive_features=groups + 1)


def test_the_crime_case():
    features = load_crime().features.drop(columns="OtherPerCap")
    groups = features["racePctWhite"] >= 0.5
    X = features / np.sqrt((features**2).groupby(groups).transform("sum"))
    options = {"objective": "relative", "center": False}
    greedy = select_columns(X, 10, sensitive_features=groups, method="greedy", **options)
    assert greedy.objective == pytest.approx(1.2087, abs=1e-4)
    assert FairColumnSelector(10, **options).fit(X, sensitive_features=groups).objective_ <= 1.160


def test_sizes_out_of_reach_are_refused():
    X, groups = sample(d=100)
    with pytest.raises(TooLargeError, match="swaps"):
        select_columns(X, 10, sensitive_features=groups, method="exact")
    with pytest.raises(TooLargeError, match="Screen out some columns") as refusal:
        FairColumnSelector().fit(sparse.eye_array(50_000), sensitive_features=np.arange(50_000) % 2)
    assert "FairPCA" not in str(refusal.value)
