"""How every kernel is compiled."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys  # type: ignore[attr-defined]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile to serial machine code that releases the GIL, so callers can use threads."""
    return _compiled(function, True)


def inlined(function: Function) -> Function:
    """A few lines that kernels call for every pixel, where a call would cost more than they do."""
    return cast(Function, numba.njit(inline="always", fastmath=True)(function))


def dividing_kernel(function: Function) -> Function:
    """A kernel whose quotients and roots are not estimates.

    Only a loop's vector form estimates them, and on tiny arrays their addresses choose the form:
    equal input would not give equal output.
    """
    return _compiled(function, {"nnan", "ninf", "nsz", "contract", "reassoc"})


def _compiled(function: Function, fastmath: bool | set[str]) -> Function:
    options: dict[str, Any] = {"fastmath": fastmath, "error_model": "numpy"}
    dispatcher: Any = numba.njit(nogil=True, **options)(function)
    # What `cache=True` does, which raises when no folder is writable.
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


@cache
def _digest(package: ModuleType) -> bytes:
    """Of all its source."""
    sources = sorted(
        path for root in getattr(package, "__path__", ()) for path in Path(root).rglob("*.py")
    )
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in sources or [Path(str(package.__file__))])
    ).digest()


class _ForgivingCache(FunctionCache):
    """A cache only saves time: whatever is wrong with it, compile instead."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        # Numba watches only the kernel's own file, but builds in constants and kernels of others.
        # They come from this package, or from its own: `a.b` for a kernel in `a.b.c` or `a.b.c.d`.
        own = sys.modules[".".join(function.__module__.split(".")[:-1][:2]) or function.__module__]
        self._cache_file._source_stamp = _digest(own), _digest(sys.modules[__package__])

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # The base class first imports the whole compiler, which doubles the time to start.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


@kernel
def greatest(values: Any) -> int:
    """`argmax` for kernels. One that calls an array's own reductions makes numba import SciPy."""
    best = 0
    for index in range(len(values)):
        best = index if values[index] > values[best] else best
    return best
