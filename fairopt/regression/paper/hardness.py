"""The reduction from PARTITION, which shows that the exact problem is NP-hard."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fairopt._validation import read_vector
from fairopt.errors import TooLargeError

MAX_NUMBERS = 5_000


@dataclass(frozen=True)
class PartitionReduction:
    """A regression problem, to be solved with ``gamma=1`` and ``lam=0``.

    Attributes
    ----------
    X, y : ndarray
        The features and the outcomes, with one row for each number.
    threshold : float
        The optimum is zero if the numbers split evenly, and at least this if they do not.
    """

    X: np.ndarray
    y: np.ndarray
    threshold: float


def reduce_partition(numbers: ArrayLike) -> PartitionReduction:
    """Build data whose best loss for labels ``z`` is ``(a @ z)**2 / (n * a @ a)``.

    The columns of ``X`` span the vectors orthogonal to the ``n`` numbers ``a``, and ``y`` is zero.
    Optimal labels therefore sort the numbers into two piles whose sums are as close as possible.

    Parameters
    ----------
    numbers : array-like of shape (n,)
        From 2 to 5,000 positive whole numbers.

    Returns
    -------
    PartitionReduction

    Examples
    --------
    >>> from fairopt.regression import reduce_partition, solve_miqp
    >>> numbers = [8, 7, 6, 5, 4]
    >>> problem = reduce_partition(numbers)
    >>> int(solve_miqp(problem.X, problem.y, gamma=1, lam=0).z @ numbers)
    0
    """
    a = read_vector(numbers, "numbers")
    n = len(a)
    if n < 2 or np.any(a < 1) or np.any(a % 1) or a.sum() >= 2**53:
        raise ValueError(
            "numbers must be two or more positive whole numbers, with a sum below 2**53."
        )
    if n > MAX_NUMBERS:
        raise TooLargeError(
            f"The reduction takes at most {MAX_NUMBERS:,} numbers, not {n:,}. "
            "To split more, use dynamic programming over their subset sums."
        )
    pivot = a.argmax()  # the largest number keeps X well conditioned
    X = a[pivot] * np.eye(n)
    X[pivot] = -a
    return PartitionReduction(np.delete(X, pivot, axis=1), np.zeros(n), float(1 / (n * a @ a)))
