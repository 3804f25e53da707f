from itertools import combinations

import numpy as np
import pytest

from fairopt.datasets import make_biased_regression
from fairopt.regression._fit.design import Design
from fairopt.regression._fit.subset import select_subset


@pytest.mark.parametrize("seed", range(8))
def test_the_subset_is_the_best_of_its_size(seed):
    data = make_biased_regression(
        60, 10, n_informative=4, gamma=0, noise=1, correlation=0.7, random_state=seed
    )
    design, y = Design(data.X, True), data.y - data.y.mean()
    subset = select_subset(design, y)
    least = min(
        np.linalg.lstsq(design.columns[list(features)].T, y)[1][0]
        for features in combinations(range(10), len(subset.features))
    )
    assert subset.unexplained == pytest.approx(least)
    assert np.sum((y - subset.slopes.dense(10) @ design.columns) ** 2) == pytest.approx(least)
