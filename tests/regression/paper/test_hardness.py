from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fairopt.errors import TooLargeError
from fairopt.regression import reduce_partition


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 10_000), min_size=2, max_size=8))
def test_every_labelling_costs_its_squared_imbalance(numbers):
    problem = reduce_partition(numbers)
    labels = np.array(list(product([-1, 1], repeat=len(numbers)))).T
    targets = problem.y[:, None] - labels
    losses = np.mean((problem.X @ np.linalg.lstsq(problem.X, targets)[0] - targets) ** 2, axis=0)
    assert_allclose(losses / problem.threshold, (numbers @ labels) ** 2, atol=1e-9)


@pytest.mark.parametrize(
    "numbers", [[], [3], [1, 0], [1, -2], [1, 2.5], [1, np.nan], [[1, 2]], ["a", "b"], [1, 2**53]]
)
def test_refuses_what_is_not_an_instance(numbers):
    with pytest.raises(ValueError, match="numbers"):
        reduce_partition(numbers)


def test_refuses_a_large_instance():
    with pytest.raises(TooLargeError, match="dynamic programming"):
        reduce_partition(np.ones(5001))
