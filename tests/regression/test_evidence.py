"""What FairSparseRegression says when there are no groups."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LassoCV

from fairopt import FairSparseRegression
from fairopt.datasets import load_crime, make_biased_regression
from fairopt.regression.evidence import THRESHOLD

NOISES = {
    "normal": lambda rng, x: rng.normal(size=len(x)),
    "t(3)": lambda rng, x: rng.standard_t(3, len(x)),
    "log-normal": lambda rng, x: rng.lognormal(size=len(x)),
    "exponential": lambda rng, x: rng.exponential(size=len(x)),
    "heteroscedastic": lambda rng, x: rng.normal(size=len(x)) * np.abs(x),
    "uniform": lambda rng, x: rng.uniform(-2, 2, len(x)),
    "trend plus noise": lambda rng, x: rng.uniform(0, 10, len(x)) + rng.normal(size=len(x)),
    "triangular": lambda rng, x: rng.triangular(0, 0, 4, len(x)),
}


def levels(*shares):
    return np.random.default_rng(1).choice(len(shares), 600, p=shares)


@pytest.mark.parametrize("noise", NOISES)
def test_false_alarms_are_rare(noise):
    shapes = [(50, 5)] * 16 + [(300, 20)] * 16 + [(3000, 5)] * 4 + [(20_000, 5), (60, 90)] * 2
    alarms = 0
    for seed, shape in enumerate(shapes, 5000):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=shape)
        y = X[:, :3].sum(axis=1) + NOISES[noise](rng, X[:, 0])
        alarms += FairSparseRegression().fit(X, y).groups_found_
    assert alarms <= 0.05 * len(shapes)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("n", "d"), [(100, 3), (200, 10), (400, 3)])
def test_false_alarms_are_rare_with_few_features_too(noise, n, d):
    alarms = 0
    for seed in range(6000, 6060):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, d))
        alarms += FairSparseRegression().fit(X, X[:, 0] + NOISES[noise](rng, X[:, 0])).groups_found_
    assert alarms <= 0.05 * 60


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        ("outliers", lambda X, e: X[:, 0] + e + 12 * (np.arange(len(e)) < 6)),
        ("outliers", lambda X, e: np.where(np.arange(len(e)) < 2, 99999, X[:, 0] + e)),
        ("floor", lambda X, e: np.maximum(X[:, 0] + e, -0.3)),
        ("floor", lambda X, e: np.where(e > -1, 9 + X[:, 0] + e, 0)),
        ("ceiling", lambda X, e: np.minimum(2 * X[:, 0] + 0.3 * e, 1)),
        ("few_values", lambda X, e: X[:, 0] + e > 0),
        ("few_values", lambda X, e: np.clip(np.round(X[:, 0] + e), -2, 2)),
        ("nonlinear", lambda X, e: X[:, 0] + 3 * (np.abs(X[:, 1]) > 0.7) + 0.3 * e),
        ("nonlinear", lambda X, e: X[:, 0] + 3 * (X[:, 1] > 0) * (X[:, 2] > 0) + 0.3 * e),
        ("nonlinear", lambda X, e: X[:, 0] + 2 * np.sign(X[:, 1] * X[:, 2]) + 0.3 * e),
        ("nonlinear", lambda X, e: X[:, 0] + 6 * (np.abs(X[:, 1:3]) < 1).all(axis=1) + e),
        ("nonlinear", lambda X, e: X[:, 0] + 6 * (np.abs(X[:, 1:4]) < 1.2).all(axis=1) + e),
        ("nonlinear", lambda X, e: X[:, 0] + 6 * (np.hypot(X[:, 1], X[:, 2]) < 1.2) + e),
        ("nonlinear", lambda X, e: X[:, 0] + 6 * (X[:, 1] + X[:, 2] - X[:, 3] > 0.3) + e),
        ("nonlinear", lambda X, e: X[:, 0] + 3 * np.sign(X[:, 1:4].prod(axis=1)) + e),
        ("nonlinear", lambda X, e: X[:, 0] + 3 * np.sign(np.sin(4 * X[:, 1])) + e),
        ("more_groups", lambda X, e: X[:, 0] + 5 * levels(0.5, 0.3, 0.2) + e),
        ("more_groups", lambda X, e: X[:, 0] + 5 * levels(1 / 3, 1 / 3, 1 / 3) + e),
        ("more_groups", lambda X, e: X[:, 0] + 6 * levels(0.25, 0.25, 0.25, 0.25) + e),
        ("varying_gap", lambda X, e: (2 * levels(0.5, 0.5) - 1) * (1 + 2 * X[:, 1]) + 0.5 * e),
        ("varying_gap", lambda X, e: (2 * levels(0.5, 0.5) - 1) * 2 * X[:, 1] + 0.5 * e),
        ("inconclusive", lambda X, e: X[:, 0] + 10 * stats.norm.cdf(e)),
        ("exact", lambda X, e: X[:, :4].sum(axis=1)),
    ],
)
def test_look_alikes_are_named(verdict, outcome):
    rng = np.random.default_rng(5000)
    X = rng.normal(size=(600, 6))
    model = FairSparseRegression().fit(X, outcome(X, rng.normal(size=600)))
    assert model.evidence_.verdict == verdict
    assert not model.groups_found_
    assert model.gamma_ == 0
    assert not model.hidden_.any()
    text = repr(model.summary())
    assert str(model.evidence_) in text
    assert model.evidence_.strength < THRESHOLD or "No hidden groups found" not in text


def test_a_random_walk_is_no_group_and_gets_a_note():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(500, 5))
        model = FairSparseRegression().fit(X, X[:, 0] + rng.normal(size=500).cumsum())
        assert not model.groups_found_
        assert "random walk" in str(model.evidence_)


def test_a_row_number_gets_a_note_even_with_rows_dropped_and_shuffled():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"line": np.arange(400), "age": rng.integers(20, 65, 400)})
    table = table.sample(300, random_state=0)
    notes = FairSparseRegression().fit(table, table.age + rng.normal(size=300)).evidence_.notes
    assert notes == ("Column 'line' looks like a row number or an identifier.",)


def test_neither_gamma_nor_assume_groups_counts_as_evidence():
    y = stats.norm.rvs(size=300, random_state=0)
    X = np.random.default_rng(0).normal(size=(300, 4))
    assert not FairSparseRegression(gamma=0.8).fit(X, y).hidden_.any()
    forced = FairSparseRegression(assume_groups=True).fit(X, y)
    assert set(forced.hidden_) == {-1, 1}
    assert not forced.groups_found_
    assert "assumed, not found" in repr(forced.summary())


def test_the_long_tail_of_crime_rates_is_no_group():
    crime = load_crime()
    for seed in range(6):
        rows = np.random.default_rng(seed).permutation(1994)[:1329]
        model = FairSparseRegression().fit(crime.features.iloc[rows], crime.target.iloc[rows])
        assert not model.groups_found_


@pytest.mark.parametrize("informative", [5, 60, None])
def test_without_groups_it_predicts_as_well_as_the_lasso(informative):
    errors = np.zeros(2)
    for seed in range(5000, 5004):
        if informative:
            data = make_biased_regression(
                2000, 60, n_informative=informative, gamma=0, noise=3, random_state=seed
            )
            X, y = data.X, data.y
        else:
            X, y = load_diabetes(return_X_y=True)
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [200])
        for i, model in enumerate([FairSparseRegression(), LassoCV()]):
            errors[i] += np.mean((model.fit(X[train], y[train]).predict(X[test]) - y[test]) ** 2)
    assert errors[0] < 1.05 * errors[1]


def test_one_huge_coefficient_does_not_drown_the_small_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2100, 8))
    y = 1e4 * X[:, 0] + 0.4 * X[:, 1:].sum(axis=1) + rng.normal(size=2100)
    model = FairSparseRegression().fit(X[:100], y[:100])
    assert np.mean((model.predict(X[100:]) - y[100:]) ** 2) < 1.3
