"""Under a cap on memory, a large job either finishes or is refused by name."""

import os
import subprocess
import sys

import pytest

PRELUDE = """
import resource
import numpy as np
from scipy import sparse
from fairopt import FairColumnSelector, FairPCA
from fairopt.errors import TooLargeError
from fairopt.lowrank import group_moments

resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))

def table(n, d):
    X = sparse.random_array((n, d), density=0.01, rng=0, format="csr")
    return {"X": X, "sensitive_features": np.arange(n) % 3}

try:
    JOB
    print("finished")
except TooLargeError:
    print("refused")
"""


@pytest.mark.parametrize(
    ("job", "outcome"),
    [
        ("FairColumnSelector().fit(**table(2000, 9000))", "finished"),
        ("FairColumnSelector().fit(**table(20_000, 9000))", "refused"),
        ("FairPCA().partial_fit(**table(100, 8000)).partial_fit(**table(100, 8000))", "refused"),
        ("FairPCA().partial_fit(**table(100, 5500)).partial_fit(**table(100, 5500))", "finished"),
        ("group_moments(**table(100, 9000))", "refused"),
    ],
)
def test_no_job_runs_out_of_memory(job, outcome):
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces the cap.")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", PRELUDE.replace("JOB", job)], env=environment
    )
    assert printed.decode().strip() == outcome
