"""Two large amounts and their total: every entry point against singular values of the rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fairopt import FairColumnSelector, FairPCA
from fairopt.lowrank import group_losses, loss_curve, tradeoff_curve

K = 3
pytestmark = [
    pytest.mark.parametrize("form", [np.asarray, sparse.csr_array]),
    pytest.mark.parametrize("shape", [(200, 7), (30, 200), (700, 320)]),
]


@pytest.fixture
def table(shape):
    rng = np.random.default_rng(0)
    groups = (np.arange(shape[0]) % 3 == 0).astype(int)
    X = rng.normal(size=shape) * rng.uniform(0.5, 1.5, (2, shape[1]))[groups]
    X[:, :2] = np.round(np.exp(X[:, :2]) * 1e7)
    X[:, 2] = X[:, 0] + X[:, 1]
    return X, groups


def errors(X, groups, V):
    A = X - X.mean(axis=0)
    return np.bincount(groups, ((A - A @ V.T @ V) ** 2).sum(axis=1)) / np.bincount(groups)


def least(X, groups, weights):
    roots = np.sqrt(weights / np.bincount(groups))[groups, None]
    return (np.linalg.svdvals((X - X.mean(axis=0)) * roots)[K:] ** 2).sum()


@pytest.mark.parametrize("objective", ["error", "excess"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_fit_agrees_with_its_own_losses_and_its_bound(table, form, objective, method):
    X, groups = table
    pca = getattr(FairPCA(K, objective=objective), method)(form(X), sensitive_features=groups)
    floors = np.array([least(X, groups, each) for each in np.eye(2)]) * (objective == "excess")
    options = {"sensitive_features": groups, "objective": objective, "mean": pca.mean_}
    true, weights = errors(X, groups, pca.components_) - floors, pca.group_weights_.to_numpy()
    assert_allclose(pca.group_losses_, true, rtol=1e-6)
    assert_allclose(pca.group_losses(form(X), sensitive_features=groups), true, rtol=1e-6)
    assert_allclose(group_losses(form(X), pca.components_, **options), true, rtol=1e-6)
    assert pca.lower_bound_ == pytest.approx(least(X, groups, weights) - weights @ floors, rel=1e-5)
    assert pca.gap_ < 1e-5


def test_later_chunks_keep_the_precision(table, form):
    X, groups = table
    pca = FairPCA(K)
    for rows in np.array_split(np.arange(len(X)), 3):
        pca.partial_fit(form(X[rows]), sensitive_features=groups[rows])
    whole = FairPCA(K).fit(X, sensitive_features=groups)
    assert pca.objective_ == pytest.approx(whole.objective_, rel=1e-6)
    assert_allclose(pca.mean_, X.mean(axis=0), rtol=1e-9, atol=1e-9)


def test_the_curves_end_at_the_fit_and_at_pca(table, form):
    X, groups = table
    fair = FairPCA(K).fit(X, sensitive_features=groups).objective_
    plain = errors(X, groups, np.linalg.svd(X - X.mean(axis=0)).Vh[:K])
    worst = tradeoff_curve(form(X), K, sensitive_features=groups, n_points=3).worst_loss
    assert_allclose(worst.iloc[[0, -1]], [plain.max(), fair], rtol=1e-4)
    curve = loss_curve(form(X), [1, K], sensitive_features=groups).query(f"n_components == {K}")
    assert_allclose(curve.groupby("method").loss.max(), [fair, plain.max()], rtol=1e-6)


@pytest.mark.parametrize("objective", ["error", "relative"])
def test_the_selector_agrees_with_least_squares(table, form, objective):
    X, groups = table
    selector = FairColumnSelector(K, objective=objective).fit(form(X), sensitive_features=groups)
    for group, loss in selector.group_losses_.items():
        A = (X - X.mean(axis=0))[groups == group]
        kept = A[:, selector.support_]
        error = np.sum((A - kept @ np.linalg.lstsq(kept, A)[0]) ** 2) / len(A)
        ratio = np.sqrt(error / least(X, groups, np.eye(2)[group]))
        assert loss == pytest.approx(error if objective == "error" else ratio, rel=1e-5)
