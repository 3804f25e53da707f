"""A fitted regression, described for a person."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairopt.regression.evidence import THRESHOLD, Evidence

NO_INTERVALS = (
    "The coefficients have no intervals: that needs proven groups or none, five clusters if any,\n"
    "and a dozen more rows (labelled ones, if the shift rests on those) than there are features."
)


@dataclass(frozen=True, repr=False)
class Summary:
    """What ``FairSparseRegression.summary`` returns. It shows as text, and in a notebook as HTML.

    ``group_sizes`` counts the upper group and then the lower. ``group_labels`` names the lower and
    then the upper, if any labels were given. ``features`` has a row for each selected feature.
    """

    evidence: Evidence
    gamma: float
    gamma_interval: tuple[float, float]
    group_sizes: tuple[int, int]
    intercept: float
    features: pd.DataFrame
    detectable_gap: float = np.nan
    group_labels: tuple[Any, Any] | None = None

    def __repr__(self) -> str:
        lines = [self._heading(), str(self.evidence)]
        lines += [f"{name + ':':12}{text}" for name, text in self._figures().items()]
        if len(self.features):
            with pd.option_context("display.max_colwidth", None):
                lines.append(self.features.to_string(float_format=_shown, na_rep=""))
        return "\n".join(lines + self._footnote())

    def _repr_html_(self) -> str:
        def table(rows: list[list[str]], head: str = "") -> str:
            lines = (
                f'<tr><th style="text-align: left">{_as_text(first)}</th>'
                + "".join(f'<td style="text-align: left">{_as_text(each)}</td>' for each in rest)
                + "</tr>"
                for first, *rest in rows
            )
            return f"<table>{head}<tbody>{''.join(lines)}</tbody></table>"

        parts = [f"<p><strong>{_as_text(self._heading())}</strong></p>"]
        parts += [f"<p>{_as_text(line)}</p>" for line in str(self.evidence).splitlines()]
        parts.append(table([list(pair) for pair in self._figures().items()]))
        if len(self.features):
            names = "".join(f'<th style="text-align: left">{n}</th>' for n in ["", *self.features])
            rows = [[str(name), *map(_shown, row)] for name, row in self.features.iterrows()]
            parts.append(table(rows, f"<thead><tr>{names}</tr></thead>"))
        parts += [f"<p>{line}</p>" for line in self._footnote()]
        return f'<div class="fairopt-summary">{"".join(parts)}</div>'

    def _heading(self) -> str:
        verdict = self.evidence.verdict
        if self.group_labels is not None:
            lower, upper = self.group_labels
            if self.gamma_interval[0] > 0:
                return f"{upper!r} lies above {lower!r}, with the features held equal."
            return f"No gap between {upper!r} and {lower!r} is shown."
        if verdict == "two_groups":
            return "Two hidden groups found."
        if any(self.group_sizes):
            return "Two groups assumed, not found."
        if verdict == "inconclusive":
            return "Inconclusive: hidden groups are neither shown nor ruled out."
        if verdict in ("more_groups", "varying_gap") or self.evidence.strength >= THRESHOLD:
            return "No constant shift is shown, but the residuals are not one simple peak."
        return "No hidden groups found."

    def _figures(self) -> dict[str, str]:
        figures, (low, high) = {}, self.gamma_interval

        def interval(factor: int) -> str:
            shown = f"95% interval {_shown(factor * low)} to {_shown(factor * high)}"
            return shown if low < high else "given"

        if self.group_labels is None:
            needs = f"two groups need {THRESHOLD:g}, a valley and no simpler cause"
            figures["Evidence"] = f"{self.evidence.strength:.1f} ({needs})"
            figures["Valley"] = f"{self.evidence.valley:.1f} standard errors deep"
        if any(self.group_sizes):
            figures["Gap"] = f"{_shown(2 * self.gamma)} ({interval(2)})"
            figures["Shift"] = f"±{_shown(self.gamma)} ({interval(1)})"
            figures["Groups"] = "{:,} rows shifted up, {:,} shifted down".format(*self.group_sizes)
        reach = f"a gap of {_shown(self.detectable_gap)} would be found about 4 times in 5"
        figures["Detectable"] = (
            reach if np.isfinite(self.detectable_gap) else "no gap: too few rows"
        )
        figures["Intercept"] = _shown(self.intercept)
        figures["Features"] = f"{len(self.features)} selected"
        return figures

    def _footnote(self) -> list[str]:
        return [NO_INTERVALS] if len(self.features) and "95% from" not in self.features else []


def _shown(value: float) -> str:
    """Four significant figures, with no exponent at the size of a salary."""
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def _as_text(text: str) -> str:
    """Escape for HTML. Notebooks would also take a dollar or a backslash for mathematics."""
    return html.escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
