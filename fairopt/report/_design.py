"""Choose the rows of a table, and turn its features into numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fairopt.report._cells import holds_numbers

# A figure that rests on fewer rows than this would say too much about each of them.
SMALLEST_CELL = 5
MOST_LABELS = 50
FEWEST_REPORTED = 20


@dataclass(frozen=True)
class Study:
    """The rows in use. ``dropped`` counts the others by reason, and ``steps`` says what changed."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    clusters: pd.Series | None
    dropped: dict[str, int]
    steps: list[str]


def prepare_study(
    table: pd.DataFrame,
    outcome: str,
    features: Sequence[str],
    group: str | None,
    cluster: str | None,
) -> Study:
    dropped = {}
    for name in [outcome, *([cluster] if cluster else []), *features]:
        holes = int(table[name].isna().sum())
        if holes and (name not in features or holes < SMALLEST_CELL):
            why = ", and such rows are too few to fill and mark" if name in features else ""
            dropped[f"{name!r} is empty{why}"] = holes
            table = table.dropna(subset=[name])
    if len(table) < FEWEST_REPORTED:
        raise ValueError(f"A report needs {FEWEST_REPORTED} usable rows, not {len(table)}.")
    if table[outcome].nunique() < 2:
        raise ValueError(f"The outcome {outcome!r} is the same in every row.")
    steps: list[str] = []
    X = pd.concat([encode_feature(table[name], steps) for name in features], axis=1)
    if X.columns.empty:
        raise ValueError("No feature varies from row to row.")
    groups = large_groups(table[group], steps) if group else None
    return Study(X, table[outcome], groups, table[cluster] if cluster else None, dropped, steps)


def encode_feature(column: pd.Series, steps: list[str]) -> pd.DataFrame:
    """One column for a number, or one for each label but the commonest. Adds to ``steps``."""
    name, holes = column.name, column.isna()
    if column.nunique() < 2 and not holes.any() or holes.all():
        steps.append(f"{name!r} is the same in every row, and was left out.")
        return pd.DataFrame(index=column.index)
    if holds_numbers(column):
        if not holes.any():
            return column.to_frame()
        steps.append(f"{name!r}: {holes.sum():,} empty cells were given the median, and marked.")
        return pd.DataFrame({name: column.fillna(column.median()), f"{name} is empty": 1.0 * holes})
    counts = ranked_counts(column.fillna("(empty)"))
    if len(counts) > min(MOST_LABELS, len(column) / 2):
        raise ValueError(
            f"The feature {name!r} has {len(counts):,} different labels. Leave out identifiers, "
            "turn dates and measurements with units into plain numbers, or merge labels."
        )
    labels, rare = column.fillna("(empty)"), counts[counts < SMALLEST_CELL]
    if holes.any():
        steps.append(f"{name!r}: {holes.sum():,} empty cells were given the label (empty).")
    if len(rare):
        pooled = rare.sum() >= SMALLEST_CELL
        labels = labels.mask(labels.isin(rare.index), "(rare)" if pooled else counts.index[0])
        fate = "pooled as (rare)" if pooled else "counted with the commonest"
        steps.append(f"{name!r}: labels with under {SMALLEST_CELL} rows were {fate}.")
    first, *others = ranked_counts(labels).index
    steps.append(f"{name!r} was one-hot encoded: each label is compared with {first!r}.")
    marks = {f"{name} = {label}": 1.0 * (labels == label) for label in sorted(others)}
    return pd.DataFrame(marks, index=column.index)


def ranked_counts(labels: pd.Series) -> pd.Series:
    """Counts from the largest down, with ties in alphabetical order."""
    return labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")


def large_groups(labels: pd.Series, steps: list[str]) -> pd.Series:
    counts = labels.value_counts()
    large = counts.index[counts >= SMALLEST_CELL]
    if not 2 <= len(large) <= MOST_LABELS or counts[large].sum() < counts.sum() / 2:
        raise ValueError(
            f"The group {labels.name!r} needs 2 to {MOST_LABELS} labels with {SMALLEST_CELL} rows "
            f"or more, covering most rows. It has {len(large):,}, of {len(counts):,} labels in "
            "all. Merge labels, or cut a measurement into bands."
        )
    if small := counts.sum() - counts[large].sum():
        steps.append(
            f"{labels.name!r}: groups of under {SMALLEST_CELL} rows were treated as unknown "
            f"(rows affected: {small:,})."
        )
    return labels.where(labels.isin(large))
