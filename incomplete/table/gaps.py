"""The kinds of gap, and the negative codes that stand for them in an encoded table."""

from enum import Enum


class Gap(Enum):
    """A cell without a value, and why it has none.

    NaN, None and `pd.NA` just mean "missing". Put one of these in a column of dtype `object`, or
    among the categories of a Categorical, to say more.
    """

    LOST = "?"
    """A value existed; assume nothing about it."""
    DO_NOT_CARE = "*"
    """Any value of the domain may stand here."""
    ATTRIBUTE_CONCEPT = "-"
    """Any value that the column takes in the row's own class may stand here."""
    NOT_APPLICABLE = "n/a"
    """There is no value to know. It is never filled, and equals only its like."""

    def __repr__(self) -> str:
        return f"Gap.{self.name}"


# Being -5 to -1, these index the last five entries of a lookup array: see `Attribute.lookup`.
MISSING = -1
LOST = -2
DO_NOT_CARE = -3
ATTRIBUTE_CONCEPT = -4
NOT_APPLICABLE = -5
N_GAP_CODES = 5

GAP_CODES = {
    Gap.LOST: LOST,
    Gap.DO_NOT_CARE: DO_NOT_CARE,
    Gap.ATTRIBUTE_CONCEPT: ATTRIBUTE_CONCEPT,
    Gap.NOT_APPLICABLE: NOT_APPLICABLE,
}
