"""A fitted regression, described for a person."""

from dataclasses import dataclass

import pandas as pd

from fairopt.regression.evidence import THRESHOLD, Evidence


@dataclass(frozen=True, repr=False)
class Summary:
    """What ``FairSparseRegression.summary`` returns. It shows as plain text.

    ``group_sizes`` counts the upper group and then the lower; ``features`` has a row for each
    selected feature.
    """

    evidence: Evidence
    gamma: float
    gamma_interval: tuple[float, float]
    group_sizes: tuple[int, int]
    intercept: float
    features: pd.DataFrame

    def __repr__(self) -> str:
        evidence, labelled = self.evidence, any(self.group_sizes)
        lines = [
            self._heading(),
            str(evidence),
            f"Evidence:  {evidence.strength:.1f} (two groups need at least {THRESHOLD:g}, "
            "a valley and no simpler cause)",
            f"Valley:    {evidence.valley:.1f} standard errors deep",
        ]
        if labelled:
            low, high = self.gamma_interval
            interval = f"95% interval {_shown(low)} to {_shown(high)}" if low < high else "given"
            lines += [
                f"Shift:     ±{_shown(self.gamma)} ({interval})",
                "Groups:    {} rows shifted up, {} shifted down".format(*self.group_sizes),
            ]
        lines += [
            f"Intercept: {_shown(self.intercept)}",
            f"Features:  {len(self.features)} selected",
        ]
        if len(self.features):
            with pd.option_context("display.max_colwidth", None):
                lines.append(self.features.to_string(float_format=_shown))
        return "\n".join(lines)

    def _heading(self) -> str:
        verdict = self.evidence.verdict
        if verdict == "two_groups":
            return "Two hidden groups found."
        if any(self.group_sizes):
            return "Two groups assumed, not found."
        if verdict == "inconclusive":
            return "Inconclusive: hidden groups are neither shown nor ruled out."
        if verdict in ("more_groups", "varying_gap") or self.evidence.strength >= THRESHOLD:
            return "The residuals have structure, but not that of two hidden groups."
        return "No hidden groups found."


def _shown(value: float) -> str:
    """Four significant figures, with no exponent at the size of a salary."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
