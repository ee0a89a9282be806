"""The one decorator that compiles a hot loop."""

import inspect
from collections.abc import Callable
from hashlib import sha256
from numbers import Number
from typing import Any, cast

from numba import njit
from numba.extending import is_jitted

# No kernel is passed as a value, so the C wrapper would only add to the compile time.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_fingerprints: dict[str, str] = {}


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on its first call, release the GIL in it, and keep the code on disk.

    Import the kernels and constants that it uses by name (`from ... import popcount`), so that
    the cache can follow their source.
    """
    # Numba notices changes to the kernel's own file only, but names its cache after __qualname__.
    function.__qualname__ += "_" + _fingerprint(function)
    try:
        compiled = njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder to cache in: a read-only install without a home
        compiled = njit(**_OPTIONS)(function)
    return cast(Callable[P, R], compiled)


def _fingerprint(function: Callable[..., Any]) -> str:
    """A digest of the function's module, with the kernels and numbers that the module imports."""
    module = function.__module__
    if module not in _fingerprints:
        parts = [inspect.getsource(inspect.getmodule(function) or function)]
        for value in function.__globals__.values():
            if is_jitted(value):
                parts.append(value.py_func.__qualname__)
            elif isinstance(value, Number):
                parts.append(repr(value))
        _fingerprints[module] = sha256("\n".join(parts).encode()).hexdigest()[:10]
    return _fingerprints[module]
