"""One randomised covering of every class, by bit sets."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bits, Codes, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, count, count_common, lowest_bit, popcount

# A growing rule keeps only the words in which it still matches a row: their positions, their
# rows left to cover, and their rows of other classes.
WORD, RIGHT, WRONG = range(3)
MOST_DRAWS = 16


class Menu(NamedTuple):
    """What a step may choose from. Column a has the conditions `starts[a]` to `starts[a + 1]`.

    Those before `draws_from[a]` are all tried (a row passes one of them, or two), and of the
    others a few are drawn.
    """

    starts: Ints
    draws_from: Ints
    urn: Ints  # the columns to draw from, the more telling ones more than once
    n_columns: int  # drawn at each step


class Covering(NamedTuple):
    premises: Ragged
    classes: Codes
    precisions: Floats  # rows newly covered, as a share of those and the wrong ones


def random_covering(
    blocks: Bits, menu: Menu, members: Bits, max_length: int, rng: np.random.Generator
) -> Covering:
    """Cover the rows of each class, `members[k]`, with rules that match few rows of the others."""
    most = int(np.bitwise_count(members).sum())
    premises = Ragged(np.zeros(most + 1, np.int64), np.empty(most * max_length + 1, np.int32))
    room = Covering(premises, np.empty(most, np.int32), np.empty(most))
    n_rules = _cover(blocks, menu, members, np.bitwise_or.reduce(members), max_length, rng, room)
    offsets = premises.offsets[: n_rules + 1].copy()
    return Covering(
        Ragged(offsets, premises.items[: offsets[-1]].copy()),
        room.classes[:n_rules].copy(),
        room.precisions[:n_rules].copy(),
    )


@kernel
def _cover(
    blocks: Bits,
    menu: Menu,
    members: Bits,
    bag: Bits,
    max_length: int,
    rng: np.random.Generator,
    room: Covering,
) -> int:
    """Grow a rule round a random row that is left, until none is. Returns the number of rules."""
    offsets, items = room.premises
    left = np.empty(len(bag), np.uint64)
    matched = np.empty((3, len(bag)), np.uint64)
    columns = menu.urn.copy()
    n_rules = 0
    for k in range(len(members)):
        for w in range(len(bag)):
            left[w] = members[k, w]
        while count(left):
            seed = _nth_member(left, int(rng.random() * count(left)))
            for w in range(len(bag)):
                matched[WORD, w] = w
                matched[RIGHT, w], matched[WRONG, w] = left[w], bag[w] & ~members[k, w]
            size, p, n = len(bag), count(matched[RIGHT]), count(matched[WRONG])
            start = end = offsets[n_rules]
            while n and end - start < max_length:
                items[end] = _choose(blocks, menu, columns, seed, matched, size, p, n, rng)
                if items[end] < 0:
                    break
                size, p, n = _narrow(blocks, items[end], matched, size)
                end += 1
            if end == start:  # no condition that the seed passes speaks for its class
                left[seed >> 6] &= ~bit(seed)
                continue
            for i in range(size):
                left[matched[WORD, i]] &= ~matched[RIGHT, i]
            room.classes[n_rules], room.precisions[n_rules] = k, p / (p + n)
            n_rules += 1
            offsets[n_rules] = end
    return n_rules


@kernel
def _choose(
    blocks: Bits,
    menu: Menu,
    columns: Ints,
    seed: int,
    matched: Bits,
    size: int,
    p: int,
    n: int,
    rng: np.random.Generator,
) -> int:
    """Of a random few conditions that the seed passes, the one that best tells the `p` right rows
    from the `n` wrong ones, by the phi coefficient. More columns are tried until one helps, and
    the answer is -1 if none does."""
    starts, draws_from, _, n_columns = menu
    n_draws = min(MOST_DRAWS, 1 + int(np.sqrt(p + n) / 2))  # few rows cannot judge many
    best, best_score = -1, 0.0
    for turn in range(len(columns)):
        if turn >= n_columns and best >= 0:
            break
        other = turn + int(rng.random() * (len(columns) - turn))
        a = columns[other]
        columns[other], columns[turn] = columns[turn], a
        first, n_broad = draws_from[a], starts[a + 1] - draws_from[a]
        for place in range(starts[a], first + min(n_broad, n_draws)):
            drawn = place >= first and n_broad > n_draws
            c = first + int(rng.random() * n_broad) if drawn else place
            if not blocks[c, seed >> 6] & bit(seed):
                continue
            p_in = n_in = 0
            for i in range(size):
                word = blocks[c, matched[WORD, i]]
                p_in += popcount(word & matched[RIGHT, i])
                n_in += popcount(word & matched[WRONG, i])
            excess, spread = float(p_in * n - n_in * p), (p_in + n_in) * (p + n - p_in - n_in)
            if excess > 0 and excess**2 / spread > best_score:
                best, best_score = c, excess**2 / spread
    return best


@kernel
def _narrow(blocks: Bits, c: int, matched: Bits, size: int) -> tuple[int, int, int]:
    """Keep the rows that pass a condition. Returns the numbers of words, right and wrong rows."""
    kept = p = n = 0
    for i in range(size):
        w = matched[WORD, i]
        right, wrong = matched[RIGHT, i] & blocks[c, w], matched[WRONG, i] & blocks[c, w]
        matched[WORD, kept], matched[RIGHT, kept], matched[WRONG, kept] = w, right, wrong
        kept += (right | wrong) != ZERO
        p += popcount(right)
        n += popcount(wrong)
    return kept, p, n


@kernel
def _nth_member(bits: Bits, nth: int) -> int:
    w = 0
    while nth >= popcount(bits[w]):
        nth -= popcount(bits[w])
        w += 1
    word = bits[w]
    for _ in range(nth):
        word &= word - ONE
    return 64 * w + lowest_bit(word)


@kernel
def credit_conditions(
    covering: Covering, blocks: Bits, members: Bits, rows: Bits, credit: Floats
) -> None:
    """Credit each condition with the rows of the class that it keeps beyond chance, among those
    of `rows` that pass the conditions before it. On unseen rows, noise earns nothing."""
    offsets, items = covering.premises
    matched = np.empty(len(rows), np.uint64)
    for rule in range(len(covering.classes)):
        own = members[covering.classes[rule]]
        for w in range(len(rows)):
            matched[w] = rows[w]
        n_rows, n_right = count(matched), count_common(matched, own)
        for c in items[offsets[rule] : offsets[rule + 1]]:
            if n_rows == 0:
                break
            share = n_right / n_rows
            for w in range(len(rows)):
                matched[w] &= blocks[c, w]
            n_rows, n_right = count(matched), count_common(matched, own)
            credit[c] += n_right - share * n_rows
