"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile to serial machine code that releases the GIL, so callers can use threads."""
    return _compiled(function, True)


def dividing_kernel(function: Function) -> Function:
    """A kernel whose quotients and roots are not estimates.

    Only a loop's vector form estimates them, and on tiny arrays their addresses choose the form:
    equal input would not give equal output.
    """
    return _compiled(function, {"nnan", "ninf", "nsz", "contract", "reassoc"})


def _compiled(function: Function, fastmath: bool | set[str]) -> Function:
    options: dict[str, Any] = {"fastmath": fastmath, "error_model": "numpy"}
    return cast(Function, numba.njit(nogil=True, cache=True, **options)(function))
