"""Whether a rule holds, when gaps leave its four-fold table open."""

from collections.abc import Iterator, Sequence

import numpy as np

from incomplete.associations.guha.quantifiers import Base, BelowAverage, Quantifier
from incomplete.associations.guha.tables import Fourfold, Ninefold
from incomplete.associations.lattice import each_up_to
from incomplete.errors import LimitError
from incomplete.kernels import Bools, Ints

MOST_COMPLETIONS = 200_000_000  # of the tables that are tried one by one, for a batch of rules


def least_a(quantifiers: Sequence[Quantifier]) -> int:
    return max((each.count for each in quantifiers if isinstance(each, Base)), default=0)


def decide(tables: Ninefold, quantifiers: Sequence[Quantifier], gaps: str) -> tuple[Ints, Fourfold]:
    """Which rules hold, and for each the four-fold table to report."""
    if gaps == "deleting":
        return _passing(tables.deleting(), quantifiers)
    tests = [each for each in quantifiers if not isinstance(each, Base)]
    if gaps == "optimistic":
        return _optimistic(tables, tests, least_a(quantifiers))
    rules = np.flatnonzero(tables.f11 >= least_a(quantifiers))
    for test in sorted(tests, key=lambda each: not each.monotone):
        rules = rules[_secured(tables.take(rules), test)]
    tables = tables.take(rules)
    return rules, (tests and tests[0].hardest(tables)) or tables.evenly_worst()


def _passing(tables: Fourfold, tests: Sequence[Quantifier]) -> tuple[Ints, Fourfold]:
    rules = np.arange(len(tables.a))
    for test in tests:
        passes = test.holds(*tables)
        rules, tables = rules[passes], tables.take(passes)
    return rules, tables


def _secured(tables: Ninefold, test: Quantifier) -> Bools:
    if hardest := test.hardest(tables):
        return test.holds(*hardest)
    holds = test.holds(*tables.evenly_worst())
    rules = np.flatnonzero(holds)
    for owners, completed in _completions(tables.take(rules), "worst" if test.monotone else "all"):
        holds[rules[owners[~test.holds(*completed)]]] = False
    return holds


def _optimistic(tables: Ninefold, tests: list[Quantifier], base: int) -> tuple[Ints, Fourfold]:
    """One completion must pass every test. The likely ones are tried first, and then the rest."""
    everything = [Base(base), *tests]
    if tests and all(isinstance(test, BelowAverage) for test in tests):
        return _passing(tables.evenly_worst(base), everything)
    hopeful = np.ones(len(tables.f11), np.bool_)
    witness = np.full((4, len(hopeful)), -1)
    for test in reversed([*tests, Base(base)]):
        if easiest := test.easiest(tables):
            hopeful &= test.holds(*easiest)
            rules, passed = _passing(easiest, everything)
            witness[:, rules] = passed
    rules = np.flatnonzero(hopeful & (witness[0] < 0))
    which = "best" if all(test.monotone for test in tests) else "all"
    for owners, completed in _completions(tables.take(rules), which):
        at, passed = _passing(completed, everything)
        settled, first = np.unique(rules[owners[at]], return_index=True)
        fresh = witness[0, settled] < 0
        witness[:, settled[fresh]] = passed.take(first[fresh])
    rules = np.flatnonzero(witness[0] >= 0)
    return rules, Fourfold(*witness).take(rules)


def _completions(tables: Ninefold, which: str) -> Iterator[tuple[Ints, Fourfold]]:
    """The "worst", the "best" or "all" completions of the tables, and whose each is."""
    if which != "all":
        for owners, moved in each_up_to(tables.fxx + 1):
            yield owners, getattr(tables.take(owners), which)(moved)
        return
    # A completion is fixed by the doubtful rows that it adds to a, to b and to c.
    _, f1x, _, fx1, fxx, fx0, _, f0x, _ = tables
    to_a, to_b, to_c = f1x + fx1 + fxx + 1, f1x + fx0 + fxx + 1, fx1 + f0x + fxx + 1
    if (1.0 * to_a * to_b * to_c).sum() > MOST_COMPLETIONS:
        raise LimitError(
            f"These quantifiers need every filling of the gaps tried, and there are over "
            f"{MOST_COMPLETIONS:,}. Use gaps='deleting', raise Base, or use only monotone "
            "quantifiers."
        )
    for owners, place in each_up_to(to_a * to_b * to_c):
        t = tables.take(owners)
        place, a = np.divmod(place, to_a[owners])
        c, b = np.divmod(place, to_b[owners])
        d = t.f1x + t.fx1 + t.fxx + t.fx0 + t.f0x - a - b - c
        # Hall's condition: any group of cells has room for the rows that can go nowhere else.
        real = (d >= 0) & (a + b >= t.f1x) & (a + c >= t.fx1) & (b + d >= t.fx0) & (c + d >= t.f0x)
        real &= d <= t.fx0 + t.f0x + t.fxx
        yield owners[real], Fourfold(t.f11 + a, t.f10 + b, t.f01 + c, t.f00 + d).take(real)
