"""Read what a user knows of the rows besides X and y."""

from typing import Any

import numpy as np
import pandas as pd

from fairopt._validation import (
    is_blank,
    read_weights,
    refuse_lookalikes,
    refuse_misaligned,
    unmasked,
)
from fairopt.regression._fit.sampling import FEWEST_ROWS, Sampling

# An error lists this many labels.
LISTED_LABELS = 6


def read_sampling(
    X: Any, n_rows: int, sensitive_features: Any, clusters: Any, sample_weight: Any
) -> tuple[Sampling, tuple[Any, Any]]:
    """Return the checked arguments, and the labels that -1 and +1 stand for."""
    weights, known, labels = read_weights(X, sample_weight, n_rows), np.zeros(n_rows), [-1, 1]
    if np.count_nonzero(weights) < FEWEST_ROWS:
        raise ValueError(f"sample_weight must be above zero in at least {FEWEST_ROWS} rows.")
    if sensitive_features is not None:
        codes, labels = _factorise(X, sensitive_features, "sensitive_features", n_rows)
        if len(labels) != 2:
            shown = ", ".join(map(repr, labels[:LISTED_LABELS])) or "none"
            raise ValueError(
                f"sensitive_features must hold two labels, and missing values where the group is "
                f"unknown, but it holds {len(labels):,}: {shown}. Compare two groups at a time."
            )
        refuse_lookalikes(labels, "sensitive_features")
        known = np.where(codes < 0, 0.0, 2.0 * codes - 1)
        for code, label in enumerate(labels):
            if np.count_nonzero(weights[codes == code]) < 2:
                raise ValueError(f"sensitive_features needs at least two rows of {label!r}.")
    if clusters is not None:
        clusters, names = _factorise(X, clusters, "clusters", n_rows)
        if clusters.min() < 0:
            raise ValueError(
                f"clusters has a missing value, first in row {clusters.argmin()} (counting from "
                "0). Drop those rows, or give each a cluster of its own."
            )
        if len(names) < 2:
            raise ValueError(
                "clusters puts every row in one cluster, which leaves none to compare."
            )
    return Sampling(known, weights, clusters), (labels[0], labels[1])


def _factorise(X: Any, values: Any, name: str, n_rows: int) -> tuple[np.ndarray, list[Any]]:
    """Return each row's position among the labels, or -1 if it has none, and the labels."""
    refuse_misaligned(X, values, name)
    column = np.asarray(unmasked(values), dtype=None if hasattr(values, "dtype") else object)
    if column.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} must hold one value for each of the {n_rows} rows of X, "
            f"but has shape {column.shape}."
        )
    codes, labels = pd.factorize(column.ravel())
    present = np.array([not is_blank(label) for label in labels.tolist()], bool)
    return np.r_[np.where(present, present.cumsum() - 1, -1), -1][codes], labels[present].tolist()
