"""The one verdict. Two groups must lead one peak, have no simpler cause, and show a valley."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from fairopt.regression._fit import oddities
from fairopt.regression._fit.gap import VaryingGap, varying_gap
from fairopt.regression._fit.model import Slopes
from fairopt.regression._fit.rules import follows_a_rule
from fairopt.regression._fit.score import FEWEST_MEMBERS, SMALLEST_NOISE, Fit, Problem
from fairopt.regression._fit.search import flat_rival, mirrored_lead
from fairopt.regression._fit.valley import COARSE, FINE, Split, Valley, valleys
from fairopt.regression.evidence import THRESHOLD, Evidence

# A valley's depth in standard errors. Flat noise seldom makes a certain one.
CERTAIN, VISIBLE, FAINT = 2.6, 2.0, 1.0
# A valley's floor as a share of its rim. In a long table any awkward noise has significant dips,
# but they are shallow.
DEEP, MARKED, SHALLOW = 0.6, 0.75, 0.9
# The doubt left by two equal normal groups that are 3.3, and 2.3, deviations apart.
CLEAR, OVERLAPPING = 0.2, 0.45
# Further peaks that hold this share of the rows overturn the model. Lesser ones get a note.
FURTHER_SHARE = 0.08
# A gap whose deviation is the first share of its mean gets a note. At the second it overturns
# the model, unless a constant gap mislabels less than the third share of the rows.
GAP_DRIFTS, GAP_VARIES, RELABELLED = 0.1, 1 / 3, 0.05
# A search can bend a few residuals into two peaks. Evidence is discounted by one row for each
# coefficient and by this many more, which keeps false groups under 5% from 50 rows on.
OTHER_PARAMETERS = 20
# Past this many rows, a coefficient has ever less hold on the shape of the residuals.
FEW_ROWS_TO_BEND = 150


class Trial:
    """The best two groups against the best rounded peak. Each test runs only if it is needed."""

    def __init__(
        self,
        problem: Problem,
        two: Fit,
        one: Fit,
        plain: Slopes,
        clusters: np.ndarray | None,
        rows_per_unit: float,
    ) -> None:
        self.clusters, self.rows_per_unit = clusters, rows_per_unit
        self.problem, self.two, self.one, self.plain = problem, two, one, plain
        self.split = Split.of(problem, two, rows_per_unit)
        self.valley = self.split.valley()
        self.certain = _is_certain(self.valley, two)
        self.residuals = problem.y - one.rows.at.centre

    def evidence(self, names: Sequence[str]) -> Evidence:
        """The verdict, with notes that call the columns by these names."""
        problem, verdict, notes, residuals = self.problem, self._verdict(), [], self.residuals
        if verdict == "two_groups":
            residuals = self.split.within * self.split.gap
            if self._has_further_peak(FINE, CERTAIN, problem.fewest / len(residuals)):
                notes.append("Some rows form a further peak, and were given to the nearer group.")
        if verdict in ("two_groups", "varying_gap") and self._gap and self._gap.change > GAP_DRIFTS:
            notes.append(f"The gap is not constant: it changes with {names[self._gap.feature]!r}.")
        seen = oddities.piles_and_outliers(problem.y, residuals)
        if verdict in ("one_peak", "no_valley"):
            verdict = next(iter(seen), verdict)
        notes += seen.values()
        if self.clusters is None:
            notes += oddities.order_notes(problem.design, residuals, names)
        return Evidence(verdict, self._strength, tuple(notes), float(self.valley.errors))

    def _verdict(self) -> str:
        if oddities.has_few_values(self.problem.y):
            return "few_values"
        if np.abs(self.residuals).max() < 10 * SMALLEST_NOISE:
            return "exact"
        lead = self._lead(self.two, self.one)
        separate = self.two.doubt < OVERLAPPING and self.split.smaller >= self.problem.fewest
        separate |= self.certain
        possible = separate and lead >= THRESHOLD / 2
        if possible and (cause := self._simpler_cause()):
            return cause
        further = possible and self._has_further_peak(COARSE, VISIBLE, FURTHER_SHARE)
        found = possible and not further and self._strength >= THRESHOLD and self._shows_valley()
        if found and self.two.model.gate.features:
            found = self._discounted(mirrored_lead(self.problem, self.two)) >= THRESHOLD
        gap = self._gap
        if gap and gap.change > GAP_VARIES and not (found and gap.relabelled < RELABELLED):
            if _is_certain(Split.of(self.problem, gap.fit, self.rows_per_unit).valley(), gap.fit):
                return "varying_gap"
            found = False
        if found or further:
            return "two_groups" if found else "more_groups"
        if possible and (lead - self._gate_gain >= THRESHOLD / 2 or self.valley.errors >= FAINT):
            return "inconclusive"
        # Too few clusters leave open what their rows, had they been independent, would have shown.
        if separate and self.rows_per_unit > 1 and _is_certain(self._valley_of_rows, self.two):
            return "inconclusive"
        return "no_valley" if self._strength >= THRESHOLD else "one_peak"

    @property
    def _valley_of_rows(self) -> Valley:
        return replace(self.split, rows_per_unit=1.0).valley()

    def _simpler_cause(self) -> str:
        """The verdict if something other than a hidden label makes the split, or ''."""
        problem, split = self.problem, self.split
        if blamed := oddities.made_by_ties(problem.y, split):
            return blamed
        if split.smaller < problem.fewest:
            return "outliers"
        if follows_a_rule(problem, self.two.model, split, self.clusters):
            return "nonlinear"
        return "inconclusive" if oddities.made_by_drift(problem.y, split) else ""

    def _lead(self, fit: Fit, rival: Fit) -> float:
        return self._discounted(fit.support - rival.support)

    def _discounted(self, nats: float) -> float:
        """Twice a log-likelihood ratio, with a Bartlett-style discount for small samples."""
        used = len(self.two.model.mean.features) + OTHER_PARAMETERS
        units = len(self.problem.y) / self.rows_per_unit
        return float(2 * nats / self.rows_per_unit * max(1 - used / units, 0.1))

    @cached_property
    def _strength(self) -> float:
        """The lead over one peak, which may be flat-topped unless a valley rules that out."""
        lead = self._lead(self.two, self.one)
        if lead < THRESHOLD or self.two.doubt > OVERLAPPING or self.certain:
            return lead
        return min(lead, self._lead(self.two, flat_rival(self.problem, self.one, self.two)))

    def _shows_valley(self) -> bool:
        """A gate can imitate a curve, so a lead that is owed to it needs a certain valley."""
        if self.certain:
            return True
        seen = self.valley.errors >= VISIBLE or self.two.doubt < CLEAR
        seen &= self.valley.floor < SHALLOW
        seen |= _is_certain(self.split.valley(FINE), self.two)
        return seen and self._strength - self._gate_gain >= THRESHOLD

    @cached_property
    def _gate_gain(self) -> float:
        """The strength that is lost when every row gets the same odds."""
        model, rows = self.two.model, self.two.rows
        if not model.gate.features:
            return 0.0
        blind = rows.at._replace(log_odds=logit(self.split.gate.mean()))
        return self._discounted(rows.logs.sum() - model.evaluate(blind, self.problem.y).logs.sum())

    @cached_property
    def _gap(self) -> VaryingGap | None:
        """The rival with a varying gap, if it leads."""
        rival = varying_gap(self.problem, self.two, self.plain)
        if rival and min(self._lead(rival.fit, each) for each in (self.two, self.one)) >= THRESHOLD:
            return rival
        return None

    def _has_further_peak(self, bandwidth: float, errors: float, share: float) -> bool:
        """Whether two valleys each cut off this share of the rows. Repeated rows count once."""
        residuals = self.split.residuals[self.split.distinct]
        rows = max(share * len(residuals), FEWEST_MEMBERS)
        found = valleys(residuals, np.full(len(residuals), 1 / self.rows_per_unit), bandwidth)
        rows /= self.rows_per_unit
        return sum(v.errors >= errors and v.floor < MARKED and v.rows >= rows for v in found) > 1


def _is_certain(valley: Valley, fit: Fit) -> bool:
    """Each fitted slope could have helped to dig the valley, and so raises the bar."""
    mean, gap, gate = (len(each.features) for each in fit.model.slopes)
    slopes = gate + gap + mean * min(1, FEW_ROWS_TO_BEND / len(fit.rows.logs))
    return valley.errors**2 >= CERTAIN**2 + slopes and valley.floor < DEEP
