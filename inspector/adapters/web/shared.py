"""Work that is done once for all viewers, and only while somebody asks."""

import asyncio
import time
from collections.abc import Callable
from typing import Generic, TypeVar

CORE_SHARE = 0.02
"""Of one core, the most that one kind of such work takes: slow work is done less often."""

Value = TypeVar("Value")


class Shared(Generic[Value]):
    """For the event loop. `make` runs on a thread; what it raises is shared like a value."""

    def __init__(self, make: Callable[[], Value], every_s: float) -> None:
        self._make = make
        self._every_s = every_s
        self._due = 0.0
        self._making: asyncio.Task[Value] | None = None

    async def get(self) -> Value:
        if self._making is None or (self._making.done() and time.monotonic() >= self._due):
            self._making = asyncio.create_task(asyncio.to_thread(self._make_and_schedule))
        return await asyncio.shield(self._making)

    def _make_and_schedule(self) -> Value:
        before = time.thread_time()
        try:
            return self._make()
        finally:
            cost_s = time.thread_time() - before
            self._due = time.monotonic() + max(self._every_s, cost_s / CORE_SHARE)
