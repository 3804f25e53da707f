"""One fit in standard units, from no known labels to all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairopt.regression._fit.climb import climb, tune
from fairopt.regression._fit.estimates import Estimates, Outcome, estimate_hidden
from fairopt.regression._fit.known import Labelled
from fairopt.regression._fit.least_squares import quantile
from fairopt.regression._fit.model import Model, Slopes
from fairopt.regression._fit.oddities import order_notes, piles_and_outliers
from fairopt.regression._fit.plain import Plain, plain_fit
from fairopt.regression._fit.reach import detectable_with_labels, detectable_without_labels
from fairopt.regression._fit.sampling import Sampling
from fairopt.regression._fit.score import FEWEST_MEMBERS, Fit, Problem, smallest_group
from fairopt.regression._fit.search import plainest_groups, search
from fairopt.regression._fit.verdict import Trial
from fairopt.regression.evidence import THRESHOLD, Evidence

# The search leaves a long table's fit near enough for this many steps to finish it.
FINAL_STEPS = 3
# Verdicts under which the data show nothing of two groups.
NO_SIGN = ("one_peak", "no_valley", "outliers")


@dataclass(frozen=True)
class Audit:
    """``groups`` gives the labels' probabilities, and is None if no groups are reported.

    ``sign`` is -1 if the rows that are known as -1 are the upper group.
    """

    evidence: Evidence
    estimates: Estimates
    detectable_gap: float
    groups: Model | None = None
    sign: int = 1


class Unaided:
    """The search and the verdict, which see no label. Weighted rows are resampled for them."""

    def __init__(
        self, whole: Problem, plain: Plain, sampling: Sampling, names: Sequence[str]
    ) -> None:
        self.whole, self.problem, self.plain = whole, whole, plain
        residuals = whole.y - plain.subset.slopes.at(whole.design.columns)
        if sampling.is_weighted:
            rows = sampling.resample(residuals, FEWEST_MEMBERS)
            self.problem = replace(whole.sample(rows), fewest=smallest_group(len(rows)))
            self.plain = Plain(self.problem.design, self.problem.y)
            sampling, residuals = sampling.take(rows), residuals[rows]
        self.residuals, self.rows_per_unit = residuals, sampling.rows_per_unit(residuals)
        self.two, one = search(self.problem, self.plain)
        plain_mean, repeats = self.plain.subset.slopes, self.rows_per_unit
        trial = Trial(self.problem, self.two, one, plain_mean, sampling.clusters, repeats)
        self.evidence = trial.evidence(names)
        self.found = self.evidence.verdict == "two_groups"
        if self.found:
            self.residuals = trial.split.within * trial.split.gap

    def fit(self) -> Fit:
        """The final fit with two groups, to the whole table."""
        problem, two = self.problem, self.two
        if self.evidence.verdict in NO_SIGN:
            problem = replace(problem, gated=False)
            two = plainest_groups(problem, self.plain)
        two = tune(problem, two.model, FINAL_STEPS, final=True)
        if self.problem is self.whole:
            return two
        return tune(self.whole, self.whole.adopt(two.model, problem), steps=0)

    def detectable_gap(self) -> float:
        n, used = len(self.residuals), len(self.plain.subset.features)
        unbiased = self.residuals * np.sqrt(n / max(n - used - 1, 1))
        return detectable_without_labels(unbiased, n / self.rows_per_unit)


def audit(problem: Problem, outcome: Outcome, names: Sequence[str], assume_groups: bool) -> Audit:
    plain = Plain(problem.design, problem.y)
    if outcome.sampling.known.any():
        return _with_labels(problem, outcome, plain, names)
    unaided = Unaided(problem, plain, outcome.sampling, names)
    evidence, reach = unaided.evidence, unaided.detectable_gap()
    if not (unaided.found or assume_groups):
        level, coef = plain_fit(outcome.design, outcome.y, outcome.sampling.weights, plain)
        mean = Slopes.of(coef)
        intervals = outcome.coef_intervals(None, 1.0, mean.features)
        return Audit(evidence, Estimates(level, mean, intervals), reach)

    two = unaided.fit()
    found, model = estimate_hidden(problem, two, outcome), two.model
    if unaided.found:
        # Groups that were only just found probably look further apart than they are.
        low = found.low - (found.gamma - found.low) * THRESHOLD / evidence.strength
        return Audit(evidence, replace(found, low=max(low, 0.0)), reach, model)
    # Unproven groups may have no gap, or one that is the whole of the residuals' spread. What
    # the coefficients would be with them is just as open.
    high, intervals = max(found.high, unaided.residuals.std()), np.nan * found.coef_intervals
    return Audit(
        evidence, replace(found, low=0.0, high=high, coef_intervals=intervals), reach, model
    )


def _with_labels(problem: Problem, outcome: Outcome, plain: Plain, names: Sequence[str]) -> Audit:
    labelled = Labelled(problem, outcome, plain.subset.slopes)
    if labelled.gives_labels_away:
        culprits = ", ".join(repr(names[j]) for j in labelled.linked.features)
        raise ValueError(
            f"On the labelled rows, X gives sensitive_features away through {culprits}, so no gap "
            "can be told from their effect. Leave those columns out of X."
        )
    sampling = replace(outcome.sampling, known=labelled.known)
    own, n_known = labelled.model(), len(labelled.rows)
    note = f"The shift is estimated from the {n_known:,} labelled rows, of {len(problem.y):,}."
    if n_known == len(problem.y):
        model, found = own, labelled.estimates(own)
    else:
        unaided = Unaided(problem, plain, sampling, names)
        two = unaided.fit()
        model = labelled.judge(own, [two.model, climb(problem, tune(problem, own)).model])
        found = labelled.estimates(model)
        if unaided.found and labelled.judge(own, [two.model]) is two.model:
            pooled = estimate_hidden(problem, two, replace(outcome, sampling=sampling))
            agrees = found.low <= pooled.gamma <= found.high
            if agrees and pooled.high - pooled.low < found.high - found.low:
                found = pooled
                note = (
                    f"The {n_known:,} labels agree with two peaks in the residuals, "
                    "so all rows count."
                )

    margin = (found.high - found.low) / 2
    residuals = labelled.least.residuals[labelled.rows]
    notes = [note, *piles_and_outliers(problem.y[labelled.rows], residuals).values()]
    if sampling.clusters is None:
        notes += order_notes(problem.design, residuals, names)
    strength = (quantile(np.inf) * found.gamma / margin) ** 2 if margin else np.inf
    evidence = Evidence("labelled", float(strength), tuple(notes))
    return Audit(evidence, found, detectable_with_labels(margin), model, labelled.sign)
