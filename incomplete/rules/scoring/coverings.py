"""One randomised covering of every class, by bit sets."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bits, Codes, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, count, count_common, lowest_bit, popcount
from incomplete.rules.scoring.bins import GAP_TESTS, MOST_CATEGORIES

MOST_DRAWS = 16  # of a column's broad conditions
MOST_OFFERED = MOST_CATEGORIES + len(GAP_TESTS) + MOST_DRAWS  # on one column


class Menu(NamedTuple):
    """What a step may choose from. Column a has the conditions `starts[a]` to `starts[a + 1]`.

    Those before `draws_from[a]` are all tried (a row passes one of them, or two), and of the
    others a few are drawn.
    """

    starts: Ints
    draws_from: Ints
    urn: Ints  # the columns to draw from, the more telling ones more than once
    n_columns: int  # drawn at each step
    max_length: int


class Covering(NamedTuple):
    premises: Ragged
    classes: Codes
    precisions: Floats  # rows newly covered, as a share of those and the wrong ones


def random_covering(blocks: Bits, members: Bits, menu: Menu, rng: np.random.Generator) -> Covering:
    """Cover the rows of each class, `members[k]`, with rules that match few rows of the others."""
    most = int(np.bitwise_count(members).sum())
    premises = Ragged(np.zeros(most + 1, np.int64), np.empty(most * menu.max_length + 1, np.int32))
    room = Covering(premises, np.empty(most, np.int32), np.empty(most))
    n_rules = _cover(blocks, members, np.bitwise_or.reduce(members), menu, rng, room)
    offsets = premises.offsets[: n_rules + 1].copy()
    return Covering(
        Ragged(offsets, premises.items[: offsets[-1]].copy()),
        room.classes[:n_rules].copy(),
        room.precisions[:n_rules].copy(),
    )


@kernel
def _cover(
    blocks: Bits, members: Bits, bag: Bits, menu: Menu, rng: np.random.Generator, room: Covering
) -> int:
    """Grow a rule round a random row that is left, until none is. Returns the number of rules."""
    offsets, items = room.premises
    left = np.empty(len(bag), np.uint64)
    right, wrong = np.empty(len(bag), np.uint64), np.empty(len(bag), np.uint64)  # the rule's rows
    urn, offer = menu.urn.copy(), np.empty(menu.n_columns * MOST_OFFERED, np.int64)
    n_rules = 0
    for k in range(len(members)):
        for w in range(len(bag)):
            left[w] = members[k, w]
        while count(left):
            for w in range(len(bag)):
                right[w], wrong[w] = left[w], bag[w] & ~members[k, w]
            p, n, n_tried = count(right), count(wrong), 0
            seed = _nth_member(left, int(rng.random() * p))
            start = end = offsets[n_rules]
            while n and end - start < menu.max_length and n_tried < len(urn):
                n_offered = _draw(blocks, menu, urn, n_tried, seed, p + n, rng, offer)
                c = _best(blocks, offer, n_offered, right, wrong, p, n)
                if c < 0:  # try more columns, one at a time
                    n_tried = max(n_tried + 1, menu.n_columns)
                else:
                    p, n, n_tried = _narrow(blocks, c, right), _narrow(blocks, c, wrong), 0
                    items[end] = c
                    end += 1
            if end == start:  # no condition that the seed passes speaks for its class
                left[seed >> 6] &= ~bit(seed)
                continue
            for w in range(len(bag)):
                left[w] &= ~right[w]
            room.classes[n_rules], room.precisions[n_rules] = k, p / (p + n)
            n_rules += 1
            offsets[n_rules] = end
    return n_rules


@kernel
def _draw(
    blocks: Bits,
    menu: Menu,
    urn: Ints,
    n_tried: int,
    seed: int,
    n_rows: int,
    rng: np.random.Generator,
    offer: Ints,
) -> int:
    """Draw columns to follow `urn[:n_tried]`, and a few conditions on each. Those that the seed
    passes go to `offer`, and their number is returned."""
    starts, draws_from, _, n_columns, _ = menu
    n_draws = min(MOST_DRAWS, 1 + int(np.sqrt(n_rows) / 2))  # few rows cannot judge many
    n_offered = 0
    for turn in range(n_tried, max(n_tried + 1, n_columns)):
        other = turn + int(rng.random() * (len(urn) - turn))
        a = urn[other]
        urn[other], urn[turn] = urn[turn], a
        first, n_broad = draws_from[a], starts[a + 1] - draws_from[a]
        for place in range(starts[a], first + min(n_broad, n_draws)):
            drawn = place >= first and n_broad > n_draws
            c = first + int(rng.random() * n_broad) if drawn else place
            offer[n_offered] = c
            n_offered += (blocks[c, seed >> 6] & bit(seed)) != ZERO  # no branch to mispredict
    return n_offered


@kernel
def _best(
    blocks: Bits, offer: Ints, n_offered: int, right: Bits, wrong: Bits, p: int, n: int
) -> int:
    """The condition that best tells the `p` right rows from the `n` wrong ones, by the phi
    coefficient, or -1 if none helps."""
    best, best_score = -1, 0.0
    for i in range(n_offered):
        c, p_in, n_in = offer[i], 0, 0
        for w in range(len(right)):
            p_in += popcount(blocks[c, w] & right[w])
            n_in += popcount(blocks[c, w] & wrong[w])
        excess, spread = float(p_in * n - n_in * p), (p_in + n_in) * (p + n - p_in - n_in)
        score = excess * abs(excess) / max(spread, 1)
        if score > best_score:
            best, best_score = c, score
    return best


@kernel
def _narrow(blocks: Bits, c: int, rows: Bits) -> int:
    """Keep the rows that pass a condition, and count them."""
    n_rows = 0
    for w in range(len(rows)):
        rows[w] &= blocks[c, w]
        n_rows += popcount(rows[w])
    return n_rows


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
            n_rows = _narrow(blocks, c, matched)
            n_right = count_common(matched, own)
            credit[c] += n_right - share * n_rows
