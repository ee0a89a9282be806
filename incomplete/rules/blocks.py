"""The elementary tests of a table, each with its block: the rows that pass under a relation."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from incomplete.errors import LimitError
from incomplete.kernels import Bits, Bools, Codes, Ints, Ragged, as_int, kernel
from incomplete.kernels.bitset import bit, n_words
from incomplete.relations.cells import AttributeRelation
from incomplete.ruleset import Between, Condition, IsGap, OneOf
from incomplete.ruleset.matching import every_row
from incomplete.table import Attribute, Table
from incomplete.table.gaps import MISSING, N_GAP_CODES, NOT_APPLICABLE

MOST_BLOCK_BYTES = 2**30
_LANDINGS = 32  # on each ladder; together they take as much memory as its keys


class Values(NamedTuple):
    """Tests `column = value`, by column and then by value."""

    rows: Bits  # tests x words
    sizes: Ints
    columns: Ints
    symbols: Ints
    is_gap: Bools


class Ladders(NamedTuple):
    """Tests `column < cut` (even ladders) and `column >= cut` (odd ones) on ordered columns.

    A row has a key on each ladder: its rank from below, or from above. It passes the test with
    bound b, from 1 to the number of levels less 1, if its key is below b. A gap takes the lowest
    key of the values that it stands in for, and the highest there is if it stands in for none.
    """

    columns: Ints
    keys: Codes  # rows x ladders
    starts: Ints  # ladder d has the keys `starts[d]` to `starts[d + 1]` of `rows`
    rows: Ragged  # the rows that have each key
    landings: Bits  # ladders x k x words: the first k * `stride` rows in the order of the keys
    stride: int


class Is(NamedTuple):
    """One of some `Values` of a column."""

    values: tuple[int, ...]


class Bound(NamedTuple):
    """A rung of one of the `Ladders`. Without a `cut`, it is midway between adjacent levels."""

    ladder: int
    bound: int
    cut: Any = None


Test = Is | Bound


class Blocks:
    """Turns tests into rows and into printable conditions, knowing no relation by name."""

    def __init__(self, table: Table, parts: Sequence[AttributeRelation], bounds: bool = True):
        self.table, self.parts = table, parts
        self.everyone = every_row(table.n_rows)
        ordered = [bounds and each.is_ordered and each.n_levels > 1 for each in table.attributes]
        self.values = _values(table, parts, ordered)
        self.ladders = _ladders(table, parts, np.flatnonzero(ordered))

    def rows(self, tests: Sequence[Test]) -> Bits:
        """Tests x words."""
        pieces: list[int] = []
        for t, test in enumerate(tests):
            if isinstance(test, Bound):
                pieces += t, test.ladder, test.bound
            else:
                for value in test.values:
                    pieces += t, -1, value
        rows = np.zeros((len(tests), len(self.everyone)), np.uint64)
        _fill_blocks(self.values.rows, self.ladders, np.array(pieces, np.int64), rows)
        return rows

    def matching(self, tests: Sequence[Test]) -> Bits:
        """The rows that pass all the tests."""
        return self.everyone & np.bitwise_and.reduce(self.rows(tests))  # type: ignore[no-any-return]

    def premises(self, rules: Iterable[Sequence[Test]]) -> tuple[list[Condition], Ragged]:
        """The rules in the user's terms: the conditions, and those of each rule, one a column."""
        of_ladder, of_value = self.ladders.columns.tolist(), self.values.columns.tolist()
        positions: dict[Condition, int] = {}
        known: dict[tuple[Test, ...], int] = {}

        def position(tests: tuple[Test, ...]) -> int:
            if tests not in known:
                known[tests] = positions.setdefault(self.condition(tests), len(positions))
            return known[tests]

        premises = []
        for tests in rules:
            by_column: dict[int, tuple[Test, ...]] = {}
            for test in tests:
                a = of_ladder[test.ladder] if isinstance(test, Bound) else of_value[test.values[0]]
                by_column[a] = (*by_column.get(a, ()), test)
            premises.append(tuple(map(position, by_column.values())))
        return list(positions), Ragged.from_lists(premises)

    def condition(self, tests: Sequence[Test]) -> Condition:
        """Some tests on one column, merged."""
        choices = [set(test.values) for test in tests if isinstance(test, Is)]
        if not choices:
            bounds = [test for test in tests if isinstance(test, Bound)]
            return _interval(self.table.attributes[self.ladders.columns[bounds[0].ladder]], bounds)
        values = list(set.intersection(*choices))
        a, symbols = self.values.columns[values[0]], self.values.symbols[values].tolist()
        attribute, related = self.table.attributes[a], self.parts[a].related
        if symbols[0] >= attribute.n_levels:
            code = symbols[0] - attribute.n_levels - N_GAP_CODES
            return IsGap(attribute.name, "not applicable" if code == NOT_APPLICABLE else "missing")
        near = sorted({each for symbol in symbols for each in related.at(symbol).tolist()})
        levels = (attribute.value(each) for each in near if each < attribute.n_levels)
        return OneOf(attribute.name, tuple(levels))

    def describe(self, x: int, y: int) -> list[Test]:
        """The narrowest tests for row x's values. Where a gap in x stands for some, y must pass."""
        tests: list[Test] = []
        for a, (attribute, part) in enumerate(zip(self.table.attributes, self.parts, strict=True)):
            symbol, n_levels = part.symbols[x], attribute.n_levels
            near = part.related.at(symbol)
            options = near[near < n_levels]
            if symbol >= n_levels and len(options) == n_levels > 0:
                continue
            if symbol >= n_levels and len(options):
                symbol = next((v for v in options if part.symbols[y] in part.related.at(v)), symbol)
            elif n_levels <= symbol != n_levels + N_GAP_CODES + NOT_APPLICABLE:
                symbol = n_levels + N_GAP_CODES + MISSING
            value = np.flatnonzero((self.values.columns == a) & (self.values.symbols == symbol))
            tests += [Is((int(each),)) for each in value]
            if symbol < n_levels:
                for ladder in np.flatnonzero(self.ladders.columns == a).tolist():
                    bound = int(n_levels - symbol if ladder % 2 else symbol + 1)
                    tests += [Bound(ladder, bound)] if bound < n_levels else []
        return tests


