"""How often FairSparseRegression is right, on seeds that played no part in its design."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LassoCV

from fairopt import FairSparseRegression
from fairopt.datasets import make_biased_regression
from fairopt.experiments import sweep
from fairopt.metrics import exact_recovery, jaccard_index
from fairopt.regression import alternate, printed_lambda

SEED = 90_003
NOISES = {
    "normal": stats.norm(),
    "t(3)": stats.t(3),
    "log-normal": stats.lognorm(1),
    "exponential": stats.expon(),
    "heteroscedastic": stats.norm(),
    "uniform": stats.uniform(),
    "trend plus noise": stats.trapezoid(0.2, 0.8),
}
VARIANTS: dict[str, dict[str, Any]] = {
    "correlation 0.7": {"correlation": 0.7},
    "binary features": {},
    "uncentred features": {},
    "normal coefficients": {},
    "80/20 groups": {"positive_share": 0.8},
    "noise γ/4": {"noise": 0.5},
    "noise γ/2": {"noise": 1.0},
}
PENALTIES = (0.03, 0.06, 0.1, 0.15, 0.25, 0.4, 0.6, 0.9)


def run(trial: Callable[..., dict[str, Any]], grid: dict, n_runs: int) -> pd.DataFrame:
    rows = sweep(trial, grid, n_runs=n_runs, random_state=SEED, n_jobs=-1)
    return rows.drop(columns=["run", "random_state"]).groupby(list(grid), sort=False).mean()


def noisy(
    noise: str, n: int, d: int, gamma: float, seed: int, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Data whose noise has the named shape, with mean 0 and variance 1."""
    rng = np.random.default_rng(seed)
    data = make_biased_regression(n, d, gamma=gamma, noise=0, random_state=rng, **options)
    law = NOISES[noise]
    errors = (law.rvs(n, random_state=rng) - law.mean()) / law.std()
    if noise == "heteroscedastic":
        errors *= np.exp(0.7 * data.X[:, 0] - 0.49)
    return data.X, data.y + errors


def recovery() -> pd.DataFrame:
    def trial(d: int, n: int, random_state: int) -> dict[str, Any]:
        data = make_biased_regression(n, d, random_state=random_state)
        model = FairSparseRegression().fit(data.X, data.y)
        paper = alternate(data.X, data.y, 2.0, printed_lambda(n, d))
        return {
            name: jaccard_index(data.w, w) == 1 and exact_recovery(data.z, z)
            for name, w, z in [
                ("Default", model.coef_, model.hidden_),
                ("Algorithm 1", paper.w, paper.z),
            ]
        }

    sizes = {100: [40, 50, 62, 100, 125, 150, 200], 500: [62, 78, 100, 140, 160, 200]}
    table = pd.concat(run(trial, {"d": [d], "n": n}, 100) for d, n in sizes.items())
    return table.reset_index()


def off_generator() -> pd.DataFrame:
    def trial(variant: str, n: int, random_state: int) -> dict[str, Any]:
        rng = np.random.default_rng(random_state)
        data = make_biased_regression(n, 100, random_state=rng, **VARIANTS[variant])
        changed = {"binary features": 1.0 * (data.X > 0), "uncentred features": data.X + 1}
        X = changed.get(variant, data.X)
        w = (data.w != 0) * rng.normal(size=100) if variant == "normal coefficients" else data.w
        y = X @ w + data.y - data.X @ data.w
        model = FairSparseRegression().fit(X, y)
        papers = {lam: alternate(X, y, 2.0, lam) for lam in PENALTIES}
        answers = {lam: (fit.w, fit.z) for lam, fit in papers.items()}
        return {
            f"{measure}:{method}": value
            for method, (coef, z) in (answers | {"default": (model.coef_, model.hidden_)}).items()
            for measure, value in [
                ("All labels right", exact_recovery(data.z, z) if z.any() else 0),
                ("Support (Jaccard)", jaccard_index(w, coef)),
                ("Share of labels right", (1 + np.mean(z * data.z)) / 2),
            ]
        }

    means = run(trial, {"variant": VARIANTS, "n": [80, 125, 200, 400]}, 30)
    table = pd.DataFrame(index=means.index)
    for measure in ("All labels right", "Support (Jaccard)", "Share of labels right"):
        best = means[[f"{measure}:{lam}" for lam in PENALTIES]].max(axis=1)
        table[measure] = means[f"{measure}:default"].combine(best, "{:.2f} / {:.2f}".format)
    return table.reset_index().rename(columns={"variant": "Change"})


def false_alarms() -> pd.DataFrame:
    def trial(noise: str, shape: str, random_state: int) -> dict[str, Any]:
        n, d = map(int, shape.split(" x "))
        X, y = noisy(noise, n, d, 0, random_state, n_informative=5)
        return {"found": FairSparseRegression().fit(X, y).groups_found_}

    columns = [
        (run(trial, {"noise": NOISES, "shape": [shape]}, n_runs).found.droplevel(1) * n_runs)
        .map(f"{{:.0f}}/{n_runs}".format)
        .rename(shape)
        for shape, n_runs in [
            ("50 x 10", 100),
            ("50 x 100", 40),
            ("100 x 5", 100),
            ("200 x 5", 100),
            ("400 x 5", 100),
            ("200 x 400", 40),
            ("500 x 50", 100),
            ("2000 x 20", 100),
            ("20000 x 20", 40),
        ]
    ]
    return pd.concat(columns, axis=1).rename_axis("Noise").reset_index()


def power() -> pd.DataFrame:
    def trial(noise: str, distance: float, random_state: int) -> dict[str, Any]:
        model = FairSparseRegression().fit(*noisy(noise, 500, 50, distance / 2, random_state))
        low, high = model.gamma_interval_
        return {
            "Found": model.groups_found_,
            "Found, γ within 10%": abs(2 * model.gamma_ / distance - 1) < 0.1,
            "Inconclusive": model.evidence_.verdict == "inconclusive",
            "Interval holds γ": low < distance / 2 < high if model.groups_found_ else np.nan,
        }

    cases = [("normal", 3), ("normal", 4), ("exponential", 4), ("log-normal", 4), ("t(3)", 4)]
    table = pd.concat(run(trial, {"noise": [a], "distance": [b]}, 200) for a, b in cases)
    return table.rename_axis(["Noise", "Deviations apart"]).astype(float).round(2).reset_index()


def prediction() -> pd.DataFrame:
    kinds: dict[str, tuple[str, float, dict[str, Any]]] = {
        "10 features matter": ("normal", 1, {}),
        "weak signal": ("normal", 0.3, {}),
        "50 features matter": ("normal", 0.3, {"n_informative": 50}),
        "correlation 0.9": ("normal", 0.5, {"correlation": 0.9}),
        "log-normal noise": ("log-normal", 0.5, {}),
    }

    def trial(kind: str, n: int, random_state: int) -> dict[str, Any]:
        noise, signal, options = kinds[kind]
        rng = np.random.default_rng(random_state)
        data = make_biased_regression(n + 3000, 100, gamma=0, noise=0, random_state=rng, **options)
        law = NOISES[noise]
        X, y = data.X, signal * data.y + law.rvs(n + 3000, random_state=rng) / law.std()
        return {
            name: np.mean((model.fit(X[:n], y[:n]).predict(X[n:]) - y[n:]) ** 2)
            for name, model in [("ours", FairSparseRegression()), ("lasso", LassoCV())]
        }

    means = run(trial, {"kind": kinds, "n": [60, 200, 2000]}, 20)
    table = (means.ours / means.lasso).unstack(sort=False).add_prefix("n = ").round(3)
    return table.rename_axis("Data").reset_index()
