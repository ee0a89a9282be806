"""Growing the sides of rules from their literals, and counting their rows."""

from collections.abc import Callable, Iterator

import numpy as np

from incomplete.associations.counting import count_within, empty_blocks
from incomplete.associations.guha.literals import Cedent, LiteralTable
from incomplete.associations.lattice import Joins, singles
from incomplete.errors import LimitError
from incomplete.kernels import Bits, Bools, Codes, Ints
from incomplete.kernels.bitset import count
from incomplete.ruleset import AnyOf, Condition

MOST_CEDENTS = 50_000_000  # of one length
NARROWING = "Raise Base, lower max_length or max_size, or name fewer columns."


class Side:
    """The antecedents, succedents or conditions of a task. Each is a row of literal numbers."""

    def __init__(self, cedent: Cedent, literals: LiteralTable) -> None:
        self.cedent, self.literals = cedent, literals
        self.has_gaps = literals.possible is not literals.sure
        self._sure, self._possible = literals.sure, literals.possible
        if cedent.disjunction:  # counted as the rows where no literal holds
            self._sure, self._possible = ~literals.sure, ~literals.possible

    def count(self, cedents: Codes, targets: Bits, possibly: bool) -> Ints:
        """Cedents x targets: the target's rows where the cedent holds surely, or `possibly`."""
        counts = count_within(cedents, self._possible if possibly else self._sure, targets)
        if self.cedent.disjunction:
            return np.array([count(target) for target in targets], np.int64) - counts
        return counts

    def rows(self, cedents: Codes, possibly: bool) -> Bits:
        blocks = self.literals.possible if possibly else self.literals.sure
        join = np.bitwise_or if self.cedent.disjunction else np.bitwise_and
        rows = empty_blocks(len(cedents), 64 * blocks.shape[1])
        rows[:] = blocks[cedents[:, 0]]
        for literals in cedents.T[1:]:
            join(rows, blocks[literals], out=rows)
        return rows

    def grow(self, examine: Callable[[Codes], Bools]) -> None:
        """Hand every cedent to `examine`, in batches. It says which are worth making longer.

        A literal added to a disjunction can only add rows, so those are all made longer.
        """
        columns = self.literals.columns
        batches_of_length: Iterator[Codes] = iter([singles(len(columns))])
        for _ in range(min(self.cedent.max_length, len(np.unique(columns)))):
            kept = [batch[examine(batch) | self.cedent.disjunction] for batch in batches_of_length]
            batches_of_length = self._longer(np.concatenate(kept))

    def _longer(self, cedents: Codes) -> Iterator[Codes]:
        joins = Joins(cedents, self.literals.columns)
        if joins.most > MOST_CEDENTS:
            raise LimitError(
                f"There are {joins.most:,} cedents of {cedents.shape[1] + 1} literals to try, and "
                f"the limit is {MOST_CEDENTS:,}. {NARROWING}"
            )
        yield from joins

    def frequent(self, within: Bits, least: int, possibly: bool) -> list[Codes]:
        """The cedents with at least `least` rows, as a matrix for each batch."""
        found = []

        def examine(cedents: Codes) -> Bools:
            enough: Bools = self.count(cedents, within[None], possibly)[:, 0] >= least
            if cedents.shape[1] >= self.cedent.min_length:
                found.append(cedents[enough])
            return enough

        self.grow(examine)
        return found

    def condition(self, literals: list[int]) -> Condition:
        """One literal, or a disjunction."""
        parts = tuple(map(self.literals.condition, literals))
        return AnyOf(parts) if len(parts) > 1 else parts[0]