def _interval(attribute: Attribute, bounds: list[Bound]) -> Between:
    ends: list[Any] = [None, None]  # high, low
    for ladder, bound, cut in sorted(bounds, key=lambda test: -test.bound):
        above = attribute.n_levels - bound if ladder % 2 else bound
        if not attribute.is_numeric:
            cut = attribute.value(above if ladder % 2 else above - 1)
        ends[ladder % 2] = attribute.midpoint(above - 1, above) if cut is None else cut
    if attribute.is_numeric:
        return Between(attribute.name, ends[1], ends[0])
    return Between(attribute.name, ends[1], ends[0], "both", tuple(attribute.levels))


def _values(table: Table, parts: Sequence[AttributeRelation], ordered: list[bool]) -> Values:
    tested = [
        _symbols_to_test(attribute.n_levels, part, has_ladders)
        for attribute, part, has_ladders in zip(table.attributes, parts, ordered, strict=True)
    ]
    sizes = [len(symbols) for symbols in tested]
    if sum(sizes) * table.n_rows > 8 * MOST_BLOCK_BYTES:
        raise LimitError(
            f"Column {table.names[np.argmax(sizes)]!r} has {max(sizes):,} values, and the limit "
            f"on values x rows is {8 * MOST_BLOCK_BYTES:,}. Leave it out, or merge its rare values."
        )
    rows = np.zeros((sum(sizes), n_words(table.n_rows)), np.uint64)
    symbols, start = np.fromiter(chain.from_iterable(tested), np.int64), 0
    for part, size in zip(parts, sizes, strict=True):
        span = slice(start, start := start + size)
        _fill_values(part.symbols, part.related, symbols[span], rows[span])
    counts = np.bitwise_count(rows).sum(axis=1, dtype=np.int64)
    columns = np.repeat(np.arange(len(sizes)), sizes)
    n_levels = np.array([attribute.n_levels for attribute in table.attributes])
    return Values(rows, counts, columns, symbols, symbols >= n_levels[columns])


