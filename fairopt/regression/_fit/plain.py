"""The sparse regression that is left when no hidden group is found."""

import warnings
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from fairopt.regression._fit.design import Design
from fairopt.regression._fit.subset import select_subset

# Each penalty on the path is this fraction of the one before.
PATH_RATIO = 0.8
# Estimated risks within this factor are as good as equal.
SAME_RISK = 1.01
# Selection flatters a feature that is not this many standard errors past what chance would give.
CLEAR_CUT = 2


class Lasso(NamedTuple):
    coef: np.ndarray
    risk: float


class Plain:
    """Two fits without groups: the most probable subset, and the lasso tuned for prediction."""

    def __init__(self, design: Design, y: np.ndarray) -> None:
        self.design, self.y = design, y
        self.subset = select_subset(design, y)

    @cached_property
    def lasso(self) -> Lasso:
        return _tuned_lasso(self.design, self.y)

    @property
    def subset_predicts(self) -> bool:
        """Whether the subset's estimated risk is as low as the lasso's."""
        risk = _risk(self.design, self.subset.unexplained, len(self.subset.features))
        return risk < SAME_RISK * self.lasso.risk

    def coefficients(self) -> np.ndarray:
        """The lasso, unless the subset does as well and no feature of it only just got in."""
        design, subset = self.design, self.subset
        noise = subset.unexplained / (design.n - len(subset.features) - 1)
        clear_cut = subset.weakest > noise * (np.sqrt(2 * np.log(design.d)) + CLEAR_CUT) ** 2
        if clear_cut and self.subset_predicts:
            return subset.slopes.dense(design.d)
        return self.lasso.coef


def plain_fit(
    design: Design, y: np.ndarray, weights: np.ndarray, unweighted: Plain
) -> tuple[float, np.ndarray]:
    """The level and the coefficients. ``unweighted`` is reused if it is the same problem."""
    means = design.columns @ weights / design.n * design.centred
    level, roots = weights @ y / design.n * design.centred, np.sqrt(weights)
    if design is unweighted.design and np.ptp(weights) == 0:
        coef = unweighted.coefficients()
    else:
        stretched = Design((design.columns.T - means) * roots[:, None], centred=False)
        coef = Plain(stretched, (y - level) * roots).coefficients() / stretched.scale
    return level - means @ coef, coef


def _risk(design: Design, rss: float, size: int) -> float:
    """Generalised cross-validation, which needs no folds and so ignores the order of the rows."""
    return rss / max(design.n - size - design.centred, 0.1) ** 2


def _tuned_lasso(design: Design, y: np.ndarray) -> Lasso:
    """Walk down the lasso path until the estimated risk has clearly turned upwards."""
    y = design.centre(y)
    products, gram = design.columns @ y, design.gram
    X = design.columns.T if gram is not None else np.asfortranarray(design.columns.T)
    coef = best = np.zeros(design.d)
    best_risk = _risk(design, y @ y, 0)
    largest = np.abs(products).max() / design.n
    if largest < 1e-12:
        return Lasso(best, best_risk)
    for stretch in (largest * PATH_RATIO ** np.arange(1, 81)).reshape(-1, 4):
        earlier = best_risk
        # A point that stops short of its optimum is still judged by its own risk.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            path = lasso_path(
                X,
                y,
                alphas=stretch,
                precompute=False if gram is None else gram,
                Xy=products,
                coef_init=coef.copy(),
                check_input=False,
                max_iter=5000,
                # The tolerance is relative to y, which one large coefficient can make huge.
                tol=max(1e-4 * best_risk / _risk(design, y @ y, 0), 1e-12),
            )[1]
        for coef in path.T:
            size = int(np.count_nonzero(coef))
            fitted = np.sum((X @ coef) ** 2) if gram is None else coef @ gram @ coef
            risk = _risk(design, y @ y - 2 * coef @ products + fitted, size)
            # Near interpolation the estimate of risk is itself mostly noise.
            if size > 0.75 * design.n:
                return Lasso(best, best_risk)
            if risk < best_risk:
                best, best_risk = coef, risk
        crowded = size >= min(2 * np.count_nonzero(best) + 10, design.usable.sum())
        if risk > 1.1 * best_risk or (crowded and best_risk > 0.999 * earlier):
            break
    return Lasso(best, best_risk)
