"""The one model: ``y = mean(x) + gamma * z + spread(z) * noise``, with a logistic gate for z.

The noise is the skewed generalised t. Its density is proportional to ``1 + u^power / tail``
raised to ``-(tail + 1) / power``, where u is the distance from the mode, shrunk on one side and
stretched on the other. Power 2 gives Student's t, and a high power a flat top. About one row in
n is a *stray*, which may lie anywhere and so pulls on nothing.
"""

from dataclasses import dataclass, replace
from math import cosh, exp, log, tanh
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import beta, digamma, expit

SIDES = np.array([[1.0], [-1.0]])
# Exponents are cut off here, far past any stray, to avoid overflow and slow subnormal numbers.
LARGEST_EXPONENT = 200.0
# Rows are evaluated in blocks whose temporary arrays stay in the processor's cache.
BLOCK_ROWS = 3000


class Parameters(NamedTuple):
    """The model's constants. Where features act on one of the first three, it varies by row.

    The groups' scales are ``exp(log_scale ± contrast)``, and the noise is ``exp(±skew)`` times as
    wide above and below its mode. The defaults are close to normal noise.
    """

    centre: Any
    gamma: Any
    log_odds: Any
    log_scale: float
    contrast: float = 0.0
    skew: float = 0.0
    log_tail: float = 3.0
    log_flatness: float = -2.0


class Slopes(NamedTuple):
    """A sparse linear function of the features."""

    features: list[int]
    coef: np.ndarray

    @classmethod
    def of(cls, coef: np.ndarray) -> Self:
        return cls(np.flatnonzero(coef).tolist(), coef[coef != 0])

    def at(self, columns: Any) -> Any:
        """Its value on each row. ``columns`` has a row for each feature."""
        return self.coef @ columns[self.features] if self.features else 0.0

    def dense(self, d: int) -> np.ndarray:
        coef = np.zeros(d)
        coef[self.features] = self.coef
        return coef


NO_SLOPES = Slopes([], np.zeros(0))


class RowFits(NamedTuple):
    """Each row's log density, and its chances of lying in the upper and in the lower group.

    What the chances leave is that of being a stray. ``gradient`` has a row for each of the
    parameters ``at``.
    """

    at: Parameters
    logs: np.ndarray
    chances: np.ndarray
    gradient: np.ndarray


@dataclass(frozen=True)
class Model:
    """Two groups, or one. ``fixed`` names the constants that are not to be fitted.

    Only the rival that tests for a varying gap has slopes in ``gap``.
    """

    constants: Parameters
    stray_density: float
    fixed: frozenset[str]
    mean: Slopes = NO_SLOPES
    gap: Slopes = NO_SLOPES
    gate: Slopes = NO_SLOPES

    @property
    def grouped(self) -> bool:
        return "log_odds" not in self.fixed

    @property
    def slopes(self) -> tuple[Slopes, Slopes, Slopes]:
        """In the order of the parameters that they act on."""
        return self.mean, self.gap, self.gate

    def freeing(self, name: str, **starts: float) -> Self:
        constants = self.constants._replace(**starts)
        return replace(self, constants=constants, fixed=self.fixed - {name})

    def at(self, columns: Any) -> Parameters:
        """The parameters of each row."""
        pairs = zip(self.constants, self.slopes, strict=False)
        varying = [level + each.at(columns) for level, each in pairs]
        return Parameters._make([*varying, *self.constants[3:]])

    def evaluate(self, at: Parameters, y: np.ndarray) -> RowFits:
        """The density of y under the parameters ``at``, with its derivatives."""
        n = len(y)
        rows = RowFits(at, np.empty(n), np.empty((1 + self.grouped, n)), np.empty((len(at), n)))
        for start in range(0, n, BLOCK_ROWS):
            block = np.s_[start : start + BLOCK_ROWS]
            varying = (each[block] if np.ndim(each) else each for each in at[:3])
            outputs = (each[..., block] for each in rows[1:])
            self._fill(RowFits(Parameters._make([*varying, *at[3:]]), *outputs), y[block])
        return rows

    def _fill(self, rows: RowFits, y: np.ndarray) -> None:
        at = rows.at
        sides = SIDES if self.grouped else np.zeros((1, 1))
        tail, power = 1 + exp(at.log_tail), 2 + exp(at.log_flatness)
        exponent = (tail + 1) / power
        log_scales = at.log_scale + at.contrast * sides
        offsets = (y - at.centre) - at.gamma * sides
        offsets[offsets == 0] = 1e-100
        signs = np.copysign(1.0, offsets)
        log_u = np.log(offsets * signs) - at.skew * signs - log_scales
        log_ratio = np.maximum(power * log_u - log(tail), -LARGEST_EXPONENT)
        ratio = np.exp(np.minimum(log_ratio, LARGEST_EXPONENT))
        decay = np.maximum(np.log1p(ratio), log_ratio)
        area = 2 * cosh(at.skew) * tail ** (1 / power) * beta(1 / power, tail / power) / power
        chances = np.exp(np.maximum(-log(area) - log_scales - exponent * decay, -LARGEST_EXPONENT))
        prior = (1 + np.tanh(at.log_odds / 2)) / 2
        if self.grouped:
            chances[0] *= prior
            chances[1] *= 1 - prior
        density = chances.sum(0) + self.stray_density
        chances = np.divide(chances, density, out=rows.chances)
        np.log(density, out=rows.logs)

        # The derivative of the log density in the log of the distance from each mode.
        stretch = chances * (tail + 1) * (ratio / (1 + ratio))
        pull, all_stretch, members = stretch / offsets, stretch.sum(0), chances.sum(0)
        all_decay = np.einsum("ij,ij->j", chances, decay)
        of_sum, of_tail, of_one = digamma([exponent, tail / power, 1 / power])
        by_tail = members * (of_sum - of_tail - 1 / tail) - all_decay + all_stretch / tail
        by_area = (power + log(tail) + of_one + tail * of_tail - (tail + 1) * of_sum) / power
        by_power = members * by_area + exponent * all_decay - np.einsum("ij,ij->j", stretch, log_u)
        rows.gradient[:] = [
            pull.sum(0),
            sides[:, 0] @ pull,
            chances[0] - members * prior,
            all_stretch - members,
            sides[:, 0] @ (stretch - chances),
            np.einsum("ij,ij->j", stretch, signs) - tanh(at.skew) * members,
            by_tail * ((tail - 1) / power),
            by_power * ((power - 2) / power),
        ]

    def upper_probability(self, columns: Any, y: np.ndarray) -> np.ndarray:
        """P(z = +1) by Bayes' rule. A stray's outcome says nothing, so it keeps the gate's odds."""
        at = self.at(columns)
        upper, lower = self.evaluate(at, y).chances
        return np.clip(upper + (1 - upper - lower) * expit(at.log_odds), 0, 1)

    def rescaled(
        self, offset: np.ndarray, scale: np.ndarray, origin: float = 0.0, unit: float = 1.0
    ) -> Self:
        """The same model for ``offset + scale * x`` and ``origin + unit * y``."""
        old, factors = self.constants, (unit, unit, 1.0)
        mean, gap, gate = (
            Slopes(each.features, each.coef * factor / scale[each.features])
            for each, factor in zip(self.slopes, factors, strict=True)
        )
        constants = old._replace(
            centre=origin + unit * old.centre - mean.at(offset),
            gamma=unit * old.gamma - gap.at(offset),
            log_odds=old.log_odds - gate.at(offset),
            log_scale=old.log_scale + log(unit),
        )
        return type(self)(constants, self.stray_density / unit, self.fixed, mean, gap, gate)
