"""Files on their way in: held while a writer may be at work, then queued oldest first."""

import heapq
import math
import time
from enum import Enum, auto
from typing import Any, NamedTuple

from inspector.sources.images import natural_key
from inspector.sources.protocol import FileMark


class Sign(Enum):
    """What was last seen of a file."""

    CREATED = auto()
    WRITING = auto()
    CLOSED = auto()
    RENAMED = auto()
    SCANNED = auto()
    OVERDUE = auto()
    """It looks unfinished, and this is the last wait for the rest."""


class Hold(NamedTuple):
    sign: Sign
    until: float
    mark: FileMark | None
    """What must not change meanwhile. None if events tell of each write."""


class Arrivals:
    def __init__(self) -> None:
        self.next_due = math.inf
        """No hold ends before this."""
        self._held: dict[str, Hold] = {}
        self._queued: dict[str, Sign] = {}
        self._order: list[tuple[int, Any, FileMark]] = []

    def sign(self, name: str) -> Sign | None:
        return self._held[name].sign if name in self._held else self._queued.get(name)

    def hold(self, name: str, sign: Sign, seconds: float = 0, mark: FileMark | None = None) -> None:
        self._put(name, Hold(sign, time.monotonic() + seconds, mark))

    def hold_together(self, scanned: list[FileMark], seconds: float) -> None:
        """They are released at the same moment, so none overtakes an older one."""
        until = time.monotonic() + seconds
        for mark in scanned:
            self._put(mark.name, Hold(Sign.SCANNED, until, mark))

    def _put(self, name: str, hold: Hold) -> None:
        self._queued.pop(name, None)
        self._held[name] = hold
        self.next_due = min(self.next_due, hold.until)

    def release_due(self) -> dict[str, Hold]:
        now = time.monotonic()
        if now < self.next_due:
            return {}
        due = {name: hold for name, hold in self._held.items() if hold.until <= now}
        for name in due:
            del self._held[name]
        self.next_due = min((hold.until for hold in self._held.values()), default=math.inf)
        return due

    def enqueue(self, mark: FileMark, sign: Sign) -> None:
        self._queued[mark.name] = sign
        heapq.heappush(self._order, (mark.modified_ns, natural_key(mark.name), mark))

    def pop_oldest(self) -> tuple[FileMark, Sign] | None:
        while self._order:
            mark = heapq.heappop(self._order)[-1]
            if sign := self._queued.pop(mark.name, None):
                return mark, sign
        return None
