"""The compile decorator, and the small structures that kernels share."""

from incomplete.kernels.arrays import Bits, Bools, Codes, Floats, Ints, Positions, as_int
from incomplete.kernels.compiling import kernel
from incomplete.kernels.ragged import Ragged

__all__ = ["Bits", "Bools", "Codes", "Floats", "Ints", "Positions", "Ragged", "as_int", "kernel"]
