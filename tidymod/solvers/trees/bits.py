"""Operations on the bits of a uint64. LLVM recognises these forms, and compiles each to one instruction."""

from numpy import uint64

from tidymod.solvers.trees.jit import compile_inlined

_PAIRS, _NIBBLES, _BYTES = uint64(0x5555555555555555), uint64(0x3333333333333333), uint64(0x0F0F0F0F0F0F0F0F)
_BYTE_ONES = uint64(0x0101010101010101)


@compile_inlined
def count_bits(word: uint64) -> uint64:
    """Return the number of set bits, by summing them within pairs, nibbles and then bytes."""
    word -= (word >> uint64(1)) & _PAIRS
    word = (word & _NIBBLES) + ((word >> uint64(2)) & _NIBBLES)
    word = (word + (word >> uint64(4))) & _BYTES
    return (word * _BYTE_ONES) >> uint64(56)


@compile_inlined
def find_lowest_bit(word: uint64) -> uint64:
    """Return the index of the lowest set bit of a word that is not zero."""
    return count_bits(~word & (word - uint64(1)))
