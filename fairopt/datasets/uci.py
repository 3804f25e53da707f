"""Four data sets from the UCI Machine Learning Repository.

Each loader downloads its file on first use and keeps it in the folder that the environment variable
``FAIROPT_DATA`` names, or else in the user's cache.
"""

from dataclasses import dataclass, field

import pandas as pd

from fairopt.datasets import _columns
from fairopt.datasets.download import PublishedFile, fetch

CRIME = PublishedFile(
    "communities.data",
    "ml/machine-learning-databases/communities/communities.data",
    "09e0b5c07eae24c1efab19b2edee05e160e7f5743b6f31e31eec3d73624da2ea",
)
STUDENT = {
    "portuguese": PublishedFile(
        "student-por.csv",
        "static/public/320/student+performance.zip",
        "a7594a11d7771c0efe1a740824e0e833da9c4cad07c39a9766a874575563fb3f",
        inside="student.zip",
    ),
    "mathematics": PublishedFile(
        "student-mat.csv",
        "static/public/320/student+performance.zip",
        "e47f9ee225e1ee6e69b7564e6dac7123e80b8486677fe111f351964cef5dec80",
        inside="student.zip",
    ),
}
CREDIT = PublishedFile(
    "credit-default.csv",
    "static/public/350/data.csv",
    "45bcf4df62ff2e237a74eb155cabfb4bbbc171219a0637daef44fdad07503dd0",
)
ADULT = PublishedFile(
    "adult.data",
    "ml/machine-learning-databases/adult/adult.data",
    "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
)


@dataclass(frozen=True)
class Dataset:
    """A published table, and the predictors and outcome that the book takes from it.

    Attributes
    ----------
    frame : pandas.DataFrame
        Every column as published, with NaN for a missing value.
    features : pandas.DataFrame
        The predictors.
    target : pandas.Series
        The outcome.
    description, credit, licence : str
        What the rows are, whom to cite, and the terms of use.
    """

    frame: pd.DataFrame = field(repr=False)
    features: pd.DataFrame = field(repr=False)
    target: pd.Series = field(repr=False)
    description: str
    credit: str
    licence: str = "CC BY 4.0"


def load_crime() -> Dataset:
    """Load Communities and Crime: 1,994 US communities and their rates of violent crime.

    The 100 features leave out five identifying columns and the 22 police columns that most rows
    lack. The one missing value left, in ``OtherPerCap``, becomes its column's mean.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from fairopt.datasets import load_crime
    >>> crime = load_crime()
    >>> crime.features.shape, crime.target.name
    ((1994, 100), 'ViolentCrimesPerPop')
    """
    frame = pd.read_csv(fetch(CRIME), names=_columns.CRIME_COLUMNS, na_values="?")
    features = frame.iloc[:, 5:-1].dropna(axis="columns", thresh=len(frame) // 2)
    return Dataset(
        frame,
        features.fillna(features.mean()),
        frame["ViolentCrimesPerPop"],
        "US communities: figures from the 1990 Census and the 1990 LEMAS police survey, and "
        "violent crimes per head from the FBI's 1995 report, each scaled to lie from 0 to 1.",
        "Michael Redmond (2002). Communities and Crime. UCI Machine Learning Repository. "
        "doi:10.24432/C53W3X",
    )


def load_student(subject: str = "portuguese") -> Dataset:
    """Load Student Performance: pupils at two Portuguese schools and their final grades.

    The 39 features leave out the interim grades ``G1`` and ``G2``. Text columns are dummy-coded
    with the first level dropped, so ``sex`` becomes ``sex_M``.

    Parameters
    ----------
    subject : {"portuguese", "mathematics"}
        The course: 649 pupils or 395.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from fairopt.datasets import load_student
    >>> load_student("mathematics").features.shape
    (395, 39)
    """
    if subject not in STUDENT:
        raise ValueError(f"subject must be 'portuguese' or 'mathematics', not {subject!r}.")
    frame = pd.read_csv(fetch(STUDENT[subject]), sep=";")
    features = pd.get_dummies(frame.drop(columns=["G1", "G2", "G3"]), drop_first=True)
    return Dataset(
        frame,
        features.astype(float),
        frame["G3"],
        "Pupils at two Portuguese secondary schools: family, habits and schooling, and the final "
        f"grade in {subject.capitalize()}, from 0 to 20.",
        "Paulo Cortez and Alice Silva (2008). Student Performance. UCI Machine Learning "
        "Repository. doi:10.24432/C5TG7T",
    )


def load_credit() -> Dataset:
    """Load Default of Credit Card Clients: 30,000 card holders in Taiwan.

    The 23 features keep their published codes: ``SEX`` is 1 for male and 2 for female, and
    ``EDUCATION`` is 1 for graduate school, 2 for university, 3 for high school and 4 for other
    (0, 5 and 6 occur but are undocumented).

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from fairopt.datasets import load_credit
    >>> load_credit().features["SEX"].value_counts().to_dict()
    {2: 18112, 1: 11888}
    """
    frame = pd.read_csv(fetch(CREDIT), header=0, names=_columns.CREDIT_COLUMNS)
    return Dataset(
        frame,
        frame.drop(columns=["ID", "default"]),
        frame["default"],
        "Credit card holders in Taiwan in 2005: credit limit, personal details, six months of "
        "bills and payments, and whether they defaulted in the following month.",
        "I-Cheng Yeh (2009). Default of Credit Card Clients. UCI Machine Learning Repository. "
        "doi:10.24432/C55S3H",
    )


def load_adult() -> Dataset:
    """Load Adult: 32,561 people from 1994 US Census data, and whether they earned over $50,000.

    The 14 features are as published, with text columns and missing values.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from fairopt.datasets import load_adult
    >>> load_adult().features.dropna().shape
    (30162, 14)
    """
    frame = pd.read_csv(
        fetch(ADULT), names=_columns.ADULT_COLUMNS, na_values="?", skipinitialspace=True
    )
    return Dataset(
        frame,
        frame.drop(columns="income"),
        frame["income"],
        "Working adults from 1994 US Census data: age, education, work, race and sex, and "
        "whether their income was above $50,000 a year.",
        "Barry Becker and Ronny Kohavi (1996). Adult. UCI Machine Learning Repository. "
        "doi:10.24432/C5XW20",
    )
