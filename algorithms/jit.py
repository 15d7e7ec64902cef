"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile to serial machine code that releases the GIL, so callers can use threads."""
    compiled = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")(function)
    return cast(Function, compiled)
