"""What a fit says about hidden groups."""

from dataclasses import dataclass

# The strength that two groups need. Set on simulated noise of many shapes with no group in it.
THRESHOLD = 5.0

MEANINGS = {
    "two_groups": "The residuals form two separate peaks.",
    "labelled": "The groups are those of the given labels.",
    "inconclusive": "Two close groups would explain the data, but so would flat noise or a trend.",
    "one_peak": "Two groups fit little or no better than one peak, skewed or heavy-tailed.",
    "no_valley": "Two groups fit better than one, but only by overlapping: there is no valley.",
    "more_groups": "The residuals form three peaks or more, so no one shift describes them.",
    "varying_gap": "The rows follow two lines that are not parallel, so no one shift fits them.",
    "nonlinear": (
        "The recorded features tell two peaks apart: add that term, or slopes may mislead."
    ),
    "outliers": "A few rows lie far from the rest, too few to be a group.",
    "floor": "y piles up at its lowest value, which can pass for a group.",
    "ceiling": "y piles up at its highest value, which can pass for a group.",
    "few_values": "y takes so few values that they can pass for groups.",
    "exact": "The fit is exact: y is a linear function of the features, with nothing left over.",
}


@dataclass(frozen=True)
class Evidence:
    """What the residuals show about hidden groups.

    Attributes
    ----------
    verdict : str
        ``"labelled"`` if any labels were given, ``"two_groups"``, or why none are reported:

        - ``"inconclusive"``: two close groups and flat-topped noise both explain the data.
        - ``"one_peak"``, ``"no_valley"``: one group explains them, in a plain or an awkward shape.
        - ``"more_groups"``, ``"varying_gap"``: there are groups, but no single constant shift.
        - ``"nonlinear"``, ``"outliers"``, ``"floor"``, ``"ceiling"``, ``"few_values"``: something
          else splits the residuals.
        - ``"exact"``: there are no residuals.
    strength : float
        Twice the log-likelihood ratio of two groups to the best single peak, after each has paid
        for its features, shrunk in small samples. Two groups need at least 5. The peak may be
        flat-topped, unless the valley is too deep for that. With labels, it is the square of the
        shift over its standard error.
    notes : tuple of str
        What else was seen, whatever the verdict: outliers, floors, ceilings, wild cells, a
        drifting gap, a drift along the rows, a column of row numbers.
    valley : float
        How far the rows thin out between the two peaks, in standard errors. If the strength is
        owed to features that go with the label, two groups need about 3.
    """

    verdict: str
    strength: float
    notes: tuple[str, ...]
    valley: float = 0.0

    def __str__(self) -> str:
        return "\n".join([MEANINGS[self.verdict], *self.notes])
