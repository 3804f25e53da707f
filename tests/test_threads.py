from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fairopt import FairPCA, FairSparseRegression
from fairopt._threads import one_blas_thread


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


@pytest.fixture
def before():
    with threadpool_limits(2):
        assert 2 in blas_threads()
        yield blas_threads()


def test_an_interrupt_restores_the_limit(before):
    with pytest.raises(KeyboardInterrupt), one_blas_thread(), one_blas_thread():
        assert set(blas_threads()) == {1}
        raise KeyboardInterrupt
    assert blas_threads() == before


def test_fits_in_several_threads_leave_the_limit_as_it_was(before):
    X = np.random.default_rng(0).normal(size=(3000, 40))
    with ThreadPoolExecutor(2) as pool:
        for _ in range(10):
            fits = [
                pool.submit(FairPCA(3).fit, X, sensitive_features=X[:, 0] > 0),
                pool.submit(FairSparseRegression().fit, X[:, 1:], X[:, 0]),
            ]
            FairPCA(5).fit(X, sensitive_features=X[:, 0] > 0)
            assert all(fit.result() for fit in fits)
            assert blas_threads() == before
