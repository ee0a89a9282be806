"""The searches of LEM2 and MODLEM, and the votes, against their definitions."""

from itertools import pairwise
from math import log
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from incomplete.kernels.bitset import members, pack
from incomplete.relations import Characteristic
from incomplete.rules import LEM2Classifier, lem2_search, modlem_search
from incomplete.rules.blocks import Blocks
from incomplete.rules.modlem_counts import RowCounter
from incomplete.ruleset import matching
from incomplete.table import encode_labelled
from tests import naive
from tests.rules.wording import elementary
from tests.strategies import frame, tables

pytestmark = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")
GAPS = ("?", "*", "-")


@st.composite
def longer_tables(draw):
    """Of about one or two words of rows, with a column of many levels that tells of the class."""
    random = draw(st.randoms(use_true_random=True))
    rate, rows, classes = random.choice([0, 0.1]), [], []
    for _ in range(random.choice([63, 64, 65, 130])):
        k = random.randrange(2)
        row = [random.choice("abcd"), float(random.randrange(40) + 15 * k)]
        row += [random.choice("ab"), float(random.randrange(6))]
        rows.append([random.choice(GAPS) if random.random() < rate else cell for cell in row])
        classes.append(f"c{k}")
    return rows, classes


def assert_textbook_lem2(rows, classes, rules):
    assume(all(set(row) - set(naive.GAPS) for row in rows))
    with patch.object(lem2_search, "_FEW_ROWS", 4):
        model = LEM2Classifier("characteristic", rules).fit(frame(rows), classes)
    near = naive.neighbourhoods("characteristic", rows, classes)
    tests = naive.lem2_tests(rows, classes, numeric={1, 3})
    for label in model.classes_:
        concept = {x for x, d in enumerate(classes) if d == label}
        target = naive.gather(near, concept, "concept", lambda k, n: k == n or rules == "possible")
        expected = naive.lem2(tests, target, set(range(len(rows))))
        if expected is not None:
            found = [
                elementary(r.premise) for r in model.rules_ if r.conclusion[0].values == (label,)
            ]
            assert set(found) == set(expected)


@given(tables(gaps=GAPS, max_rows=30), st.sampled_from(["certain", "possible"]))
def test_lem2_matches_the_textbook(table, rules):
    assert_textbook_lem2(*table, rules)


@settings(max_examples=8)
@given(longer_tables())
def test_lem2_matches_the_textbook_across_words(table):
    assert_textbook_lem2(*table, "certain")


def modlem_rule(rows, classes, positives, negatives, laplace):
    """The block of each test in turn, or None at a dead end."""

    def merit(block):
        p, n = len(block & positives), len(block & negatives)
        sides = [(p, n), (len(positives) - p, len(negatives) - n)]
        entropy = -sum(k * log(k / sum(side)) for side in sides for k in side if k)
        score = round((p + 1) / (p + n + 2) if laplace else -entropy, 10)
        return (score, p) if p and n < len(negatives) else (-np.inf, 0)

    def holding(a, passes):
        return naive.block(rows, classes, a, passes)

    def options(a):
        if a not in allowed:
            in_play = {rows[x][a] for x in positives | negatives} - set(naive.GAPS)
            for low, high in pairwise(sorted(in_play)):
                yield holding(a, ((low + high) / 2).__gt__), a, None
                yield holding(a, ((low + high) / 2).__le__), a, None
            return
        chosen, block = set(), set()
        blocks = {v: holding(a, v.__eq__) for v in allowed[a]}
        while rest := [v for v in blocks if v not in chosen and blocks[v] & positives]:
            best = max(rest, key=lambda v: merit(block | blocks[v]))
            if merit(block | blocks[best])[0] <= merit(block)[0]:
                break
            chosen, block = chosen | {best}, block | blocks[best]
        yield block, a, [v for v in blocks if v in chosen]

    known = [list(dict.fromkeys(v for v in c if v not in GAPS)) for c in zip(*rows, strict=True)]
    allowed = {a: values for a, values in enumerate(known) if a % 2 == 0 or len(values) < 2}
    rule = []
    while negatives:
        found = [option for a in range(len(known)) for option in options(a)]
        block, a, values = max(found, key=lambda each: merit(each[0]), default=(set(), 0, None))
        if not merit(block)[1]:
            return None
        allowed |= {a: values} if values else {}
        rule.append(block)
        positives, negatives = positives & block, negatives & block
    return rule


def assert_textbook_modlem(rows, classes, laplace):
    table, target = encode_labelled(frame(rows), classes)
    blocks = Blocks(table, Characteristic().on_attributes(table, target.codes))
    left, outside = pack(target.codes == 0), pack(target.codes != 0)
    grow = modlem_search.MODLEMSearch(blocks, RowCounter(blocks), 2 * laplace, outside)
    while left.any():
        tests = grow(left)
        expected = modlem_rule(rows, classes, set(members(left)), set(members(outside)), laplace)
        if expected is None:
            left &= ~pack(np.arange(len(rows)) == tests)
        else:
            assert [set(members(block)) for block in blocks.rows(tests)] == expected
            left &= ~blocks.matching(tests)


@given(tables(gaps=GAPS, max_rows=25, n_classes=2), st.booleans())
def test_modlem_matches_its_definition(table, laplace):
    assert_textbook_modlem(*table, laplace)


@settings(max_examples=8)
@given(longer_tables(), st.booleans(), st.sampled_from([0, 2**26]))
def test_modlem_matches_its_definition_across_words(table, laplace, room):
    with patch.object(modlem_search, "_BYTES_KEPT", room):
        assert_textbook_modlem(*table, laplace)


@settings(max_examples=10)
@given(longer_tables(), longer_tables(), st.sampled_from([1, 2.5]))
def test_votes_match_their_definition(training, new, sharpness):
    model = LEM2Classifier(sharpness=sharpness).fit(frame(training[0]), training[1])
    table = model._encode_new(frame(new[0]))
    passes = [np.array([test.sure(table) for test in rule.premise]) for rule in model.rules_]
    shares = np.array([each.mean(axis=0) for each in passes]).T
    votes = model.strengths_ * [[len(each)] for each in passes]
    deciding = (shares == 1) & (np.arange(len(votes)) < model.n_deciding_)
    weights = np.where(deciding.any(axis=1, keepdims=True), deciding, shares**sharpness)
    with patch.object(matching, "_CELLS_AT_ONCE", 1):
        np.testing.assert_allclose(model.support(frame(new[0])), weights @ votes)
