"""Sets of rows as bits: row r is bit r % 64 of word r // 64, and spare bits are 0."""

import numpy as np

from incomplete.kernels.arrays import Bits, Bools, Codes, Ints, as_int
from incomplete.kernels.compiling import kernel

# Numba turns uint64 mixed with a plain int into int64 or float64, so constants are typed.
ZERO = np.uint64(0)
ONE = np.uint64(1)


def n_words(n_rows: int) -> int:
    return (n_rows + 63) // 64


def pack(mask: Bools) -> Bits:
    """Bit sets from masks, along the last axis."""
    packed = np.zeros((*mask.shape[:-1], 8 * n_words(mask.shape[-1])), np.uint8)
    packed[..., : (mask.shape[-1] + 7) // 8] = np.packbits(mask, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(bits: Bits, n_rows: int) -> Bools:
    """Masks from bit sets, along the last axis."""
    octets = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=n_rows, bitorder="little").view(np.bool_)


@kernel
def popcount(word: np.uint64) -> int:
    """The number of set bits. LLVM recognises this form and emits one instruction."""
    word = word - ((word >> ONE) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return as_int((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest set bit; `word &= word - ONE` clears it."""
    return popcount(~word & (word - ONE))


@kernel
def bit(row: int) -> np.uint64:
    """The row's bit within its word, `row >> 6`."""
    return ONE << np.uint64(row & 63)


@kernel
def count(bits: Bits) -> int:
    total = 0
    for w in range(len(bits)):
        total += popcount(bits[w])
    return total


@kernel
def count_common(first: Bits, second: Bits) -> int:
    total = 0
    for w in range(len(first)):
        total += popcount(first[w] & second[w])
    return total


@kernel
def members(bits: Bits) -> Ints:
    """The rows in the set, rising."""
    rows = np.empty(count(bits), np.int64)
    found = 0
    for w in range(len(bits)):
        word = bits[w]
        while word:
            rows[found] = 64 * w + lowest_bit(word)
            found += 1
            word &= word - ONE
    return rows


@kernel
def unite_rows(symbols: Codes, n_symbols: int, block: Ints, symbol: Ints, blocks: Bits) -> None:
    """For each pair i, add the rows that hold `symbol[i]` to `blocks[block[i]]`."""
    holders = np.zeros((n_symbols, blocks.shape[1]), np.uint64)
    for row in range(len(symbols)):
        holders[symbols[row], row >> 6] |= bit(row)
    for i in range(len(block)):
        for w in range(blocks.shape[1]):
            blocks[block[i], w] |= holders[symbol[i], w]
