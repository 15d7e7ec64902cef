"""The bounded queues between sources, workers and the recorder."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from threading import Condition, Lock
from typing import NamedTuple

from inspector.detection.result import Image, Inspection
from inspector.messages import Result
from inspector.sources.protocol import Capture

MAX_UNRECORDED = 256
"""Per camera, like the next. Room for workers to go on during a slow commit."""
MAX_UNRECORDED_BYTES = 48 * 2**20


class Dropped(NamedTuple):
    """A run of frames that no worker saw."""

    since: float
    frames: int


class Frame(NamedTuple):
    """What the recorder needs of an inspected page."""

    result: Result
    inspection: Inspection
    size: tuple[int, int] | None
    """None if it could not be decoded."""
    image: Image | None
    """Only if it may raise an alert."""


@dataclass
class Job:
    camera: str
    capture: Capture
    dropped_before: Dropped | None = None
    frames: list[Frame] = field(default_factory=list)
    is_finished: bool = False

    @property
    def held_bytes(self) -> int:
        return sum(frame.image.nbytes for frame in self.frames if frame.image is not None)

    @property
    def lost_before(self) -> int:
        """The frames between the last job and this one."""
        dropped = self.dropped_before.frames if self.dropped_before else 0
        return self.capture.missed_before + dropped


@dataclass
class _Lane:
    waiting: deque[Job] = field(default_factory=deque)
    started: deque[Job] = field(default_factory=deque)
    held_bytes: int = 0

    def can_start(self) -> bool:
        has_room = len(self.started) < MAX_UNRECORDED and self.held_bytes < MAX_UNRECORDED_BYTES
        return bool(self.waiting) and has_room

    def can_collect(self) -> bool:
        return bool(self.started) and self.started[0].is_finished


class FrameQueue:
    """Workers serve the cameras in turn; each camera's jobs come out in the order they went in."""

    def __init__(self, cameras: Iterable[str], depth: int) -> None:
        self._lanes = {camera: _Lane() for camera in cameras}
        self._turns = deque(self._lanes.values())
        self._depth = depth
        self._closed = False
        self._lock = Lock()
        self._has_room = Condition(self._lock)
        self._has_work = Condition(self._lock)
        self._has_results = Condition(self._lock)

    def put(self, camera: str, capture: Capture, *, live: bool) -> bool:
        """If the queue is full, wait, or when `live` drop the oldest. True if one was dropped."""
        waiting = self._lanes[camera].waiting
        with self._lock:
            self._has_room.wait_for(lambda: live or self._closed or len(waiting) < self._depth)
            if self._closed:
                return False
            dropping = len(waiting) >= self._depth
            waiting.append(Job(camera, capture))
            if dropping:
                lost = waiting.popleft()
                since = (
                    lost.dropped_before.since if lost.dropped_before else lost.capture.captured_at
                )
                waiting[0].dropped_before = Dropped(since, lost.lost_before + 1)
            self._has_work.notify()
            return dropping

    def take(self) -> Job | None:
        """The next job to inspect; None once closed and none is waiting."""
        with self._lock:
            while True:
                for _ in self._lanes:
                    self._turns.rotate()
                    if (lane := self._turns[0]).can_start():
                        lane.started.append(lane.waiting.popleft())
                        self._has_room.notify_all()
                        return lane.started[-1]
                if self._closed and not any(lane.waiting for lane in self._turns):
                    return None
                self._has_work.wait()

    def finish(self, job: Job, frames: list[Frame]) -> None:
        with self._lock:
            job.frames, job.is_finished = frames, True
            self._lanes[job.camera].held_bytes += job.held_bytes
            # Let go of the pixels, or a slow commit would pile up whole frames.
            job.capture = replace(job.capture, load=list)
            self._has_results.notify()

    def collect(self, timeout_s: float | None = None) -> list[Job] | None:
        """All jobs that are finished and next in order; None once closed and drained."""
        with self._lock:
            self._has_results.wait_for(
                lambda: any(lane.can_collect() for lane in self._turns) or self._is_drained(),
                timeout_s,
            )
            if self._is_drained():
                return None
            jobs = []
            for lane in self._turns:
                while lane.can_collect():
                    jobs.append(lane.started.popleft())
                    lane.held_bytes -= jobs[-1].held_bytes
            self._has_work.notify_all()
            return jobs

    def busy_cameras(self) -> list[str]:
        """Those with frames that have not been collected."""
        with self._lock:
            return [name for name, lane in self._lanes.items() if lane.waiting or lane.started]

    def has_backlog(self) -> bool:
        with self._lock:
            return any(len(lane.waiting) >= self._depth // 2 for lane in self._turns)

    def close(self) -> None:
        """Accept no more. What is in hand still comes out."""
        with self._lock:
            self._closed = True
            for condition in self._has_room, self._has_work, self._has_results:
                condition.notify_all()

    def _is_drained(self) -> bool:
        return self._closed and not any(lane.started or lane.waiting for lane in self._turns)
