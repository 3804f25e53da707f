"""Rough guesses at the labels, and the models that they lead to."""

from math import log

import numpy as np
from scipy.special import logit

from fairopt.regression._fit.model import NO_SLOPES, Model, Parameters, Slopes
from fairopt.regression._fit.robust import tame
from fairopt.regression._fit.score import SMALLEST_NOISE, Problem
from fairopt.regression._fit.subset import Subset, select_subset

# The shares of the rows below a first cut, and how many columns are tried as proxies.
CUTS = (0.2, 0.5, 0.8)
PROXIES = 3
# Rounds of plain EM, and of choosing features between them.
EM_STEPS = 10
SELECTIONS = 6
CHANCE_GAIN = 2.0
# Two starts whose labels correlate more than this lead to the same model.
ALIKE = 0.8
# Keeps the first steps of a gate finite when a feature all but gives the labels away.
GATE_RIDGE = 0.05


def first_starts(problem: Problem, plain: Slopes) -> list[Model]:
    """Cut the residuals of a plain fit, y itself, and the residuals with a proxy put back."""
    design, y = problem.design, problem.y
    residuals = y - plain.at(design.columns)
    tamed = tame(residuals)
    scaled = _standardise(tamed)
    guesses, proxies = [_cut(tamed, CUTS), _widest_cut(tamed), _cut(y, CUTS)], []
    if problem.gated:
        # A column that has absorbed the shift leaves residuals whose skew changes sign along it.
        clipped = np.clip(scaled, -3, 3)
        trace = design.centre(clipped * (3 - clipped**2))
        traced = select_subset(design, trace, lookahead=1)
        ranked = np.argsort(-np.abs(design.columns @ trace))[: min(PROXIES, design.usable.sum())]
        suspects = list(design.columns[ranked])
        if len(traced.features) > 1:
            suspects.append(_standardise(traced.slopes.at(design.columns)))
        for column in suspects:
            guesses += [_cut(scaled + column, [0.5]), _cut(scaled - column, [0.5]), column > 0]
        proxies = sorted({*ranked.tolist(), *traced.features})
    features = sorted({*plain.features, *proxies})
    # Many proxies may share the shift between them. Their sum is then most of the plain fit.
    gate = np.vstack([design.columns[proxies], *[y - residuals] * problem.gated])
    target = y - residuals + tamed
    labels, gains = _settle(problem, target, np.vstack(guesses), features, gate)
    # A start that gains no more than its gate could by chance goes on only if it is the best.
    ranking = np.argsort(-gains)
    settled = labels[ranking[: max(1, np.sum(gains > CHANCE_GAIN * (1 + len(gate))))]]
    starts = [_from_labels(problem, target, each, features) for each in _distinct(settled)]
    if np.any(tamed != residuals):
        # A long tail draws plain EM away from the middle, and a small group far away is among the
        # outliers that taming pulls in. So these two cuts go on as they are.
        for values, upper in ((target, _cut(tamed, [0.5])[0]), (y, _widest_cut(residuals))):
            starts.append(_from_labels(problem, values, 2.0 * upper - 1, features))
    return starts


def start_from(problem: Problem, rough: Slopes) -> Model:
    """Alternate between labels and features, from rough coefficients."""
    y, columns = tame(problem.y), problem.design.columns
    residuals = y - rough.at(columns)
    upper, features = _widest_cut(residuals), rough.features
    labels = 2.0 * upper - 1
    for _ in range(SELECTIONS):
        gamma = (labels - labels.mean()) @ residuals / (labels.var() * len(y) + 1)
        subset = select_subset(problem.design, y - gamma * labels, features)
        residuals = y - subset.slopes.at(columns)
        labels = _settle(problem, y, (labels[None] + 1) / 2, subset.features, columns[:0])[0][0]
        if subset.features == features:
            break
        features = subset.features
    return _from_labels(problem, y, labels, features)


def one_group(problem: Problem, mean: Slopes) -> Model:
    """A start for the rival with a single, rounded peak."""
    residuals = problem.y - mean.at(problem.design.columns)
    log_scale = log(max(tame(residuals).std(), SMALLEST_NOISE))
    constants = Parameters(np.median(residuals), 0.0, 0.0, log_scale, log_tail=2.0)
    fixed = frozenset({"gamma", "log_odds", "contrast", "log_flatness"})
    return Model(constants, problem.stray_density, fixed, mean)


def _standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def _cut(values: np.ndarray, shares: tuple[float, ...] | list[float]) -> np.ndarray:
    # The margin keeps rounding error from splitting rows that tie.
    return values > np.quantile(values, shares)[:, None] + 1e-9


