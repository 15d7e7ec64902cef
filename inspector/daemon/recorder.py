"""The steps that need each camera's frames in order, which the workers cannot give."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Lock

from inspector.adapters.events import Emit, Recorded
from inspector.config import Settings
from inspector.daemon.committer import Committer
from inspector.daemon.drift import DriftWatch
from inspector.daemon.frame_queue import Frame, FrameQueue, Job
from inspector.detection.result import Verdict
from inspector.line.gaps import GapTracker
from inspector.line.line import Line
from inspector.messages import Alert, GapCause, Message
from inspector.store.archive import Archive, Evidence
from inspector.store.database import Batch, Store
from inspector.store.reserve import Reserve
from inspector.system.heartbeat import Heartbeat
from inspector.worker import InspectedPage

TICK_S = 0.25
BATCH_S = 0.03
JUST_BEFORE_S = 1e-4


class Recorder:
    """One thread runs it; the other methods are for any. The lock guards all that it owns."""

    def __init__(
        self, settings: Settings, live: Collection[str], store: Store, archive: Archive, emit: Emit
    ) -> None:
        self._live_cameras = live
        self._archive = archive
        self._emit = emit
        reserve = Reserve(settings.state_dir)
        self.committer = Committer(store, reserve, live)
        # What a full disk left of the last run. It may end gaps that the store has as open.
        left = Batch(messages=reserve.open())
        if left.messages:
            emit(Recorded(messages=list(left.messages), is_stored=self.committer.commit(left)))
        self._drift = DriftWatch(settings.cameras, has_reels=bool(settings.line))
        self._gaps = GapTracker(settings.station, store.open_gaps())
        self._picture_writers = ThreadPoolExecutor(settings.worker_count, "pictures")
        self._health_changes: list[tuple[str, str | None, float]] = []
        self._lock = Lock()
        self.line = Line(settings, store, self._gaps, time.time()) if settings.line else None
        # Files wait for the daemon, but product passes a live camera unseen.
        for camera, at in store.last_frames().items():
            if camera in live:
                self._gaps.begin(camera, GapCause.DAEMON_DOWN, "the daemon was not running", at)

    def note_health(self, camera: str, problem: str | None, since: float) -> None:
        self._health_changes.append((camera, problem, since))

    def frame_of(self, inspected: InspectedPage) -> Frame:
        """Without the pixels that no alert will need."""
        (page, found, result), image = inspected, inspected.page.image
        may_alert = found.verdict is Verdict.DEFECT or self._drift.may_report(result.camera, found)
        size = None if page.image is None else (page.image.shape[1], page.image.shape[0])
        return Frame(result, replace(found, mask=None), size, image if may_alert else None)

    def change_reels(self, change: Callable[[Line], None]) -> None:
        """Durable on return. Raises `ValueError` if refused."""
        with self._lock:
            if self.line is None:
                raise ValueError("reels need a [line] table in the settings")
            if self.committer.held is not None:
                raise ValueError("the store cannot commit")
            change(self.line)
            if not self._commit(Batch(), Recorded()):
                raise ValueError("the store cannot commit; the change holds, but only in memory")

    def run(self, queue: FrameQueue, heartbeat: Heartbeat) -> None:
        """Until the queue is drained. Whatever finished meanwhile is one transaction."""
        with self._picture_writers:
            while (jobs := self._next_jobs(queue)) is not None:
                heartbeat.beat()
                if self.line and jobs:
                    self.line.positions.wait_for(max(job.capture.captured_at for job in jobs))
                with self._lock:
                    self._record(jobs, queue.busy_cameras())
            with self._lock:
                self._record([], [], closing=True)

    def _next_jobs(self, queue: FrameQueue) -> list[Job] | None:
        if self.committer.is_full:
            time.sleep(TICK_S)
            return []
        if queue.has_backlog():  # Frames are late anyway, and fewer commits help them catch up.
            time.sleep(BATCH_S)
        return queue.collect(TICK_S)

    def _record(self, jobs: list[Job], busy: list[str], *, closing: bool = False) -> None:
        batch, event = Batch(), Recorded()
        while self._health_changes:
            camera, problem, since = self._health_changes.pop(0)
            if problem is None:
                self._gaps.end(camera, GapCause.CAMERA_DOWN, since)
            else:
                self._gaps.begin(camera, GapCause.CAMERA_DOWN, problem, since)
        alerting = [each for job in jobs for each in self._review(job, batch, event)]
        for alerts, evidence, seconds in self._picture_writers.map(self._with_pictures, alerting):
            batch.messages += alerts
            batch.thumbnails |= zip((a.id for a in alerts), evidence.close_ups, strict=False)
            event.stage_seconds.append(("archive", seconds))
            event.pictures_lost += evidence.problem is not None
        if self.line:
            self.line.settle(time.time(), busy, closing=closing)
        self._commit(batch, event, closing=closing)

    def _review(self, job: Job, batch: Batch, event: Recorded) -> list[tuple[Frame, list[Alert]]]:
        """Gives the frames that raise alerts."""
        camera, capture, alerting = job.camera, job.capture, []
        if job.dropped_before:
            reason = "frames came faster than they could be inspected"
            self._gaps.begin(camera, GapCause.FRAMES_DROPPED, reason, *job.dropped_before)
        if missed := capture.missed_before:
            reason = "the camera lost frames"
            self._gaps.begin(camera, GapCause.FRAMES_DROPPED, reason, capture.captured_at, missed)
        if capture.follows_loss:
            reason = "the file was written again before it was read, so frames may be lost"
            self._gaps.begin(
                camera, GapCause.FRAMES_DROPPED, reason, capture.captured_at - JUST_BEFORE_S
            )
        reel = self.line.reel_at(capture.captured_at).id if self.line and job.frames else None
        all_inspected = True
        for page, frame in enumerate(job.frames):
            found, warning = self._drift.review(camera, reel, frame.result.recipe, frame.inspection)
            result = frame.result.revised(found, warning)
            self._gaps.review(result)
            if self.line:
                lost = 0 if page else job.lost_before
                result, alerts = self.line.review(result, found, frame.size, lost, time.time())
            else:
                alerts = [Alert.about(result)] if result.verdict is Verdict.DEFECT else []
            if alerts:
                alerting.append((frame._replace(inspection=found), alerts))
            all_inspected &= result.verdict is not Verdict.NOT_INSPECTED
            batch.results.append(result)
            event.arrivals.append(capture.arrived)
        if camera in self._live_cameras:
            batch.last_frames[camera] = capture.captured_at
        if capture.mark:
            batch.done.append((camera, capture.mark))
        if capture.committed:
            batch.after_commit.append(partial(capture.committed, all_inspected))
        return alerting

    def _with_pictures(
        self, raised: tuple[Frame, list[Alert]]
    ) -> tuple[list[Message], Evidence, float]:
        """The alerts of one frame share its pictures, and each has its own close-up."""
        (frame, alerts), evidence, began = raised, Evidence(), time.monotonic()
        if frame.image is not None:
            shown = [alert.regions for alert in alerts]
            evidence = self._archive.keep(frame.result.id, frame.image, frame.inspection, shown)
        paths = {"image": evidence.image, "overlay": evidence.overlay}
        return [a.model_copy(update=paths) for a in alerts], evidence, time.monotonic() - began

    def _commit(self, batch: Batch, event: Recorded, *, closing: bool = False) -> bool:
        if self.line:
            batch.line, messages, event.metres = self.line.drain()
            batch.messages += messages
        batch.messages += self._gaps.take_news(closing=closing)
        batch.open_gaps = event.open_gaps = self._gaps.open_gaps()
        event.results, event.messages = list(batch.results), list(batch.messages)
        began = time.monotonic()
        event.is_stored = self.committer.commit(batch, closing=closing)
        if not batch.is_empty:
            event.stage_seconds.append(("store", time.monotonic() - began))
        self._emit(event)
        return event.is_stored
