"""The bounded queues between sources, workers and the recorder."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from threading import Condition, Lock
from typing import NamedTuple

from inspector.detection.result import Image, Inspection
from inspector.messages import Result
from inspector.sources.protocol import Capture
from inspector.store.archive import Evidence

MAX_UNRECORDED = 256
"""Per camera. Room for workers to go on during a slow commit."""
MAX_UNRECORDED_PICTURES = 32


class Dropped(NamedTuple):
    """A run of frames that no worker saw."""

    since: float
    frames: int


class Frame(NamedTuple):
    """What the recorder needs of a decoded frame."""

    size: tuple[int, int]
    picture: tuple[Image, Inspection] | None
    """Only if it may raise an alert."""


@dataclass
class Job:
    camera: str
    capture: Capture
    dropped_before: Dropped | None = None
    results: list[Result] | None = None
    evidence: dict[str, Evidence] = field(default_factory=dict)
    """By the id of a result with a defect."""
    frames: dict[str, Frame] = field(default_factory=dict)
    inspections: dict[str, Inspection] = field(default_factory=dict)
    """Both by the id of a result whose frame could be decoded."""

    @property
    def pictures(self) -> int:
        return sum(frame.picture is not None for frame in self.frames.values())

    @property
    def lost_before(self) -> int:
        """The frames between the last job and this one."""
        return self.capture.missed_before + (
            self.dropped_before.frames if self.dropped_before else 0
        )


@dataclass
class _Lane:
    waiting: deque[Job] = field(default_factory=deque)
    started: deque[Job] = field(default_factory=deque)
    pictures: int = 0

    def can_start(self) -> bool:
        has_room = len(self.started) < MAX_UNRECORDED and self.pictures < MAX_UNRECORDED_PICTURES
        return bool(self.waiting) and has_room

    def can_collect(self) -> bool:
        return bool(self.started) and self.started[0].results is not None


class Conveyor:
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

    def finish(self, job: Job, results: list[Result]) -> None:
        with self._lock:
            job.results = results
            self._lanes[job.camera].pictures += job.pictures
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
                    lane.pictures -= jobs[-1].pictures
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
