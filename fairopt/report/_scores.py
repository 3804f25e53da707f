"""Compare ways to summarise several columns, by each group's error on held-out rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from fairopt.lowrank import FairColumnSelector, FairPCA
from fairopt.report._design import large_groups

REPORT_FOLDS = 5


@dataclass(frozen=True)
class ScoreComparison:
    """``errors`` has a row for each group and a column for each method."""

    errors: pd.DataFrame
    sizes: pd.Series
    kept: list[str]
    optimality_gap: float


def compare_summaries(
    columns: pd.DataFrame, groups: pd.Series, clusters: pd.Series | None, rank: int
) -> ScoreComparison:
    usable = columns.notna().all(axis=1) & (True if clusters is None else clusters.notna())
    groups = large_groups(groups[usable], []).dropna()
    columns = columns.loc[groups.index]
    if constant := list(columns.columns[columns.nunique() < 2]):
        raise ValueError(f"{constant[0]!r} does not vary, so leave it out of summarise.")
    scaled = (columns - columns.mean()) / columns.std(ddof=0)
    values, labels = scaled.to_numpy(), groups.to_numpy()
    splitter = StratifiedKFold if clusters is None else StratifiedGroupKFold
    units = () if clusters is None else (clusters[groups.index].to_numpy(),)
    folds = splitter(REPORT_FOLDS, shuffle=True, random_state=0).split(values, labels, *units)
    errors = np.zeros((len(values), 2))
    for train, test in folds:
        plain = PCA(rank, svd_solver="full").fit(values[train])
        fair = FairPCA(rank).fit(values[train], sensitive_features=labels[train])
        for method, fit in enumerate([plain, fair]):
            rebuilt = fit.inverse_transform(fit.transform(values[test]))
            errors[test, method] = ((values[test] - rebuilt) ** 2).sum(axis=1)
    table = pd.DataFrame(errors, columns=["PCA", "Fair PCA"]).groupby(labels).mean()
    selector = FairColumnSelector(rank).fit(scaled, sensitive_features=labels)
    return ScoreComparison(
        table.assign(**{"Kept columns": selector.group_losses_}),
        groups.value_counts(),
        list(selector.get_feature_names_out()),
        FairPCA(rank).fit(values, sensitive_features=labels).gap_,
    )
