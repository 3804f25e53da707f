"""Estimate the gaps in the outcome, on all the rows and on parts of them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairopt.regression import FairSparseRegression
from fairopt.report._design import Study, encode_feature, ranked_counts


@dataclass(frozen=True)
class GapEstimate:
    """A gap with its 95% interval. Without one, ``value`` is NaN and ``remark`` says why."""

    name: str
    rows: int
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    detectable: float = np.nan
    remark: str = ""
    model: FairSparseRegression | None = None


def comparisons(study: Study) -> list[tuple[str, str] | None]:
    """Each label with the largest group's, or None for the search for hidden groups."""
    if study.groups is None:
        return [None]
    largest, *others = ranked_counts(study.groups).index
    return [(label, largest) for label in sorted(others)]


def estimate_gap(
    study: Study, pair: tuple[str, str] | None, rows: pd.Series | None = None
) -> GapEstimate:
    name = f"{pair[0]} minus {pair[1]}" if pair else "upper minus lower hidden group"
    rows = pd.Series(True, study.y.index) if rows is None else rows
    if study.groups is not None and study.groups.nunique() > 2:
        rows = rows & study.groups.isin(pair)
    X = study.X[rows]
    try:
        model = FairSparseRegression().fit(
            X,
            study.y[rows],
            sensitive_features=None if study.groups is None else study.groups[rows],
            clusters=None if study.clusters is None else study.clusters[rows],
        )
    except ValueError as error:
        return GapEstimate(name, len(X), remark=in_plain_words(str(error)))
    if not model.groups_found_:
        remark = f"no gap found ({model.evidence_.verdict.replace('_', ' ')})"
        return GapEstimate(
            name, len(X), detectable=model.detectable_gap_, remark=remark, model=model
        )
    factor = -2 if pair and model.group_labels_[0] == pair[0] else 2
    low, high = sorted(factor * end for end in model.gamma_interval_)
    return GapEstimate(
        name, len(X), factor * model.gamma_, low, high, model.detectable_gap_, model=model
    )


def fit_with_indicators(study: Study) -> tuple[FairSparseRegression, pd.DataFrame]:
    """One fit for many groups, which enter as features."""
    X = pd.concat([study.X, encode_feature(study.groups, [])], axis=1)
    return FairSparseRegression().fit(X, study.y, clusters=study.clusters), X


def parts_of(study: Study, complete: pd.Series) -> dict[str, pd.Series]:
    """The subsets on which to refit. A cluster is never split between the halves."""
    units = pd.factorize(study.y.index if study.clusters is None else study.clusters)[0]
    order = np.random.default_rng(0).permutation(units.max() + 1)
    half = pd.Series(order[units] % 2 == 0, study.y.index)
    parts = {"a random half": half, "the other half": ~half}
    return parts if complete.all() else parts | {"no filled cells": complete}


def in_plain_words(message: str) -> str:
    """The estimator's message without its argument names, or any one row's value or position."""
    message = re.sub(r"holds \S+ in row \d+ \(by [^)]*\),", "holds a value", message)
    message = message.replace("The shift is", "The gap is")
    words = {"y": "the outcome", "X": "the feature table", "sensitive_features": "the group"}
    quoted_or_word = r"""'[^']*'|"[^"]*"|\b(?:y|X|sensitive_features)\b"""
    message = re.sub(quoted_or_word, lambda found: words.get(found[0], found[0]), message)
    return message[:1].upper() + message[1:]
