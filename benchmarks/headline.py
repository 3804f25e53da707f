"""The two short tables of times, on one BLAS thread and on all."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV, LassoLarsIC
from threadpoolctl import threadpool_limits

from benchmarks.harness import Call, Target, median_seconds
from benchmarks.lowrank import decaying, quickest_pca
from benchmarks.report import figure
from fairopt import FairPCA, FairSparseRegression
from fairopt.datasets import make_biased_regression

SEED = 90_006
THREADS = 1, None


def seconds(call: Call) -> float:
    call()
    return median_seconds(call)


def both(values: np.ndarray) -> str:
    return " / ".join(figure(value, 2) for value in values)


def outcome(ratios: np.ndarray, target: Target) -> str:
    return f"{target.ratio:g}: {'met' if ratios.max() <= target.ratio else 'missed'}"


def regression_speed() -> pd.DataFrame:
    rows = []
    for n, d in [(200, 100), (2000, 100), (2000, 1000), (20_000, 200), (200_000, 200)]:
        data, times = make_biased_regression(n, d, noise=0.7, random_state=SEED), []
        for threads in THREADS:
            with threadpool_limits(threads):
                models = FairSparseRegression(), LassoCV(), LassoLarsIC("bic")
                times.append([seconds(partial(each.fit, data.X, data.y)) for each in models])
        ours, searched, criterion = np.transpose(times)
        rows.append(
            {
                "Rows x features": f"{n:,} x {d:,}",
                "ms": both(1e3 * ours),
                "Over `LassoCV`": both(ours / searched),
                "Target": outcome(ours / searched, Target(0.5)),
                "Over `LassoLarsIC`": both(ours / criterion),
            }
        )
    return pd.DataFrame(rows)


def lowrank_speed() -> pd.DataFrame:
    rows = []
    for n, d, n_groups, ratio in [
        (1_000_000, 100, 2, 1.25),
        (100_000, 500, 2, 1.25),
        (24_000, 250, 12, 3),
        (200_000, 250, 12, 3),
        (20_000, 500, 64, 3),
        (500, 50_000, 2, 3),
    ]:
        (X, groups), times = decaying(n, d, n_groups), []
        for threads in THREADS:
            with threadpool_limits(threads):
                fair = partial(FairPCA(10).fit, X, sensitive_features=groups)
                times.append([seconds(fair), seconds(quickest_pca(X, 10)[1])])
        ours, theirs = np.transpose(times)
        rows.append(
            {
                "Rows x features": f"{n:,} x {d:,}",
                "Groups": n_groups,
                "ms": both(1e3 * ours),
                "Over `PCA`": both(ours / theirs),
                "Target": outcome(ours / theirs, Target(ratio)),
            }
        )
    return pd.DataFrame(rows)
