"""What every source of frames offers the daemon."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import NamedTuple, Protocol

from inspector.sources.images import Page

HEARTBEAT_S = 1.0
"""An idle source repeats its `Health` this often, so that it can be told from a hung one."""


class FileMark(NamedTuple):
    """One version of one file."""

    name: str
    size: int
    modified_ns: int


class DoneMarks(Protocol):
    """One camera's finished files, for one thread."""

    def find(self, names: Sequence[str]) -> dict[str, FileMark]: ...
    def names(self) -> Iterator[str]: ...
    def count(self) -> int: ...
    def forget(self, marks: Iterable[FileMark]) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Capture:
    """One file or one grabbed frame."""

    load: Callable[[], Iterable[Page]]
    """Called on a worker, so that decoding does not hold up the source."""
    captured_at: float
    """Seconds since the epoch."""
    mark: FileMark | None = None
    """Stored with the results, so that the file is not inspected again."""
    arrived: float = field(default_factory=time.monotonic)
    committed: Callable[[bool], None] | None = None
    """Called once the results are stored, with whether every page was inspected. It is quick."""
    missed_before: int = 0
    """Frames that the camera lost just before this one."""
    follows_loss: bool = False
    """Whether frames may have been lost before it that nobody could count."""
    waits: bool = False
    """Whether it waits for room even though its camera is live."""


@dataclass(frozen=True)
class Health:
    """Whether the source is delivering. It may repeat itself."""

    problem: str | None = None


class Source(Protocol):
    live: bool
    """A live source cannot wait: under overload its oldest frames are dropped."""

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        """Captures in order, until `stop` is set or the source ends."""


def idle(stop: Event, seconds: float, health: Health) -> Iterator[Health]:
    """Wait, and show signs of life meanwhile."""
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0 and not stop.wait(min(left, HEARTBEAT_S)):
        if left > HEARTBEAT_S:
            yield health
