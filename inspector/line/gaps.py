"""The one account of what kept each camera from inspecting: when, why, and over which metres."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from inspector.detection.result import Verdict
from inspector.line.coverage import Hole, Trouble
from inspector.line.geometry import Span
from inspector.messages import Gap, GapCause, Result, moment, new_id

QUIET_S = 5.0
"""Trouble that returns sooner continues its gap, so that flapping does not flood."""
_OUTAGES = GapCause.CAMERA_DOWN, GapCause.DAEMON_DOWN
_NOTICED_BY_THE_LINE = GapCause.TOO_FAST, GapCause.NO_FRAMES, GapCause.POSITION_UNKNOWN
_ROUNDING_S = 1e-5


@dataclass
class _Stretch:
    start: Gap
    frames: int
    ended_at: datetime | None = None
    announce_at: float = 0.0
    unmeasured: bool = False

    def as_gap(self, **changes: object) -> Gap:
        return self.start.model_copy(update={"frames": self.frames, **changes})


class GapTracker:
    """For one thread, which shows it each camera's frames in order. One gap per cause at a time."""

    def __init__(
        self, station: str, still_open: Iterable[Gap], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._station = station
        self._clock = clock
        self._open = {(gap.camera, gap.cause): _Stretch(gap, gap.frames) for gap in still_open}
        self._news: list[Gap] = []
        self._outages: dict[str, deque[tuple[float, Trouble]]] = defaultdict(
            lambda: deque(maxlen=100)
        )
        for (camera, cause), stretch in self._open.items():
            if cause in _OUTAGES:
                self._outages[camera].append(
                    (stretch.start.started_at.timestamp(), Trouble(cause, stretch.start.reason))
                )

    def open_gaps(self) -> list[Gap]:
        return [stretch.as_gap() for stretch in self._open.values()]

    def begin(
        self, camera: str, cause: GapCause, reason: str, since: float, frames: int = 0
    ) -> None:
        if cause in _OUTAGES or (cause is GapCause.FRAMES_DROPPED and not frames):
            self._outages[camera].append((since, Trouble(cause, reason)))
        if stretch := self._open.get((camera, cause)):
            stretch.frames += frames
            stretch.ended_at = None
            return
        gap = Gap(
            station=self._station,
            camera=camera,
            cause=cause,
            reason=reason,
            started_at=moment(since),
            frames=frames,
        )
        self._open[camera, cause] = _Stretch(gap, frames)
        self._news.append(gap)

    def end(self, camera: str, cause: GapCause, at: float) -> None:
        stretch = self._open.get((camera, cause))
        if stretch and stretch.ended_at is None:
            stretch.ended_at = max(moment(at), stretch.start.started_at)
            stretch.announce_at = self._clock() + QUIET_S

    def outages(self, camera: str, last_frame_at: float, before: float) -> list[Trouble]:
        """Uncounted losses since the last frame. News of one overtakes the frames in the queue."""
        period = last_frame_at - _ROUNDING_S, before - _ROUNDING_S
        return [each for at, each in self._outages[camera] if period[0] <= at < period[1]]

    def add_missed(self, camera: str, hole: Hole, reel: str, missed: Span | None) -> None:
        """Metres that the line found missed. One unknown part makes the whole gap unknown."""
        cause = hole.cause
        if cause in _NOTICED_BY_THE_LINE:  # Another hole soon continues the gap.
            self.begin(camera, cause, hole.reason, hole.since)
            self.end(camera, cause, hole.until)
        if (stretch := self._open.get((camera, cause))) is None:
            return
        gap = stretch.start
        stretch.unmeasured |= missed is None
        update: dict[str, object] = {"start_m": None, "end_m": None, "missed_m": None}
        if missed and not stretch.unmeasured:
            update = {
                "start_m": gap.start_m if gap.missed_m and gap.reel == reel else missed.start,
                "end_m": missed.end,
                "missed_m": round((gap.missed_m or 0) + missed.length, 4) or None,
            }
        stretch.start = gap.model_copy(update={"reel": reel, **update})

    def review(self, result: Result) -> None:
        camera, at = result.camera, result.captured_at.timestamp()
        for cause in GapCause.DAEMON_DOWN, GapCause.FRAMES_DROPPED, *_NOTICED_BY_THE_LINE:
            self.end(camera, cause, at)
        if result.verdict is Verdict.NOT_INSPECTED:
            self.begin(camera, GapCause.NOT_INSPECTED, str(result.reason), at, frames=1)
        else:
            self.end(camera, GapCause.NOT_INSPECTED, at)

    def take_news(self, *, closing: bool = False) -> list[Gap]:
        """The messages that are due, each once."""
        for key, stretch in list(self._open.items()):
            if stretch.ended_at and (closing or self._clock() >= stretch.announce_at):
                del self._open[key]
                self._news.append(
                    stretch.as_gap(id=new_id(), event="end", ended_at=stretch.ended_at)
                )
        news, self._news = self._news, []
        return news
