"""What the daemon's threads do: feed, inspect, record, tidy."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from threading import Event

from inspector.batch import inspect_page
from inspector.config import FolderCamera, GenicamCamera, Settings, SimulatorCamera, VideoCamera
from inspector.daemon.commands.actions import Actions
from inspector.daemon.commands.desk import Desk
from inspector.daemon.commands.teacher import Teacher
from inspector.daemon.complaints import Complaint
from inspector.daemon.conveyor import Conveyor, Job
from inspector.daemon.feeder import Feeder
from inspector.daemon.line_link import LineLink
from inspector.daemon.pulse import Pulse
from inspector.daemon.recorder import Recorder
from inspector.daemon.reloading import reload_settings
from inspector.daemon.switchboard import Switchboard
from inspector.detection.result import Inspection
from inspector.messages import CameraStatus, Result, id_from
from inspector.outputs.metrics import Metrics
from inspector.outputs.mqtt import Publisher
from inspector.outputs.web import HealthReport, Monitor
from inspector.sources.folder import FolderSource
from inspector.sources.images import Page
from inspector.sources.protocol import Capture, Source
from inspector.sources.simulator import SimulatorSource
from inspector.sources.video import RecordingSource, StreamSource
from inspector.store.archive import Archive
from inspector.store.commands import SwitchLog
from inspector.store.database import Store, StoreError
from inspector.store.retention import enforce_limits

TIDY_EVERY_S = 5.0


def _make_source(name: str, settings: Settings, store: Store) -> Source:
    camera = settings.cameras[name]
    if isinstance(camera, FolderCamera):
        return FolderSource(camera, partial(store.done_files, name))
    if isinstance(camera, GenicamCamera):
        from inspector.sources.genicam import GenicamSource  # It needs an extra.

        return GenicamSource(camera)
    if isinstance(camera, SimulatorCamera):
        return SimulatorSource(camera)
    return StreamSource(camera) if camera.is_live else RecordingSource(camera)


class Pipeline:
    def __init__(self, settings: Settings, store: Store, workers: int) -> None:
        cameras = settings.cameras
        self._settings = settings
        self._store = store
        self._sources = {name: _make_source(name, settings, store) for name in cameras}
        self.switchboard = Switchboard(settings, SwitchLog(store))
        self._teacher = Teacher(self.switchboard)
        self._archive = Archive(settings.state_dir, settings.storage)
        self._statuses: dict[str, CameraStatus] = {}
        self.conveyor = Conveyor(cameras, depth=max(8, 2 * workers))
        self.publisher = Publisher(settings.mqtt, settings.station, store)
        self.metrics = Metrics(cameras)
        self.metrics.mqtt_connected.set_function(lambda: self.publisher.connected)
        self.metrics.outbox_pending.set_function(lambda: self.publisher.pending)
        self.metrics.store_failing.set_function(lambda: store.problem is not None)
        self.metrics.archive_size.set_function(self._archive.size_bytes)
        self.metrics.disk_free.set_function(self._archive.free_bytes)
        self.monitor = Monitor(cameras, settings.http.stale_s)
        live = {name for name, source in self._sources.items() if source.live}
        self._recorder = Recorder(
            settings, live, store, self._archive, self.publisher, self.metrics, self.monitor
        )
        self.links: dict[str, Desk | LineLink] = {}
        """What listens to the broker, by the name of its thread."""
        line = self._recorder.line
        if line is not None:
            self.links["line"] = LineLink(line, self._sources.values(), settings.mqtt, store.token)
        if settings.commands.enabled:
            actions = Actions(self.switchboard, self._teacher, line)
            self.links["commands"] = Desk(settings, store, actions)
        self._video_broke_off = False
        for name in cameras:
            self._set_status(name, "starting")

    @property
    def left_work_undone(self) -> bool:
        """Whether a video broke off, or records have not reached the store."""
        return self._video_broke_off or self._recorder.committer.held is not None

    def warm_up(self) -> None:
        for camera in self._sources:
            self.switchboard.setup(camera, time.time()).detector.warm_up()

    def reload(self, read: Callable[[], Settings]) -> None:
        reload_settings(self.switchboard, read)
        if line := self._recorder.line:
            line.note_settings(self.switchboard.settings)

    def health(self, hanging: list[str]) -> HealthReport:
        problems = [f"the {name} thread hangs" for name in hanging]
        if problem := self._store.problem:
            problems.append(f"the store cannot commit: {problem}")
        return HealthReport(
            healthy=not problems,
            problems=problems,
            cameras_up={name: status.up for name, status in self._statuses.items()},
            mqtt_connected=self.publisher.connected,
            outbox_pending=self.publisher.pending,
        )

    def feed(self, camera: str, stop: Event, pulse: Pulse) -> None:
        """One thread per camera, until `stop` is set or the source ends."""
        source, settings = self._sources[camera], self._settings.cameras[camera]

        def put(capture: Capture) -> None:
            if self.conveyor.put(camera, capture, live=source.live):
                self.metrics.dropped.labels(camera).inc()

        def report(problem: str | None, since: float) -> None:
            self._recorder.note_health(camera, problem, since)
            self._set_status(camera, problem)

        if isinstance(settings, VideoCamera):
            pulse.patience_s += 2 * settings.timeout_s  # To open it, and to read.
        is_recording = isinstance(settings, VideoCamera) and not settings.is_live
        feeder = Feeder(camera, source, put, report, resumable=not is_recording)
        feeder.run(stop, pulse)
        if is_recording and feeder.problem:
            self._video_broke_off = True
        else:
            self._set_status(camera, "stopped" if stop.is_set() else "the video has ended")

    def inspect(self, pulse: Pulse) -> None:
        """Any number of threads, until the conveyor is closed."""
        while job := self.conveyor.take():
            self.conveyor.finish(job, list(self._results(job, pulse)))
            pulse.rest()

    def record(self, pulse: Pulse) -> None:
        """One thread, until the conveyor is drained."""
        self._recorder.run(self.conveyor, pulse)

    def tidy(self, stop: Event, pulse: Pulse) -> None:
        """One thread, until `stop` is set."""
        complaint = Complaint()
        while not stop.is_set():
            try:
                enforce_limits(
                    self._settings.storage, self._store, self._archive, time.time(), pulse.beat
                )
            except (OSError, StoreError) as error:
                complaint.make(f"cannot delete old pictures or results: {error}")
            pulse.rest()
            stop.wait(TIDY_EVERY_S)

    def _results(self, job: Job, pulse: Pulse) -> Iterator[Result]:
        pulse.beat()
        asked = time.perf_counter()
        for page in job.capture.load():  # Each page is decoded when it is asked for.
            self.metrics.stages.labels("decode").observe(time.perf_counter() - asked)
            yield self._result(job, page)
            pulse.beat()
            asked = time.perf_counter()

    def _result(self, job: Job, page: Page) -> Result:
        detector, recipe_name, refusal = self.switchboard.setup(job.camera, job.capture.captured_at)
        if page.image is not None:
            self._teacher.offer(job.camera, job.capture.captured_at, page.name, page.image)
        inspection = Inspection.refused(refusal) if refusal else inspect_page(detector, page)
        for stage, seconds in inspection.stage_seconds.items():
            self.metrics.stages.labels(stage).observe(seconds)
        result = Result.of(
            inspection,
            station=self._settings.station,
            camera=job.camera,
            frame=page.name,
            captured_at=job.capture.captured_at,
            algorithm=detector.algorithm.name,
            recipe=recipe_name,
            latency_s=time.monotonic() - job.capture.arrived,
        )
        if mark := job.capture.mark:
            # A file whose alert left while the store was failing is inspected again after a crash.
            facts = self._store.token, job.camera, *mark, page.name, result.score, result.reason
            result = result.model_copy(update={"id": id_from(*facts)})
        self.monitor.offer(result, page.image)
        if page.image is not None:
            self._recorder.hand_over(job, result, page.image, inspection)
        return result

    def _set_status(self, camera: str, problem: str | None) -> None:
        status = self._statuses[camera] = CameraStatus(
            station=self._settings.station, camera=camera, up=problem is None, reason=problem
        )
        self.metrics.camera_up.labels(camera).set(status.up)
        self.monitor.note_status(status)
        self.publisher.publish_status(status)
