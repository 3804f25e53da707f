"""Turn ``sensitive_features`` into sorted labels and one integer code a row."""

from typing import Any

import numpy as np
import pandas as pd

from fairopt._validation import is_blank, refuse_lookalikes, refuse_misaligned, unmasked
from fairopt.errors import TooLargeError

MAX_GROUPS = 5_000


def read_groups(
    X: Any, sensitive_features: Any, known: pd.Index | None = None
) -> tuple[pd.Index, np.ndarray]:
    """Return the sorted group labels, and the position among them of each row of X.

    ``known`` holds the labels of an earlier fit, whose named columns set the order of these.
    """
    if sensitive_features is None:
        raise ValueError(
            "sensitive_features is required: pass one group label for each row of X. Inside a "
            "Pipeline or GridSearchCV, first call sklearn.set_config(enable_metadata_routing=True)."
        )
    columns = _columns(unmasked(sensitive_features))
    columns = columns if known is None else _in_known_order(columns, list(known.names))
    n_samples = X.shape[0] if hasattr(X, "shape") else len(X)
    if len(columns[0]) != n_samples:
        raise ValueError(
            f"sensitive_features has {len(columns[0])} rows, but X has {n_samples}. "
            "Pass one label, or one row of labels, for each row of X."
        )
    refuse_misaligned(X, sensitive_features, "sensitive_features")

    labels, codes = _factorise(columns[0])
    levels = [labels]
    for column in columns[1:]:
        values, within = _factorise(column)
        codes, pairs = pd.factorize(codes * len(values) + within, sort=True)
        levels = [level[pairs // len(values)] for level in levels] + [values[pairs % len(values)]]
        labels = pd.MultiIndex.from_arrays(levels)
    if len(labels) > MAX_GROUPS:
        raise TooLargeError(
            f"sensitive_features makes {len(labels):,} groups, and the limit is {MAX_GROUPS:,}. "
            "Merge the rare groups, or intersect fewer columns."
        )
    return labels, codes


def merge_labels(known: pd.Index, new: pd.Index) -> pd.Index:
    """Return the sorted labels of two chunks together."""
    refuse_other_columns(known, new)
    if new.isin(known).all():
        return known
    merged = known.append(new[~new.isin(known)]).set_names(known.names)
    for level in range(merged.nlevels):
        refuse_lookalikes(merged.unique(level), "sensitive_features")
    return merged[np.argsort(pd.factorize(merged, sort=True)[0])]


def refuse_other_columns(known: pd.Index, new: pd.Index) -> None:
    """Raise unless both sets of labels can stand for the same groups."""
    before, now = list(known.names), list(new.names)
    if len(now) != len(before):
        raise ValueError(
            f"sensitive_features has {len(now)} column(s), but had {len(before)} before."
        )
    if len(now) > 1 and now != before and None not in now + before:
        raise ValueError(f"sensitive_features has the columns {now}, but had {before} before.")


def rows_by_group(codes: np.ndarray) -> list[np.ndarray]:
    """Return the row numbers of each group, in increasing order."""
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes))[:-1])


def _columns(table: Any) -> list[pd.Series]:
    if isinstance(table, pd.MultiIndex):
        table = table.to_frame()
    if isinstance(table, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return [pd.Series(table, copy=False)]
    if not isinstance(table, pd.DataFrame):
        # A list goes in as objects, or NumPy would turn a NaN among strings into "nan".
        array = np.asarray(table, dtype=object if isinstance(table, list | tuple) else None)
        if array.ndim not in (1, 2):
            raise ValueError(
                "sensitive_features must hold the labels themselves, in one or several columns, "
                f"but it is a {type(table).__name__} with {array.ndim} dimensions."
            )
        columns = array.T if array.ndim == 2 else [array]
        found = [pd.Series(column, dtype=_dtype_of(column), copy=False) for column in columns]
    else:
        found = [column for _, column in table.items()]
    if not found:
        raise ValueError("sensitive_features has no columns.")
    return found


def _in_known_order(columns: list[pd.Series], names: list[Any]) -> list[pd.Series]:
    """If the columns have the known names, each once, put them in that order."""
    by_name = {column.name: column for column in columns}
    is_shuffle = len(by_name) == len(columns) == len(names) and set(by_name) == set(names)
    return [by_name[name] for name in names] if is_shuffle else columns


def _dtype_of(column: np.ndarray) -> type | None:
    return object if column.dtype.kind in "OU" else None


def _factorise(column: pd.Series) -> tuple[pd.Index, np.ndarray]:
    name = "sensitive_features" + ("" if column.name is None else f" column {column.name!r}")
    codes, found = pd.factorize(column, sort=True)
    labels = pd.Index(found.tolist(), name=column.name, tupleize_cols=False)
    blank = [code for code, label in enumerate(labels[:MAX_GROUPS]) if is_blank(label)]
    if blank or codes.min() < 0:
        rows = np.flatnonzero(np.isin(codes, [-1, *blank]))
        raise ValueError(
            f"{name} has {len(rows)} missing label(s), first in row {rows[0]} (counting from 0). "
            "Drop those rows, or give them a label of their own such as 'unknown'."
        )
    if not isinstance(column.dtype, pd.CategoricalDtype) and _looks_continuous(labels, len(codes)):
        raise ValueError(
            f"{name} looks continuous: it has {len(labels):,} distinct numbers in {len(codes):,} "
            "rows. Bin it with pandas.qcut or, if each value is a group, pass a pandas.Categorical."
        )
    refuse_lookalikes(labels[:MAX_GROUPS], name)
    return labels, codes


def _looks_continuous(labels: pd.Index, n_samples: int) -> bool:
    if labels.dtype.kind == "f" and np.any(labels != labels.round()):
        return len(labels) > min(20, max(2, n_samples / 2))
    return labels.dtype.kind in "iuf" and len(labels) > min(
        max(100, n_samples / 5), max(20, n_samples / 2)
    )