def _widest_cut(values: np.ndarray) -> np.ndarray:
    """The split into low and high values whose two means explain most."""
    ordered, sizes = np.sort(values), np.arange(1, len(values))
    below = np.cumsum(ordered - ordered.mean())[:-1]
    return values > ordered[np.argmax(below**2 / (sizes * (len(values) - sizes)))]


def _span(columns: np.ndarray) -> np.ndarray:
    """Orthonormal rows that span the constant and these centred rows."""
    n = columns.shape[1]
    values, vectors = np.linalg.eigh(columns @ columns.T)
    kept = values > 1e-8 * n
    return np.vstack([np.full(n, n**-0.5), (vectors[:, kept] / values[kept] ** 0.5).T @ columns])


def _settle(
    problem: Problem, y: np.ndarray, upper: np.ndarray, features: list[int], proxies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Plain EM with normal noise of one spread, from each row of ``upper`` at once.

    Return the expected labels, between -1 and 1, and the nats that each fit gains.
    """
    n, columns = len(y), problem.design.columns
    basis, gate = _span(columns[features]), _span(proxies)
    unexplained = y - basis @ y @ basis
    labels, half_odds = 2.0 * upper - 1, np.zeros(upper.shape)
    for _ in range(EM_STEPS):
        loadings, products = labels @ basis.T, labels @ unexplained
        room = n - np.einsum("ij,ij->i", loadings, loadings) + 1e-6
        gamma = products / room if problem.gamma is None else np.copysign(problem.gamma, products)
        variance = (unexplained @ unexplained - 2 * gamma * products + gamma**2 * room) / n
        prior = np.tanh(half_odds)
        curvature = 1 + GATE_RIDGE - np.einsum("ij,ij->i", prior, prior) / n
        half_odds += ((labels - prior) @ gate.T / curvature[:, None]) @ gate
        residuals = unexplained + (gamma[:, None] * loadings) @ basis
        sharpness = gamma / np.maximum(variance, SMALLEST_NOISE**2)
        labels = np.tanh(sharpness[:, None] * residuals + half_odds)
    # The log-likelihood of each fit, less that of one normal peak.
    fields = np.abs(np.array([sharpness[:, None] * residuals + half_odds, half_odds]))
    log_cosh = (fields + np.log1p(np.exp(-2 * np.minimum(fields, 20)))).sum(axis=2)
    variance = np.maximum(variance, SMALLEST_NOISE**2)
    squares = (np.einsum("ij,ij->i", residuals, residuals) + n * gamma**2) / variance
    narrowing = n * np.log(max(unexplained @ unexplained / n, SMALLEST_NOISE**2) / variance)
    return labels, log_cosh[0] - log_cosh[1] + (narrowing + n - squares) / 2


def _distinct(guesses: np.ndarray) -> np.ndarray:
    scaled = np.array([_standardise(each) for each in guesses])
    alike = np.abs(scaled @ scaled.T) > ALIKE * scaled.shape[1]
    kept: list[int] = []
    for guess in range(len(guesses)):
        if not alike[guess, kept].any():
            kept.append(guess)
    return guesses[kept]


def _from_labels(problem: Problem, y: np.ndarray, labels: np.ndarray, features: list[int]) -> Model:
    """The model that least squares fits to expected labels."""
    design, n = problem.design, len(labels)
    basis = _span(design.columns[features])
    own = labels - basis @ labels @ basis
    room = own @ own + n - labels @ labels + 1e-6
    gamma = own @ y / room
    labels, gamma = labels * np.copysign(1, gamma), problem.gamma or abs(gamma)
    mean = select_subset(design, y - gamma * labels, features, lookahead=2).slopes
    residuals = y - mean.at(design.columns) - gamma * labels
    spread = np.sqrt(residuals.var() + gamma**2 * max(1 - np.mean(labels**2), 0))
    gate = (
        discriminant(select_subset(design, labels, lookahead=1), n) if problem.gated else NO_SLOPES
    )
    log_odds = logit(np.clip((1 + labels.mean()) / 2, 1 / n, 1 - 1 / n))
    constants = Parameters(residuals.mean(), gamma, log_odds, log(max(spread, SMALLEST_NOISE)))
    return Model(constants, problem.stray_density, problem.fixed_at_first, mean, gate=gate)


def discriminant(subset: Subset, n: int) -> Slopes:
    """Log-odds from the least-squares fit of the labels, as in linear discriminant analysis."""
    return Slopes(subset.features, 2 * subset.coef / (subset.unexplained / n + GATE_RIDGE))
