"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough licence to vectorise sums and maxima. Infinities keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "nnan"},
}


def compiled(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code for the next process."""
    try:
        return cast(Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(function, **_OPTIONS))
