"""The public functions leave their arrays as they were, and misread none of them."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from fairopt import FairColumnSelector, FairPCA, FairSparseRegression, lowrank, regression

RNG = np.random.default_rng(0)
X, y = RNG.normal(size=(8, 3)), RNG.normal(size=8)
z, w, V, LABELS = np.sign(y), np.ones(3), np.eye(1, 3), np.arange(8) % 2
MOMENTS = np.array([X[:4].T @ X[:4], X[4:].T @ X[4:]])
ARRAYS = {"X": X, "y": y, "z": z, "w": w, "V": V, "labels": LABELS, "moments": MOMENTS}

CALLS = {
    "solve_miqp": lambda a: regression.solve_miqp(a.X, a.y, 1.0, 0.1),
    "alternate": lambda a: regression.alternate(a.X, a.y, 1.0, 0.1, z_start=a.z),
    "relaxed_objective": lambda a: regression.relaxed_objective(
        a.X, a.y, a.w, regression.lift(a.z), gamma=1, lam=1
    ),
    "primal_dual_witness": lambda a: regression.primal_dual_witness(
        a.X, a.y, [0], a.z, gamma=1, lam=1
    ),
    "descend_to_optimum": lambda a: lowrank.descend_to_optimum(np.split(a.X, 2), 1, 1),
    "bicriteria": lambda a: lowrank.bicriteria_approximation(np.split(a.X, 2), 1, random_state=0),
    "sample_columns": lambda a: lowrank.sample_columns(np.split(a.X, 2), a.V, 1, 0),
    "select_lp_columns": lambda a: lowrank.select_lp_columns(a.X, 1, 3, random_state=0),
    "solve_fair_subspace": lambda a: lowrank.solve_fair_subspace(a.moments, 1),
    "solve_sdp": lambda a: lowrank.solve_sdp(a.moments, 1),
    "select_columns": lambda a: lowrank.select_columns(a.X, 2, sensitive_features=a.labels),
    "group_losses": lambda a: lowrank.group_losses(a.X, a.V, sensitive_features=a.labels, mean=a.w),
    "loss_curve": lambda a: lowrank.loss_curve(a.X, [1], sensitive_features=a.labels),
    "tradeoff_curve": lambda a: lowrank.tradeoff_curve(a.X, 1, sensitive_features=a.labels),
}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("name", CALLS)
def test_inputs_are_never_modified(name, order):
    given = {key: array.copy(order) for key, array in ARRAYS.items()}
    CALLS[name](SimpleNamespace(**given))
    np.testing.assert_equal(given, ARRAYS)


@pytest.mark.parametrize(
    "call",
    [
        lambda hide: FairPCA(1).fit(hide(X), sensitive_features=LABELS),
        lambda hide: FairPCA(1).fit(X, sensitive_features=hide(LABELS)),
        lambda hide: FairPCA(1).fit(X, sensitive_features=LABELS).transform(hide(X)),
        lambda hide: FairColumnSelector(1).fit(hide(X), sensitive_features=LABELS),
        lambda hide: FairSparseRegression().fit(hide(X), y),
        lambda hide: FairSparseRegression().fit(X, hide(y)),
        lambda hide: regression.alternate(X, hide(y), 1.0, 0.1),
        lambda hide: lowrank.pooled_svd([hide(X)], 1),
        lambda hide: lowrank.solve_fair_subspace(hide(MOMENTS), 1),
    ],
)
def test_a_masked_value_is_missing(call):
    def hide_first(array):
        coded = array.copy()
        coded.flat[0] = -9999
        return np.ma.masked_equal(coded, -9999)

    call(np.ma.masked_array)
    with pytest.raises(ValueError, match="NaN|missing"):
        call(hide_first)


@pytest.mark.parametrize(
    "function",
    [
        lowrank.group_moments,
        partial(lowrank.loss_curve, ranks=[1]),
        partial(lowrank.tradeoff_curve, n_components=1),
        partial(lowrank.select_columns, n_columns=1),
    ],
)
def test_center_must_be_true_or_false(function):
    with pytest.raises(ValueError, match="center must be one of"):
        function(X, sensitive_features=LABELS, center="no")
