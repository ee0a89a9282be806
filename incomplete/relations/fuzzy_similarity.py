"""Stefanowski and Tsoukias's valued tolerance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from incomplete.errors import check_choice
from incomplete.kernels import Floats
from incomplete.relations.base import Relation
from incomplete.relations.cells import Cells


@dataclass(frozen=True)
class FuzzySimilarity(Relation):
    """The chance that two rows are equal, if each gap hides a random value of its column.

    With V values in a column, known cells score 1 or 0, a gap and a value 1/V, and two gaps
    1/V². The columns' degrees multiply, and a row has degree 1 with itself. V counts a
    Categorical's categories, seen or not, and otherwise the distinct values. Numbers are only
    equal or not, so discretise them or use `FuzzyCloseness`.

    Parameters
    ----------
    frequencies : "uniform" or "observed"
        With "observed", a gap is value v as often as the column's known cells are.
    both_missing : "square" or "agreement"
        The degree of two gaps. "agreement" is the true chance that they agree, 1/V when uniform.
        "square" is the square of that, as published.

    Stefanowski and Tsoukias (2001), Incomplete information tables and rough classification.
    """

    frequencies: Literal["uniform", "observed"] = "uniform"
    both_missing: Literal["square", "agreement"] = "square"

    graded = True
    by_equality = True

    def __post_init__(self) -> None:
        check_choice("frequencies", self.frequencies, ["uniform", "observed"])
        check_choice("both_missing", self.both_missing, ["square", "agreement"])

    def relates(self, x: Cells, y: Cells) -> Floats:
        shares = x.shares if self.frequencies == "observed" else _uniform(x.attribute.n_levels)
        agreement = shares @ shares or 1.0  # a column with nothing known separates no rows
        of_value = x.attribute.lookup(shares, 1.0)
        return np.select(
            [x.known & y.known, x.missing & y.missing],
            [x.equals(y), agreement**2 if self.both_missing == "square" else agreement],
            of_value[x.code] * of_value[y.code],
        )


def _uniform(n_levels: int) -> Floats:
    return np.ones(n_levels) / max(n_levels, 1)
