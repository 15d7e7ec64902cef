"""Telling a thread that hangs from one that has nothing to do."""

import time


class Heartbeat:
    """One thread's signs of progress, which any thread may read."""

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._last_beat: float | None = None

    def allow(self, seconds: float) -> None:
        self._patience_s += seconds

    def beat(self) -> None:
        """A step begins."""
        self._last_beat = time.monotonic()

    def rest(self) -> None:
        """What follows is waiting for another thread, which answers for the delay."""
        self._last_beat = None

    @property
    def hangs(self) -> bool:
        last_beat = self._last_beat
        return last_beat is not None and time.monotonic() - last_beat > self._patience_s
