import numpy as np
import pytest
from scipy import integrate, stats

from fairopt.regression._fit.model import BLOCK_ROWS, Model, Parameters, Slopes

POINTS = np.linspace(-4, 5, 37) + 0.01
AWKWARD = Parameters(0.3, 1.4, 0.5, -0.2, 0.3, 0.4, 0.7, 0.6)
TWO = Model(AWKWARD, 1e-3, frozenset())


def test_two_groups_of_power_two_are_students_t():
    at = Parameters(1.0, 2.0, np.log(3), np.log(0.5), np.log(2), 0, np.log(2), -50)
    upper, lower = 0.75 * stats.t.pdf(POINTS, 3, 3, 1), 0.25 * stats.t.pdf(POINTS, 3, -1, 0.25)
    rows = TWO.evaluate(at, POINTS)
    np.testing.assert_allclose(np.exp(rows.logs), upper + lower + 1e-3)
    np.testing.assert_allclose(rows.chances[0], upper / (upper + lower + 1e-3))


@pytest.mark.parametrize("fixed", [set(), {"log_odds"}])
@pytest.mark.parametrize("log_flatness", [-2, 0.6, 4])
def test_density_integrates_to_one(fixed, log_flatness):
    grid, at = (
        np.linspace(-90, 90, 10 * BLOCK_ROWS + 1),
        AWKWARD._replace(log_flatness=log_flatness),
    )
    logs = Model(at, 0.0, frozenset(fixed)).evaluate(at, grid).logs
    assert integrate.trapezoid(np.exp(logs), grid) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("field", range(8), ids=Parameters._fields)
def test_gradient_matches_differences(field):
    step = 1e-6 * np.eye(8)[field]
    above, below = (TWO.evaluate(Parameters(*AWKWARD + s * step), POINTS).logs for s in (1, -1))
    gradient = TWO.evaluate(AWKWARD, POINTS).gradient[field]
    np.testing.assert_allclose(gradient, (above - below) / 2e-6, atol=1e-6)


def test_a_rescaled_model_gives_the_same_probabilities():
    rng = np.random.default_rng(0)
    columns, offset, scale = rng.normal(size=(3, 37)), rng.normal(size=3), rng.lognormal(size=3)
    mean, gate = Slopes([0, 2], np.array([1.0, -2.0])), Slopes([1], np.array([0.7]))
    model = Model(AWKWARD, 1e-3, frozenset(), mean, gate=gate)
    moved = (offset + scale * columns.T).T
    np.testing.assert_allclose(
        model.rescaled(offset, scale, 5, 3).upper_probability(moved, 5 + 3 * POINTS),
        model.upper_probability(columns, POINTS),
    )
