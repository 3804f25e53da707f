"""Time the papers' algorithms and the pieces that they are made of."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Target, Timing, measure, measure_each
from fairopt import FairPCA, lowrank, regression
from fairopt.datasets import make_biased_regression, make_grouped_low_rank

SEED = 90_001


def timings() -> Iterator[Timing]:
    yield from regression_solvers()
    for n in (200, 2000):
        yield from regression_pieces(n)
    for n in (1000, 10_000):
        yield from low_rank_algorithms(n)
    yield from polynomial_systems()


def regression_solvers() -> Iterator[Timing]:
    def objective(result: Any) -> str:
        return f"objective {result.objective:.5f}"

    data = make_biased_regression(200, 100, random_state=SEED)
    alternate = partial(regression.alternate, data.X, data.y, 2.0, 0.2)
    sdp = ('alternate, z_step="sdp"', partial(alternate, z_step="sdp"))
    yield measure(
        "alternate",
        "200 x 100",
        alternate,
        baseline=sdp,
        quality=objective,
        target=Target(0.001),
    )
    for n in (2000, 20_000):
        data = make_biased_regression(n, 100, random_state=SEED)
        alternate = partial(regression.alternate, data.X, data.y, 2.0, 0.05)
        yield measure("alternate", f"{n:,} x 100", alternate, quality=objective)
    for n in (10, 40):
        data = make_biased_regression(n, 3, n_informative=2, random_state=SEED)
        problem = (data.X, data.y, 2.0, 0.1)
        yield measure(
            "solve_miqp",
            f"{n} x 3",
            partial(regression.solve_miqp, *problem),
            baseline=("alternate", partial(regression.alternate, *problem)),
            quality=objective,
        )


def regression_pieces(n: int) -> Iterator[Timing]:
    data = make_biased_regression(n, 100, random_state=SEED)
    X, y, w, support, Z = data.X, data.y, data.w, data.w != 0, regression.lift(data.z)
    yield from measure_each(
        f"{n:,} x 100",
        partial(regression.lift, data.z),
        partial(regression.loss_matrix, X, y, w, gamma=2),
        partial(regression.relaxed_objective, X, y, w, Z, gamma=2, lam=0.1),
        partial(regression.check_invexity, X, y, (w, Z), (0 * w, np.eye(n + 1)), gamma=2),
        partial(regression.nonconvexity_witness, X, y, gamma=2),
        partial(regression.primal_dual_witness, X, y, support, data.z, gamma=2, lam=0.1),
        partial(regression.check_assumptions, X, support),
        partial(regression.check_population_assumptions, X.T @ X / n, support),
        partial(regression.reduce_partition, np.arange(1, n + 1)),
        partial(regression.printed_lambda, n, 100),
        partial(regression.proof_lambda, n, 100),
    )


def low_rank_algorithms(n: int) -> Iterator[Timing]:
    data = make_grouped_low_rank([n * 8 // 10, n * 2 // 10], 30, random_state=SEED)
    X, groups = data.X, [data.X[data.groups == group] for group in (0, 1)]
    size, V = f"{n:,} x 30, 2 groups, k = 3", lowrank.pooled_svd(groups, 3).components
    fair = partial(
        FairPCA(3, objective="total", center=False).fit, X, sensitive_features=data.groups
    )
    for call in [
        partial(lowrank.pooled_svd, groups, 3),
        partial(lowrank.bicriteria_approximation, groups, 3, rank=3, random_state=SEED),
    ]:
        yield measure(
            call.func.__name__,
            size,
            call,
            baseline=("FairPCA.fit", fair),
            quality=lambda result: f"cost {result.cost:.2f}",
            baseline_quality=lambda model: f"cost {model.objective_**0.5:.2f}",
        )
    yield from measure_each(
        size,
        partial(lowrank.fair_cost, groups, V),
        partial(lowrank.sample_columns, groups, V, 6, SEED),
        partial(lowrank.lewis_weights, X, 3),
        partial(lowrank.sample_lewis_rows, X, 200, 3, SEED),
        partial(lowrank.select_lp_columns, X, 3, 3, random_state=SEED),
        partial(lowrank.dvoretzky_embedding, n, 30, 3, SEED),
        partial(lowrank.affine_embedding, n, 30, SEED),
        partial(lowrank.reduce_hyperplane_fit, X),
    )


def polynomial_systems() -> Iterator[Timing]:
    for d in (3, 5):
        groups = list(np.random.default_rng(SEED).normal(size=(3, 4, d)))
        size, start = f"3 groups of 4 x {d}, k = 1", lowrank.pooled_svd(groups, 1)
        yield measure(
            "descend_to_optimum",
            size,
            partial(lowrank.descend_to_optimum, groups, 1, 0.01),
            baseline=("pooled_svd", partial(lowrank.pooled_svd, groups, 1)),
            quality=lambda result: f"cost {result.cost:.3f}",
        )
        Y, R = start.components, [np.eye(1)] * 3
        yield from measure_each(
            size,
            partial(lowrank.check_feasible, groups, 1, 0.99 * start.cost),
            partial(lowrank.printed_system, groups, np.eye(d), start.cost**2, Y, Y.T, R),
        )
    for count in (10, 100):
        yield measure("pooled_svd_trap", f"{count} groups", partial(lowrank.pooled_svd_trap, count))
        clauses = np.arange(1, count + 1)[:, None] + np.arange(3)
        reduce = partial(lowrank.reduce_not_all_equal, clauses)
        yield measure("reduce_not_all_equal", f"{count} clauses", reduce)
