"""A column of text as its distinct words, each of which is looked at only once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import InputError
from incomplete.io.numbers import Notation, as_number, best_notation
from incomplete.io.options import Markers, Wish, fold
from incomplete.io.sheet import Column, Sheet, spelt
from incomplete.kernels import Bools, Floats
from incomplete.table import Gap
from incomplete.table.attribute import show


@dataclass
class Reading:
    """A column's values, how to write another like them, and what the user should know."""

    values: Any
    kind: str
    spell: Callable[[Any], str] = show
    n_levels: int = 0  # of categories that occur
    remarks: dict[str, str] = field(default_factory=dict)  # a detail under each heading
    gaps: Bools = field(init=False)

    def __post_init__(self) -> None:
        self.gaps = np.asarray(pd.isna(self.values))
        if isinstance(self.values, pd.Categorical):
            kinds = [isinstance(level, Gap) for level in self.values.categories[-len(Gap) :]]
            self.gaps |= self.values.codes >= len(self.values.categories) - sum(kinds)
        elif pd.api.types.is_object_dtype(self.values):
            self.gaps |= pd.Series(self.values, dtype=object).isin(list(Gap)).to_numpy()


def sentinels(markers: Markers) -> dict[float, Gap | None]:
    """The markers that are numbers, so that 999 also finds 999.0."""
    numbers = {as_number(marker): gap for marker, gap in markers.items()}
    return {number: gap for number, gap in numbers.items() if number is not None}


class Vocabulary:
    """Flags, such as `known`, have an entry for each of `words`."""

    def __init__(self, column: Column, sheet: Sheet, wish: Wish) -> None:
        self.column, self.sheet, self.wish = column, sheet, wish
        self.cells = spelt(column.cells)
        self.words = _tidy_all(self.cells.words)
        self.folded = fold("\0".join(self.words)).split("\0") if self.words else []
        self.known = np.ones(len(self.words), bool)
        self.kinds_of_gap: dict[int, Gap] = {}
        self.remarks: dict[str, str] = {}
        self._find_gaps()

    @property
    def levels(self) -> list[Any] | None:
        """The values that a model, the user or the file declares."""
        like = self.wish.like
        if like and like.n_levels:
            return None if like.is_numeric else like.levels.tolist()
        declared = self.wish.levels or self.column.levels
        return None if declared is None else list(dict.fromkeys(_tidy_all(declared)))

    def _find_gaps(self) -> None:
        named, markers = self.wish.gaps, self.sheet.markers | self.wish.gaps
        levels = set(map(show, self.levels or ()))
        gaps = {}
        for word in compress(range(len(self.words)), map(markers.__contains__, self.folded)):
            folded = self.folded[word]
            if folded in named or not (folded in self.wish.not_gaps or self.words[word] in levels):
                gaps[word] = markers[folded]
        if numbered := sentinels(named):
            numbers = enumerate(map(as_number, self.words))
            gaps |= {word: numbered[number] for word, number in numbers if number in numbered}
        self.known[list(gaps)] = False
        self.kinds_of_gap = {word: gap for word, gap in gaps.items() if gap}

    def chosen(self, flags: Bools) -> list[str]:
        return list(compress(self.words, flags.tolist()))

    def parse(self, words: list[str]) -> tuple[Notation, Floats]:
        """See `best_notation`. The file's own decimal mark comes first."""
        usual = ",." if self.sheet.decimal == "," else ".,"
        return best_notation(words, self.wish.decimal or usual)

    def spread(self, by_known_word: Any) -> Any:
        """A value for each row, from a pandas array with a value for each known word."""
        position = np.where(self.known, np.cumsum(self.known) - 1, -1)
        by_code = by_known_word.take(np.append(position, -1), allow_fill=True)
        return self.with_kinds_of_gap(by_code.take(self.cells.codes))

    def with_kinds_of_gap(self, values: Any) -> Any:
        if self.kinds_of_gap:
            values = np.array(values, dtype=object)
            for word, gap in self.kinds_of_gap.items():
                values[self.cells.codes == word] = gap
        return values

    def first(self, flags: Bools) -> str:
        """The first cell that holds a flagged word, for a message."""
        row = int(self.cells.spread(flags, False).argmax())
        return f"{self.words[self.cells.codes[row]][:60]!r} in {self.sheet.place(row)}"

    def stray_error(self, strays: Bools, what: str) -> InputError:
        return InputError(
            f"Column {self.column.name!r} is {what}, but holds {self.first(strays)}. Correct the "
            "cell, name it with --gap, or give the column to --nominal or --ignore."
        )

    def remark_on_counts(self, heading: str, words: Iterable[int]) -> None:
        tally: Counter[str] = Counter()
        for word in words:
            tally[self.words[word]] += int(self.cells.counts[word])
        if tally:
            self.remarks[heading] = ", ".join(f"{n:,} of {word!r}" for word, n in tally.items())


def _tidy_all(words: Sequence[str]) -> list[str]:
    """Words without spaces around them, and with accents in one form."""
    stripped = list(map(str.strip, words))
    joined = "\0".join(stripped)
    if joined.isascii():
        return stripped
    composed = re.sub("[\ufeff\u200b]", "", unicodedata.normalize("NFC", joined))
    composed = composed.replace("\u00a0", " ")
    return list(map(str.strip, composed.split("\0")))


def among(chosen: Bools, flags: NDArray[Any]) -> Bools:
    """Flags for all words, from flags for the chosen ones."""
    everywhere = np.zeros(len(chosen), bool)
    everywhere[chosen] = flags
    return everywhere
