"""Which reel was running at a given time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from inspector.line.position import Fix
from inspector.system.text import is_plain

MAX_ID_LENGTH = 128
KEPT_COMPLETE = 10
"""Reels that a late file can still reach after their summary."""


@dataclass
class ReelPeriod:
    id: str
    started_at: float
    ended_at: float | None = None
    automatic: bool = False
    origin: Fix | None = None
    """The odometer at its first frame."""
    origin_at: float | None = None
    length_m: float = 0.0
    complete: bool = False

    def anchor(self, first: Fix, at: float) -> Fix:
        if self.origin is None:
            self.origin, self.origin_at = first, at
        return self.origin

    def cut_to(self, length_m: float) -> None:
        self.length_m = length_m

    def extend_to(self, length_m: float, *, reopened: bool) -> None:
        self.length_m = max(self.length_m, length_m)
        self.complete &= not reopened


@dataclass
class ReelBook:
    reels: list[ReelPeriod] = field(default_factory=list)
    """In order of time."""

    @property
    def running(self) -> ReelPeriod | None:
        return self.reels[-1] if self.reels and self.reels[-1].ended_at is None else None

    def start(self, reel_id: str, at: float, is_known: Callable[[str], bool]) -> list[ReelPeriod]:
        """Gives the reels that changed. Raises `ValueError`."""
        if not (is_plain(reel_id) and len(reel_id) <= MAX_ID_LENGTH):
            raise ValueError(f"a reel's id is 1 to {MAX_ID_LENGTH} printable characters")
        if self.running and self.running.id == reel_id:
            return []  # The broker may deliver a command twice.
        if self._is_taken(reel_id, is_known):
            raise ValueError(f"reel {reel_id!r} has been recorded already; give a new id")
        ended = [self.end(at)] if self.running else []
        self.reels.append(
            ReelPeriod(reel_id, max(at, self.reels[-1].ended_at or at) if self.reels else at)
        )
        return [*ended, self.reels[-1]]

    def end(self, at: float) -> ReelPeriod:
        if (reel := self.running) is None:
            raise ValueError("no reel is running")
        reel.ended_at = max(at, reel.started_at)
        return reel

    def at(self, moment: float, is_known: Callable[[str], bool]) -> ReelPeriod:
        """The reel of a frame. If there is none, one opens."""
        index = sum(reel.started_at <= moment for reel in self.reels)
        if index and ((reel := self.reels[index - 1]).ended_at is None or moment < reel.ended_at):
            return reel
        later = self.reels[index] if index < len(self.reels) else None
        if later and later.automatic:
            later.started_at = moment
            return later
        stem = name = time.strftime("auto-%Y%m%dT%H%M%SZ", time.gmtime(moment))
        copies = 1
        while self._is_taken(name, is_known):
            copies += 1
            name = f"{stem}-{copies}"
        reel = ReelPeriod(name, moment, later.started_at if later else None, automatic=True)
        self.reels.insert(index, reel)
        return reel

    def complete(self, done: ReelPeriod) -> list[ReelPeriod]:
        """Gives the reels that are now too old to be kept in mind."""
        done.complete = True
        old = [reel for reel in self.reels if reel.complete][:-KEPT_COMPLETE]
        self.reels = [reel for reel in self.reels if reel not in old]
        return old

    def _is_taken(self, reel_id: str, is_known: Callable[[str], bool]) -> bool:
        return any(reel.id == reel_id for reel in self.reels) or is_known(reel_id)
