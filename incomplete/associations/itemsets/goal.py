"""What a search for itemsets is after, and where it gives up."""

from dataclasses import dataclass

from incomplete.associations.itemsets.supports import Approximate, Support, as_support, reaches
from incomplete.errors import InputError, LimitError, check_number
from incomplete.kernels import Bools, Floats

MAX_ITEMSETS = 10_000_000
CANDIDATES_AN_ITEMSET = 5  # how far the sets that are counted may outnumber `max_itemsets`
_ANY_LENGTH = 2**31


@dataclass(frozen=True)
class Goal:
    """A search keeps the sets that may be frequent or have a frequent superset."""

    support: Support
    min_support: float
    max_length: int
    max_itemsets: int

    @classmethod
    def of(
        cls, support: str | Support, min_support: float, max_length: int | None, max_itemsets: int
    ) -> Goal:
        """From a user's options, which it checks."""
        check_number("min_support", min_support, 0, 1)
        check_number("max_itemsets", max_itemsets, 1, 10**9, whole=True)
        support = as_support(support)
        if max_length is not None:
            check_number("max_length", max_length, 1, whole=True)
        elif isinstance(support, Approximate):
            raise InputError("The approximate support prunes nothing, so it needs a max_length.")
        return cls(support, float(min_support), int(max_length or _ANY_LENGTH), int(max_itemsets))

    @property
    def too_long(self) -> int:
        """The length of a set whose subsets alone pass the limit."""
        return (self.max_itemsets + 1).bit_length()

    def viable(self, tallies: Floats, n_rows: int) -> Bools:
        return reaches(self.support.ceiling(tallies, n_rows), self.min_support)

    def check(self, n_kept: int, n_counted: int = 0) -> None:
        if n_kept > self.max_itemsets or n_counted > CANDIDATES_AN_ITEMSET * self.max_itemsets:
            raise self.too_many()

    def too_many(self) -> LimitError:
        shorten = (
            "set max_length to 1 or 2" if self.max_length == _ANY_LENGTH else "lower max_length"
        )
        return LimitError(
            f"The search passes the limit of {self.max_itemsets:,} itemsets (max_itemsets). Raise "
            f"min_support from {self.min_support:g}, {shorten}, or leave out columns. If the table "
            f"marks baskets with 1 and 0, set one_hot. {self.support.narrowing}".strip()
        )

    def __str__(self) -> str:
        return f"{self.support} of at least {self.min_support:g}"
