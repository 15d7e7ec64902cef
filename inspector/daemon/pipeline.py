"""What the daemon's threads do: feed, inspect, record."""

import logging
import time
from collections.abc import Iterator
from functools import partial
from threading import Event

from inspector.batch import inspect_page
from inspector.config import FolderCamera, Settings, SimulatorCamera
from inspector.daemon.cable_memory import CableMemory
from inspector.daemon.conveyor import Conveyor, Job
from inspector.detection.result import Verdict
from inspector.messages import Alert, CameraStatus, Result
from inspector.outputs.metrics import Metrics
from inspector.outputs.mqtt import Publisher
from inspector.outputs.web import HealthReport
from inspector.sources.folder import FolderSource
from inspector.sources.protocol import Health, Source
from inspector.sources.simulator import SimulatorSource
from inspector.sources.video import RecordingSource, StreamSource
from inspector.store.database import Store

log = logging.getLogger(__name__)

STALLED_AFTER_S = 60.0


def _make_source(name: str, settings: Settings, store: Store) -> Source:
    camera = settings.cameras[name]
    if isinstance(camera, FolderCamera):
        return FolderSource(camera, partial(store.is_done, name))
    if isinstance(camera, SimulatorCamera):
        return SimulatorSource(camera)
    return StreamSource(camera) if camera.is_live else RecordingSource(camera)


class Pipeline:
    def __init__(self, settings: Settings, store: Store, workers: int) -> None:
        cameras = settings.cameras
        self._settings = settings
        self._store = store
        self._sources = {name: _make_source(name, settings, store) for name in cameras}
        self._detectors = {name: settings.detector(name) for name in cameras}
        self._cables = CableMemory(cameras, store.cable_cameras())
        self._statuses: dict[str, CameraStatus] = {}
        self.conveyor = Conveyor(cameras, depth=max(8, 2 * workers))
        self.publisher = Publisher(settings.mqtt, settings.station, store)
        self.metrics = Metrics(cameras)
        self.metrics.mqtt_connected.set_function(lambda: self.publisher.connected)
        self.metrics.outbox_pending.set_function(lambda: store.pending)
        for name in cameras:
            self._set_status(name, "starting")

    def warm_up(self) -> None:
        for detector in self._detectors.values():
            detector.warm_up()

    def health(self) -> HealthReport:
        return HealthReport(
            healthy=self.conveyor.longest_wait_s() < STALLED_AFTER_S,
            cameras_up={name: status.up for name, status in self._statuses.items()},
            mqtt_connected=self.publisher.connected,
            outbox_pending=self._store.pending,
        )

    def feed(self, camera: str, stop: Event) -> None:
        """One thread per camera, until `stop` is set or the source ends."""
        source = self._sources[camera]
        for event in source.events(stop):
            if not isinstance(event, Health):
                if self.conveyor.put(camera, event, live=source.live):
                    self.metrics.dropped.labels(camera).inc()
            elif event.problem != self._statuses[camera].reason:
                level = logging.WARNING if event.problem else logging.INFO
                log.log(level, "camera %s: %s", camera, event.problem or "delivering")
                self._set_status(camera, event.problem)
        self._set_status(camera, "stopped" if stop.is_set() else "the video has ended")

    def inspect(self) -> None:
        """Any number of threads, until the conveyor is closed."""
        while job := self.conveyor.take():
            self.conveyor.finish(job, list(self._results(job)))

    def record(self) -> None:
        """One thread, until the conveyor is drained. Commits in batches."""
        while jobs := self.conveyor.collect():
            # Here, and not on the workers, each camera's frames are in order.
            for job in jobs:
                job.results = [self._cables.review(result) for result in job.results or ()]
            results = [result for job in jobs for result in job.results or ()]
            alerts = [Alert.about(each) for each in results if each.verdict is Verdict.DEFECT]
            done = [(job.camera, job.capture.mark) for job in jobs if job.capture.mark]
            with self.metrics.stages.labels("store").time():
                self._store.record(results, alerts, done, self._cables.cameras)
            for job in jobs:
                for result in job.results or ():
                    self.metrics.frames.labels(result.camera, result.verdict).inc()
                    self.metrics.latency.observe(time.monotonic() - job.capture.arrived)
            for alert in alerts:
                self.metrics.defects.labels(alert.camera).inc()
            self.publisher.publish_results(results)

    def _results(self, job: Job) -> Iterator[Result]:
        with self.metrics.stages.labels("decode").time():
            pages = job.capture.load()
        for page in pages:
            inspection = inspect_page(self._detectors[job.camera], page)
            for stage, seconds in inspection.stage_seconds.items():
                self.metrics.stages.labels(stage).observe(seconds)
            yield Result.of(
                inspection,
                station=self._settings.station,
                camera=job.camera,
                frame=page.name,
                captured_at=job.capture.captured_at,
                algorithm=self._settings.algorithm.name,
                recipe=self._settings.recipe_name(job.camera),
                latency_s=time.monotonic() - job.capture.arrived,
            )

    def _set_status(self, camera: str, problem: str | None) -> None:
        status = self._statuses[camera] = CameraStatus(
            station=self._settings.station, camera=camera, up=problem is None, reason=problem
        )
        self.metrics.camera_up.labels(camera).set(status.up)
        self.publisher.publish_status(status)
