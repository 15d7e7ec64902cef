"""Keeping one camera's source running."""

import logging
import time
import traceback
from collections.abc import Callable
from threading import Event

from inspector.sources.protocol import Capture, Health, Source
from inspector.system.heartbeat import Heartbeat

log = logging.getLogger(__name__)

RESTART_AFTER_S = 1.0


class CameraReader:
    """Passes captures to `put`, and each change of health, with its time, to `report`."""

    def __init__(
        self,
        camera: str,
        source: Source,
        put: Callable[[Capture], None],
        report: Callable[[str | None, float], None],
        *,
        resumable: bool,
    ) -> None:
        self.problem: str | None = None
        self._camera = camera
        self._source = source
        self._put = put
        self._report = report
        self._resumable = resumable
        self._has_reported = False
        self._last_frame_at: float | None = None

    def run(self, stop: Event, heartbeat: Heartbeat) -> None:
        while not stop.is_set():
            try:
                self._follow(stop, heartbeat)
                return
            except Exception as error:
                # Not the error's own text, which may quote a URL with its password.
                cause = getattr(error, "strerror", None) or type(error).__name__
                where = traceback.extract_tb(error.__traceback__)[-1]
                log.error("camera %s: %s at %s:%s", self._camera, cause, *where[:2])
                self._change(self.problem or f"the source failed: {cause}")
            if not self._resumable:
                return
            stop.wait(RESTART_AFTER_S)

    def _follow(self, stop: Event, heartbeat: Heartbeat) -> None:
        heartbeat.beat()
        for event in self._source.events(stop):
            if isinstance(event, Health):
                self._change(event.problem)
            else:
                if self._source.live:
                    self._last_frame_at = event.captured_at
                heartbeat.rest()
                self._put(event)
            heartbeat.beat()

    def _change(self, problem: str | None) -> None:
        if self._has_reported and problem == self.problem:
            return
        self.problem, self._has_reported = problem, True
        level = logging.WARNING if problem else logging.INFO
        log.log(level, "camera %s: %s", self._camera, problem or "delivering")
        # A timeout tells late: the product went unseen from the last frame on.
        self._report(problem, (self._last_frame_at if problem else None) or time.time())