def _symbols_to_test(n_levels: int, part: AttributeRelation, has_ladders: bool) -> list[int]:
    """The values that occur, and the kinds of gap that the relation treats as values."""
    counts = part.counts
    symbols: list[int] = [] if has_ladders else counts[:n_levels].nonzero()[0].tolist()
    for code in (MISSING, NOT_APPLICABLE):
        near = part.related.at(n_levels + N_GAP_CODES + code)
        if len(near) and near[0] >= n_levels and 0 < sum(counts[near].tolist()) < len(part.symbols):
            symbols.append(n_levels + N_GAP_CODES + code)
    return symbols


@kernel
def _fill_values(symbols: Codes, related: Ragged, tested: Ints, blocks: Bits) -> None:
    """Only the symbols in some block get a bit set of their own; the rest share the first."""
    slots, n_slots = np.zeros(len(related.offsets), np.int64), 1
    for symbol in tested:
        for item in range(related.offsets[symbol], related.offsets[symbol + 1]):
            if not slots[related.items[item]]:
                slots[related.items[item]] = n_slots
                n_slots += 1
    holders = np.zeros((n_slots, blocks.shape[1]), np.uint64)
    for row in range(len(symbols) if len(tested) else 0):
        holders[slots[symbols[row]], row >> 6] |= bit(row)
    for v in range(len(tested)):
        for item in range(related.offsets[tested[v]], related.offsets[tested[v] + 1]):
            slot = slots[related.items[item]]
            for w in range(blocks.shape[1]):
                blocks[v, w] |= holders[slot, w]


def _ladders(table: Table, parts: Sequence[AttributeRelation], columns: Ints) -> Ladders:
    keys = np.empty((table.n_rows, 2 * len(columns)), np.int32)
    lengths, rows = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for position, a in enumerate(columns):
        attribute, part = table.attributes[a], parts[a]
        n_levels = attribute.n_levels
        value, gap = part.related.owners, part.related.items
        stands_in = (value < n_levels) & (gap >= n_levels)
        for side, ranks in enumerate((np.arange(n_levels), np.arange(n_levels)[::-1])):
            key = np.append(ranks, np.full(part.related.size - n_levels, n_levels - 1))
            np.minimum.at(key, gap[stands_in], ranks[value[stands_in]])
            keys[:, 2 * position + side] = key = key[part.symbols]
            lengths.append(np.bincount(key, minlength=n_levels))
            rows.append(np.argsort(key))
    by_key = Ragged.from_lengths(np.concatenate(lengths), np.concatenate(rows).astype(np.int32))
    starts = np.cumsum([len(each) for each in lengths])
    stride = -(-table.n_rows // _LANDINGS)
    landings = np.zeros((keys.shape[1], _LANDINGS + 1, n_words(table.n_rows)), np.uint64)
    _fill_landings(by_key.items.reshape(-1, table.n_rows), stride, landings)
    return Ladders(np.repeat(columns, 2), keys, starts, by_key, landings, stride)


@kernel
def _fill_landings(by_key: Codes, stride: int, landings: Bits) -> None:
    for d in range(len(landings)):
        for k in range(1, landings.shape[1]):
            for w in range(landings.shape[2]):
                landings[d, k, w] = landings[d, k - 1, w]
            for i in range((k - 1) * stride, min(k * stride, by_key.shape[1])):
                landings[d, k, by_key[d, i] >> 6] |= bit(as_int(by_key[d, i]))


@kernel
def _fill_blocks(values: Bits, ladders: Ladders, pieces: Ints, blocks: Bits) -> None:
    """`pieces` holds triples: a block, and then a ladder and its bound, or -1 and a value."""
    offsets, by_key = ladders.rows
    for piece in range(0, len(pieces), 3):
        block, d, bound = blocks[pieces[piece]], pieces[piece + 1], pieces[piece + 2]
        start = stop = 0
        if d < 0:
            source = values[bound]
        else:  # the nearest landing, put right by the rows between
            first, stop = offsets[ladders.starts[d]], offsets[ladders.starts[d] + bound]
            k = (stop - first + ladders.stride // 2) // ladders.stride
            source = ladders.landings[d, k]
            start = first + min(k * ladders.stride, len(ladders.keys))
        for w in range(len(block)):
            block[w] |= source[w]
        for i in range(min(start, stop), max(start, stop)):
            block[by_key[i] >> 6] ^= bit(as_int(by_key[i]))
