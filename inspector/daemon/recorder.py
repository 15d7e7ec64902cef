"""The steps that need each camera's frames in order, which the workers cannot give."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from threading import Lock

from inspector.config import Settings
from inspector.daemon.archivist import Archivist
from inspector.daemon.committer import Committer
from inspector.daemon.conveyor import Conveyor, Frame, Job
from inspector.daemon.drift import DriftWatch
from inspector.daemon.gaps import GapTracker
from inspector.daemon.line_control import LineControl
from inspector.daemon.line_recorder import LineRecorder
from inspector.daemon.pulse import Pulse
from inspector.detection.result import Image, Inspection, Verdict
from inspector.messages import Alert, GapCause, Result
from inspector.outputs.metrics import Metrics
from inspector.outputs.mqtt import Publisher
from inspector.outputs.web import Monitor
from inspector.store.archive import Archive, Evidence
from inspector.store.batch import Batch
from inspector.store.database import Store

TICK_S = 0.25
BATCH_S = 0.03


class Recorder:
    def __init__(
        self,
        settings: Settings,
        live_cameras: Collection[str],
        store: Store,
        archive: Archive,
        publisher: Publisher,
        metrics: Metrics,
        monitor: Monitor,
    ) -> None:
        self._cameras = settings.cameras
        self._live_cameras = live_cameras
        self._archivist = Archivist(archive, metrics)
        self._publisher = publisher
        self._metrics = metrics
        self._monitor = monitor
        self.committer = Committer(store, publisher, metrics)
        self._drift = DriftWatch(settings.cameras, has_reels=bool(settings.line))
        self._gaps = GapTracker(settings.station, store.open_gaps())
        self._health_changes: SimpleQueue[tuple[str, str | None, float]] = SimpleQueue()
        self._lock = Lock()
        self.line: LineControl | None = None
        self._line: LineRecorder | None = None
        if line := settings.line:
            self._line = LineRecorder(
                settings, line, live_cameras, store, archive, self._gaps, metrics
            )
            self.line = LineControl(line, self._line.follower, self._change_reels, metrics)
        # Files wait for the daemon, but product passes a live camera unseen.
        for camera, at in store.last_frames().items():
            if camera in live_cameras:
                self._begin_outage(camera, GapCause.DAEMON_DOWN, "the daemon was not running", at)

    def note_health(self, camera: str, problem: str | None, since: float) -> None:
        """For any thread."""
        self._health_changes.put((camera, problem, since))

    def hand_over(self, job: Job, result: Result, image: Image, inspection: Inspection) -> None:
        """For any thread: leave with the job what the recorder needs of this frame."""
        job.inspections[result.id] = replace(inspection, mask=None)
        may_alert = self._drift.may_report(job.camera, inspection)
        if self._line:
            optics = self._line.follower.ledger.optics[job.camera]
            may_alert |= result.verdict is Verdict.DEFECT or optics.diameter_score(result) > 1
        elif result.verdict is Verdict.DEFECT:  # It will alert, and workers archive side by side.
            job.evidence[result.id], _ = self._archivist.keep(result.id, image, inspection)
            may_alert = False
        size = image.shape[1], image.shape[0]
        job.frames[result.id] = Frame(size, (image, inspection) if may_alert else None)

    def run(self, conveyor: Conveyor, pulse: Pulse) -> None:
        """Until the conveyor is drained. Whatever finished meanwhile is one transaction."""
        while (jobs := self._next_jobs(conveyor)) is not None:
            pulse.beat()
            if self.line and jobs:
                self.line.wait_for_position(max(job.capture.captured_at for job in jobs))
            with self._lock:
                self._record(jobs, conveyor.busy_cameras())
        with self._lock:
            self._record([], [], closing=True)

    def _change_reels(self, change: Callable[[], None]) -> None:
        with self._lock:
            if self.committer.held is not None:
                raise ValueError("the store cannot commit")
            change()
            batch = Batch(open_gaps=self._gaps.open_gaps())
            if self._line:
                self._line.drain(batch)
            self.committer.commit(batch)
            if self.committer.held is not None:
                raise ValueError("the store cannot commit; the change holds, but only in memory")

    def _begin_outage(self, camera: str, cause: GapCause, reason: str, since: float) -> None:
        self._gaps.begin(camera, cause, reason, since)
        if self._line:
            self._line.follower.note_outage(camera, cause, since)

    def _next_jobs(self, conveyor: Conveyor) -> list[Job] | None:
        if self.committer.is_full:
            time.sleep(TICK_S)
            return []
        if conveyor.has_backlog():  # Frames are late anyway, and fewer commits help them catch up.
            time.sleep(BATCH_S)
        return conveyor.collect(TICK_S)

    def _record(self, jobs: list[Job], busy: list[str], *, closing: bool = False) -> None:
        batch = Batch()
        self._follow_health()
        for job in jobs:
            self._review(job, batch)
        if self._line:
            self._line.finish(batch, busy, closing=closing)
        batch.letters += self._gaps.take_news(closing=closing)
        batch.open_gaps = self._gaps.open_gaps()
        self.committer.commit(batch, closing=closing)
        results = [result for job in jobs for result in job.results or ()]
        self._publisher.publish_results(results)
        self._monitor.show(results, batch.open_gaps)
        self._count(jobs, batch)

    def _follow_health(self) -> None:
        for _ in range(self._health_changes.qsize()):
            camera, problem, since = self._health_changes.get()
            if problem is None:
                self._gaps.end(camera, GapCause.CAMERA_DOWN, since)
            else:
                self._begin_outage(camera, GapCause.CAMERA_DOWN, problem, since)

    def _review(self, job: Job, batch: Batch) -> None:
        if job.dropped_before:
            reason = "frames came faster than they could be inspected"
            self._gaps.begin(job.camera, GapCause.FRAMES_DROPPED, reason, *job.dropped_before)
        if missed := job.capture.missed_before:
            reason, at = "the camera lost frames", job.capture.captured_at
            self._gaps.begin(job.camera, GapCause.FRAMES_DROPPED, reason, at, missed)
            self._metrics.dropped.labels(job.camera).inc(missed)
        results = job.results = job.results or []
        for page, result in enumerate(results):
            result = results[page] = self._with_drift(job, result)
            self._gaps.review(result)
            if self._line:
                frame, lost = job.frames.pop(result.id, None), 0 if page else job.lost_before
                results[page] = self._line.review(result, frame, lost, batch)
            elif result.verdict is Verdict.DEFECT:
                self._raise_alert(job, result, batch)
        batch.results += results
        if job.camera in self._live_cameras:
            batch.last_frames[job.camera] = job.capture.captured_at
        if job.capture.mark:
            batch.done.append((job.camera, job.capture.mark))
        if job.capture.committed:
            all_inspected = all(each.verdict is not Verdict.NOT_INSPECTED for each in results)
            batch.after_commit.append(partial(job.capture.committed, all_inspected))

    def _with_drift(self, job: Job, result: Result) -> Result:
        if (seen := job.inspections.pop(result.id, None)) is None:
            return result
        reel = self._line.follower.reel_at(job.capture.captured_at).id if self._line else None
        inspection, warning = self._drift.review(job.camera, reel, result.recipe, seen)
        self._metrics.note_picture(job.camera, inspection, drifting=warning is not None)
        if inspection is not seen and (frame := job.frames[result.id]).picture:
            job.frames[result.id] = frame._replace(picture=(frame.picture[0], inspection))
        return result.revised(inspection, warning) if warning or inspection is not seen else result

    def _raise_alert(self, job: Job, result: Result, batch: Batch) -> None:
        evidence = job.evidence.get(result.id, Evidence())
        if (frame := job.frames.pop(result.id, None)) and frame.picture:
            evidence, _ = self._archivist.keep(result.id, *frame.picture)
        alert = Alert.about(result, evidence.image, evidence.overlay)
        batch.letters.append(alert)
        batch.thumbnails[alert.id] = evidence.thumbnail
        self._metrics.defects.labels(alert.camera).inc()

    def _count(self, jobs: list[Job], batch: Batch) -> None:
        for job in jobs:
            for result in job.results or ():
                self._metrics.frames.labels(result.camera, result.verdict).inc()
                self._metrics.latency.observe(time.monotonic() - job.capture.arrived)
        for camera in self._cameras:
            self._metrics.open_gaps.labels(camera).set(
                sum(gap.camera == camera for gap in batch.open_gaps)
            )
