"""Time the regression estimator and functions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV

from benchmarks.harness import Target, Timing, measure
from fairopt import FairSparseRegression
from fairopt.datasets import make_biased_regression

SEED = 90_005
HALF = Target(0.5)


def timings() -> Iterator[Timing]:
    for n, d in [(200, 100), (2000, 100), (20_000, 200), (200_000, 200), (200, 1000), (2000, 1000)]:
        yield fit_against_lasso("groups", n, d)
        yield fit_against_lasso("no groups", n, d, gamma=0)
    for n in (2000, 20_000):
        yield fit_against_lasso("correlation 0.9", n, 100, correlation=0.9)
        yield fit_against_lasso("95/5 groups", n, 100, positive_share=0.05)
        yield fit_against_lasso("red-lining", n, 100, redlining=2.0)
        yield fit_against_lasso("no groups, log-normal noise", n, 100, gamma=0, skewed=True)
        yield fit_against_lasso("float32 DataFrame", n, 100, table=True)
    yield from audits()
    yield from hard_cases()
    yield from methods()


def fit_against_lasso(
    kind: str, n: int, d: int, skewed: bool = False, table: bool = False, **options: Any
) -> Timing:
    data = make_biased_regression(n, d, noise=0 if skewed else 0.7, random_state=SEED, **options)
    X = pd.DataFrame(data.X, dtype="float32").add_prefix("x") if table else data.X
    y = data.y + skewed * np.random.default_rng(SEED).lognormal(size=n)
    return measure(
        "FairSparseRegression.fit",
        f"{n:,} x {d:,}, {kind}",
        lambda: FairSparseRegression().fit(X, y),
        baseline=("LassoCV", lambda: LassoCV().fit(X, y)),
        quality=lambda model: f"coefficient error {np.linalg.norm(model.coef_ - data.w):.3f}",
        target=HALF,
    )


def audits() -> Iterator[Timing]:
    for n in (2000, 20_000):
        data, rng = (
            make_biased_regression(n, 100, noise=0.7, random_state=SEED),
            np.random.default_rng(SEED),
        )
        given = {
            "all labels": {"sensitive_features": data.z},
            "a fifth of the labels": {
                "sensitive_features": np.where(rng.random(n) < 0.2, data.z, np.nan)
            },
            "clusters": {"clusters": np.arange(n) // 5},
            "weights": {"sample_weight": rng.lognormal(0, 0.5, n)},
        }
        for kind, known in given.items():
            yield measure(
                "FairSparseRegression.fit",
                f"{n:,} x 100, {kind}",
                partial(FairSparseRegression().fit, data.X, data.y, **known),
                baseline=("LassoCV", partial(LassoCV().fit, data.X, data.y)),
                target=HALF,
            )


def hard_cases() -> Iterator[Timing]:
    """With no group to find the search runs to its end, which is the slowest that it can be."""
    for n, d in [(62, 100), (78, 500)]:
        rng = np.random.default_rng(SEED)
        X, y = rng.normal(size=(n, d)), rng.normal(size=n)
        yield measure(
            "FairSparseRegression.fit",
            f"{n} x {d}, the whole search",
            partial(FairSparseRegression().fit, X, y),
            quality=lambda model: model.evidence_.verdict.replace("_", " "),
            target=Target(seconds=1.0),
        )


def methods() -> Iterator[Timing]:
    for n in (2000, 20_000):
        data = make_biased_regression(n, 100, random_state=SEED)
        X, y, size = data.X, data.y, f"{n:,} x 100"
        model, lasso = FairSparseRegression().fit(X, y), LassoCV().fit(X, y)
        for name, arguments in [
            ("predict", (X,)),
            ("score", (X, y)),
            ("predict_hidden", (X, y)),
            ("predict_hidden_proba", (X, y)),
            ("summary", ()),
        ]:
            twin = getattr(lasso, name, None)
            yield measure(
                f"FairSparseRegression.{name}",
                size,
                partial(getattr(model, name), *arguments),
                baseline=twin and (f"LassoCV.{name}", partial(twin, *arguments)),
            )
