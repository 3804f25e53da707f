"""Choose a few features by their approximate posterior probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import lgamma, log, log1p

import numpy as np
from scipy.linalg import lapack

from fairopt.regression._fit.design import Design
from fairopt.regression._fit.model import Slopes

# Nats that each feature pays beyond its Occam factor; this keeps chance inclusions near 1%.
FEATURE_CHARGE = 1.2
# Among many equal coefficients the first few explain too little to pay for themselves.
LOOKAHEAD = 12
# Each feature is dropped at most once, and is rarely swapped more than once or twice.
MOVES_PER_FEATURE = 10
# Squared lengths below this fraction of the whole are rounding error in a Gram matrix.
NEGLIGIBLE = 1e-11


@dataclass(frozen=True)
class Subset:
    """A least-squares fit on some features, with its explained and residual sums of squares."""

    features: list[int]
    coef: np.ndarray
    explained: float
    unexplained: float
    weakest: float
    """The least that dropping one feature adds to ``unexplained``."""

    @property
    def slopes(self) -> Slopes:
        return Slopes(self.features, self.coef)


def description_cost(size: int, d: int, signal_to_noise: float) -> float:
    """Nats needed to say which features matter, and their coefficients to useful precision."""
    which = lgamma(d + 1) - lgamma(size + 1) - lgamma(d - size + 1)
    precision = (1 + log1p(max(signal_to_noise, 0) / max(size, 1))) / 2
    return which + size * (precision + FEATURE_CHARGE)


def select_subset(
    design: Design, target: np.ndarray, start: Sequence[int] = (), lookahead: int = LOOKAHEAD
) -> Subset:
    """Add, drop and swap features until no move makes the model more probable."""
    search = _Stepwise(design, design.centre(target))
    features = list(start)
    for _ in range(design.n):
        grown = search.grow(features, lookahead)
        subset = search.prune(grown)
        if subset.features == grown:
            break
        features, lookahead = subset.features, 1
    return subset


class _Stepwise:
    def __init__(self, design: Design, target: np.ndarray) -> None:
        self.design = design
        self.products = design.columns @ target
        self.total = float(target @ target) + 1e-200
        self.largest = min(design.d, (design.n - 1) // 2)

    def cost(self, size: int, explained: float) -> float:
        n, rss = self.design.n, self.unexplained(explained)
        described = description_cost(size, self.design.d, explained * n / rss)
        return n / 2 * log(rss) + described

    def unexplained(self, explained: float) -> float:
        return max(self.total - explained, NEGLIGIBLE * self.total)

    def gains(self, products: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """What each column would explain, given its part that the model does not yet span."""
        return products**2 / np.where(lengths > 1e2 * NEGLIGIBLE * self.design.n, lengths, np.inf)

    def grow(self, start: list[int], lookahead: int) -> list[int]:
        """Forward selection by an incremental Cholesky factor, cut back to its best length."""
        design = self.design
        features, products = list(start), self.products.copy()
        lengths = design.n * design.usable.astype(float)
        factor = np.empty((self.largest, design.d))
        explained, size = 0.0, 0
        best_cost, best_size = self.cost(0, 0) if not start else np.inf, len(start)
        for _ in range(self.largest):
            if size >= best_size + lookahead:
                break
            if size == len(features):
                gains = self.gains(products, lengths)
                features.append(_first_best(gains))
            j = features[size]
            if lengths[j] <= 1e2 * NEGLIGIBLE * design.n:
                if size >= len(start):
                    break
                return self.grow(start[:size] + start[size + 1 :], lookahead)
            pivot = lengths[j] ** 0.5
            row = (design.gram_rows([j])[0] - factor[:size, j] @ factor[:size]) / pivot
            step = products[j] / pivot
            factor[size] = row
            products -= step * row
            lengths -= row * row
            explained, size = explained + step**2, size + 1
            if size >= len(start) and (cost := self.cost(size, explained)) < best_cost:
                best_cost, best_size = cost, size
        return features[: min(best_size, size)]

    def prune(self, features: list[int]) -> Subset:
        """Drop features that do not pay, and swap any for a better one."""
        features = list(features)
        for _ in range(MOVES_PER_FEATURE * len(features) + 1):
            if not features:
                break
            rows = self.design.gram_rows(features)
            inverse = lapack.dgesv(rows[:, features], np.eye(len(features)))[2]
            coef = inverse @ self.products[features]
            explained, size = float(coef @ self.products[features]), len(features)
            spread = inverse.diagonal()
            losses = coef**2 / spread
            weakest, rss = int(losses.argmin()), self.unexplained(explained)
            latest = Subset(list(features), coef, explained, rss, float(losses[weakest]))
            if self.cost(size - 1, explained - losses[weakest]) < self.cost(size, explained):
                del features[weakest]
                continue
            loadings = inverse @ rows
            lengths = self.design.n * self.design.usable - np.einsum("ij,ij->j", rows, loadings)
            swaps = self.gains(
                self.products - coef @ rows + loadings * (coef / spread)[:, None],
                lengths + loadings**2 / spread[:, None],
            )
            swaps[:, features] = 0
            swaps -= losses[:, None]
            if swaps.max() <= 1e-4 * rss / self.design.n + 1e-6 * losses.max():
                break
            leaving, entering = divmod(_first_best(swaps), self.design.d)
            features[leaving] = entering
        return latest if features else Subset([], np.zeros(0), 0.0, self.total, 0.0)


def _first_best(gains: np.ndarray) -> int:
    """Of duplicated columns take the first, whichever way rounding falls."""
    return int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
