"""What each camera last saw, and what an operator should be told of it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from threading import Lock
from typing import Literal, NamedTuple

from inspector.adapters.events import Event, Recorded
from inspector.detection.result import Image, Verdict
from inspector.messages import CameraStatus, Gap, Result

HOLD_S = {Verdict.DEFECT: 5.0, Verdict.NOT_INSPECTED: 2.0}
"""How long one such frame outranks the passing ones after it. The first outranks the second."""
MAX_AWAITING = 4
"""Frames of a camera kept until their final verdict, of defective ones and of the others."""


class Sight(NamedTuple):
    result: Result
    image: Image | None
    recorded: float


class Banner(NamedTuple):
    tone: Literal["pass", "defect", "warning", "idle"]
    headline: str
    detail: str


@dataclass
class _Latest:
    status: CameraStatus | None = None
    awaiting: tuple[dict[str, Image | None], ...] = field(default_factory=lambda: ({}, {}))
    latest: Sight | None = None
    pictured: Sight | None = None
    held: dict[Verdict, Sight] = field(default_factory=dict)


class Monitor:
    """For any thread. It only keeps references: no pixel is touched here."""

    def __init__(
        self, cameras: Iterable[str], stale_s: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._cameras = {name: _Latest() for name in cameras}
        self._stale_s = stale_s
        self._clock = clock
        self._gaps: list[Gap] = []
        self._lock = Lock()

    @property
    def cameras(self) -> list[str]:
        return list(self._cameras)

    def handle(self, event: Event) -> None:
        if isinstance(event, CameraStatus):
            self._cameras[event.camera].status = event
        elif isinstance(event, Recorded):
            self.show(event.results, event.open_gaps)
        else:
            self.offer(event.result, event.page.image)

    def offer(self, result: Result, image: Image | None) -> None:
        """A worker's frame. It is shown only once `show` brings its final verdict."""
        with self._lock:
            awaiting = self._cameras[result.camera].awaiting[result.verdict is Verdict.DEFECT]
            if len(awaiting) >= MAX_AWAITING:
                awaiting.popitem()  # The oldest stay: their verdicts come first.
            awaiting[result.id] = image

    def show(self, results: Iterable[Result], open_gaps: list[Gap]) -> None:
        now = self._clock()
        with self._lock:
            self._gaps = open_gaps
            for result in results:
                camera = self._cameras[result.camera]
                kept = [each.pop(result.id) for each in camera.awaiting if result.id in each]
                sight = camera.latest = Sight(result, kept[0] if kept else None, now)
                if kept:
                    camera.pictured = sight
                if result.verdict in HOLD_S:
                    camera.held[result.verdict] = sight

    def sight(self, name: str) -> Sight | None:
        """The frame to display: a defect while it is held, otherwise the newest that was kept."""
        camera = self._cameras[name]
        with self._lock:
            held = self._held(camera)
            return held if held and held.image is not None else camera.pictured

    def banner(self, name: str) -> Banner:
        camera = self._cameras[name]
        with self._lock:
            status, latest, held = camera.status, camera.latest, self._held(camera)
            gaps = [gap for gap in self._gaps if gap.camera == name]
        if status is None or status.reason == "starting":
            return Banner("idle", "Starting", "Nothing is inspected yet")
        if not status.up:
            return Banner("warning", "Camera down", status.reason or "")
        if latest is None:
            return Banner("idle", "No frame yet", "Waiting for the camera's first picture")
        if held:
            return _about(held.result)
        if (silent_s := self._clock() - latest.recorded) > self._stale_s:
            last = _about(latest.result).headline.lower()
            return Banner("idle", "No new frame", f"The last, {_span(silent_s)} ago: {last}")
        if latest.result.verdict is not Verdict.PASS:
            return _about(latest.result)
        if (age_s := time.time() - latest.result.captured_at.timestamp()) > self._stale_s:
            return Banner("warning", "Old frames", f"Inspecting pictures from {_span(age_s)} ago")
        if gaps:
            return Banner("warning", "Partly inspected", gaps[0].reason)
        return _about(latest.result)

    def _held(self, camera: _Latest) -> Sight | None:
        for verdict, hold_s in HOLD_S.items():
            sight = camera.held.get(verdict)
            if sight and self._clock() - sight.recorded < hold_s:
                return sight
        return None


def _about(result: Result) -> Banner:
    if result.verdict is Verdict.NOT_INSPECTED:
        return Banner("warning", "Not inspected", result.reason or "")
    detail = f"Score {result.score:.2f}; the limit is 1"
    if result.verdict is Verdict.DEFECT:
        return Banner("defect", "Defect", detail)
    return Banner("pass", "Pass", detail)


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
