"""The recorder's steps for a continuous product."""

import time
from collections.abc import Collection

from inspector.config import Settings
from inspector.config.line import LineSettings
from inspector.daemon.archivist import Archivist
from inspector.daemon.conveyor import Frame
from inspector.daemon.gaps import GapTracker
from inspector.line.follower import Follower, Metres
from inspector.line.ledger import Ledger
from inspector.messages import Alert, GapCause, Result
from inspector.outputs.metrics import Metrics
from inspector.store.archive import Archive, Evidence
from inspector.store.batch import Batch
from inspector.store.database import Store, StoreError

_REASONS = {
    GapCause.TOO_FAST: "the line moves further between frames than the camera sees",
    GapCause.NO_FRAMES: "the line moved on, and no frame came",
    GapCause.POSITION_UNKNOWN: "no usable reading of the line's speed or length",
}
"""The gaps that only the line can notice."""


class LineRecorder:
    """For one thread at a time."""

    def __init__(
        self,
        settings: Settings,
        line: LineSettings,
        live_cameras: Collection[str],
        store: Store,
        archive: Archive,
        gaps: GapTracker,
        metrics: Metrics,
    ) -> None:
        self._store = store
        self._archivist = Archivist(archive, metrics)
        self._gaps = gaps
        self._metrics = metrics
        ledger = Ledger(settings, line, *store.line_state())
        self.follower = Follower(line, ledger, live_cameras, self._is_known_reel, time.time())
        self._counted = dict.fromkeys(settings.cameras, Metres(0, 0, 0))

    def review(self, result: Result, frame: Frame | None, lost_before: int, batch: Batch) -> Result:
        size = frame.size if frame else None
        result, alerts = self.follower.review(result, size, lost_before, time.time())
        self._report_misses()
        for cause in _REASONS:  # A hole before the next frame continues the gap.
            self._gaps.end(result.camera, cause, result.captured_at.timestamp())
        self._metrics.position.labels(result.camera).set(result.position_m or 0)
        if result.diameter_mm:
            self._metrics.diameter.labels(result.camera).set(result.diameter_mm / 1000)
        if alerts:
            self._raise(alerts, frame, batch)
        return result

    def finish(self, batch: Batch, busy: Collection[str], *, closing: bool) -> None:
        self.follower.settle(time.time(), busy, closing=closing)
        self._report_misses()
        self.drain(batch)
        counters = self._metrics.inspected, self._metrics.missed, self._metrics.affected
        for camera, totals in self.follower.totals.items():
            for counter, new, old in zip(counters, totals, self._counted[camera], strict=True):
                counter.labels(camera).inc(new - old)
            self._counted[camera] = totals

    def drain(self, batch: Batch) -> None:
        batch.line, letters = self.follower.ledger.drain()
        batch.letters += letters

    def _is_known_reel(self, reel_id: str) -> bool:
        try:
            return self._store.has_reel(reel_id)
        except StoreError:  # Inspection goes on, and commands are refused meanwhile.
            return False

    def _report_misses(self) -> None:
        for camera, reel, hole in self.follower.take_misses():
            if reason := _REASONS.get(hole.cause):
                self._gaps.begin(camera, hole.cause, reason, hole.since)
                self._gaps.end(camera, hole.cause, hole.until)
            self._gaps.measure(camera, hole.cause, reel, hole.span)

    def _raise(self, alerts: list[Alert], frame: Frame | None, batch: Batch) -> None:
        """The alerts of one frame share its pictures, and each has its own close-up."""
        evidence, close_ups = (
            self._archivist.keep(alerts[0].result_id, *frame.picture, alerts)
            if frame and frame.picture
            else (Evidence(), {})
        )
        for alert in alerts:
            pictures = {"image": evidence.image, "overlay": evidence.overlay}
            batch.letters.append(alert.model_copy(update=pictures))
            batch.thumbnails[alert.id] = close_ups.get(alert.id, evidence.thumbnail)
            self._metrics.defects.labels(alert.camera).inc()
