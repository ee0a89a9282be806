"""The array types that kernels take. Keeping to them, C-ordered, compiles each kernel once."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Bools = NDArray[np.bool_]
Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Positions = NDArray[np.uint32]  # unsigned, which spares Numba's checks for negative indices

as_int = cast(Callable[[Any], int], np.int64)
"""For use in kernels, where a narrower integer or a literal would compile the callee again."""
