import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete.kernels import Ragged, bitset, hitting
from incomplete.kernels.grouping import group_rows
from tests import naive


@pytest.mark.parametrize("n_rows", [1, 63, 64, 65, 200])
def test_bit_sets_are_sets(n_rows):
    first, second = np.random.default_rng(n_rows).random((2, n_rows)) < 0.5
    first[-1] = second[-1] = True
    bits = bitset.pack(first)
    assert (bitset.unpack(bits, n_rows) == first).all()
    assert bitset.members(bits).tolist() == np.flatnonzero(first).tolist()
    assert bitset.count(bits) == first.sum()
    assert bitset.count_common(bits, bitset.pack(second)) == (first & second).sum()


@given(st.integers(1, 2**64 - 1))
def test_counting_bits(number):
    assert bitset.popcount(np.uint64(number)) == number.bit_count()
    assert bitset.lowest_bit(np.uint64(number)) == (number & -number).bit_length() - 1


@given(st.lists(st.lists(st.integers(0, 9)), min_size=1), st.data())
def test_ragged_lists(lists, data):
    positions = data.draw(st.lists(st.integers(0, len(lists) - 1)))
    taken = Ragged.from_lists(lists).take(np.array(positions, np.int64))
    assert [taken.at(i).tolist() for i in range(taken.size)] == [lists[i] for i in positions]


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2**31 - 1])] * 5), min_size=1))
def test_groups_are_in_dictionary_order(rows):
    groups, examples = group_rows(np.array(rows, np.int32).T, len(rows))
    assert [rows[each] for each in examples] == sorted(set(rows))
    assert [rows[each] for each in examples[groups]] == rows


@given(st.integers(0, 10**6), st.sampled_from([None, 2]), st.integers(1, 3))
def test_minimal_hitting_sets(seed, max_size, min_support):
    rng = np.random.default_rng(seed)
    hits = rng.random((7, rng.choice([0, 3, 8, 70]))) < rng.uniform(0.3, 0.9)
    supports = rng.random((7, 6)) < 0.7
    expected = [
        sorted(each)
        for each in naive.minimal_sets(range(7), lambda s: hits[list(s)].any(axis=0).all())
        if supports[list(each)].all(axis=0).sum() >= min_support and len(each) <= (max_size or 7)
    ]
    found, _ = hitting.minimal_hitting_sets(
        hits, supports, max_size=max_size, min_support=min_support, most_sets=1000
    )
    assert sorted(sorted(found.at(i).tolist()) for i in range(found.size)) == sorted(expected)


def test_a_search_resumes_where_its_buffer_filled():
    hits = np.eye(9, dtype=bool).repeat(3, axis=0)
    found, _ = hitting.minimal_hitting_sets(hits, most_sets=10**6)
    assert (
        len({frozenset(each) for each in found.items.reshape(-1, 9).tolist()}) == found.size == 3**9
    )
