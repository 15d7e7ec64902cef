"""The daemon's parts wired together, and what its threads do: feed, inspect, record, tidy."""

import logging
import time
from collections.abc import Callable
from functools import partial
from threading import Event

from inspector.adapters import events
from inspector.adapters.metrics import Metrics
from inspector.adapters.mqtt.commands import CommandSubscriber
from inspector.adapters.mqtt.publisher import Publisher
from inspector.adapters.mqtt.readings import ReadingSubscriber
from inspector.adapters.web import HealthReport, Monitor
from inspector.config import FolderCamera, GenicamCamera, Settings, SimulatorCamera, VideoCamera
from inspector.control.dispatcher import Dispatcher
from inspector.control.reloading import reload_settings
from inspector.control.setups import CameraSetups
from inspector.control.teacher import Teacher
from inspector.daemon.camera_reader import CameraReader
from inspector.daemon.frame_queue import FrameQueue
from inspector.daemon.recorder import Recorder
from inspector.messages import CameraStatus
from inspector.sources.folder import FolderSource
from inspector.sources.genicam import GenicamSource
from inspector.sources.protocol import Capture, Source
from inspector.sources.simulator import SimulatorSource
from inspector.store.archive import Archive
from inspector.store.commands import CommandLog, SwitchLog
from inspector.store.database import Store, StoreError
from inspector.store.retention import enforce_limits, warnings_about
from inspector.system.heartbeat import Heartbeat
from inspector.worker import inspect_capture

log = logging.getLogger(__name__)

TIDY_EVERY_S = 5.0


def _make_source(name: str, settings: Settings, store: Store) -> Source:
    camera = settings.cameras[name]
    if isinstance(camera, FolderCamera):
        return FolderSource(camera, partial(store.done_files, name))
    if isinstance(camera, GenicamCamera):
        return GenicamSource(camera)
    if isinstance(camera, SimulatorCamera):
        return SimulatorSource(camera)
    from inspector.sources.video import RecordingSource, StreamSource  # FFmpeg is slow to load.

    if camera.is_live:
        return StreamSource(camera)
    return RecordingSource(camera, keeps_time=bool(settings.line and settings.line.speed_m_min))


class Pipeline:
    def __init__(self, settings: Settings, store: Store, workers: int) -> None:
        cameras = settings.cameras
        self._settings = settings
        self._store = store
        self._sources = {name: _make_source(name, settings, store) for name in cameras}
        self._setups = CameraSetups(settings, SwitchLog(store))
        self._teacher = Teacher(self._setups)
        self._archive = Archive(settings.state_dir, settings.storage)
        self._cameras_up: dict[str, bool] = {}
        self.queue = FrameQueue(cameras, depth=max(8, 2 * workers))
        self.publisher = Publisher(settings.mqtt, settings.station, store)
        self.monitor = Monitor(cameras, settings.http.stale_s)
        self.metrics = Metrics(cameras)
        self.metrics.mqtt_connected.set_function(lambda: self.publisher.connected)
        self.metrics.outbox_pending.set_function(lambda: self.publisher.pending)
        self.metrics.outbox_oldest.set_function(lambda: self.publisher.oldest_age_s)
        self.metrics.store_rebuilds.set_function(lambda: len(store.incidents))
        self.metrics.store_failing.set_function(lambda: store.problem is not None)
        self.metrics.archive_size.set_function(self._archive.size_bytes)
        self.metrics.disk_free.set_function(self._archive.free_bytes)
        self._adapters = [self.publisher.handle, self.monitor.handle, self.metrics.handle]
        live = {name for name, source in self._sources.items() if source.live}
        self._recorder = Recorder(settings, live, store, self._archive, self._emit)
        self.dispatcher = Dispatcher(
            self._setups, self._teacher, self._recorder.change_reels, CommandLog(store)
        )
        self.subscribers: dict[str, CommandSubscriber | ReadingSubscriber] = {}
        """By the name of their thread."""
        if (line := self._recorder.line) and line.positions.topic:
            sources, ignored = self._sources.values(), self.metrics.bad_readings.inc
            self.subscribers["line"] = ReadingSubscriber(
                line.positions, sources, settings.mqtt, store.token, ignored
            )
        if settings.commands.enabled:
            self.subscribers["commands"] = CommandSubscriber(settings, store.token, self.dispatcher)
        self._video_broke_off = False
        for name in cameras:
            self._set_status(name, "starting")

    @property
    def left_work_undone(self) -> bool:
        """Whether a video broke off, or records have not reached the store."""
        return self._video_broke_off or self._recorder.committer.held is not None

    def warm_up(self) -> None:
        for camera in self._sources:
            self._setups.setup(camera, time.time()).detector.warm_up()

    def reload(self, read: Callable[[], Settings]) -> None:
        reload_settings(self._setups, read)
        if line := self._recorder.line:
            line.note_settings(self._setups.settings)

    def health(self, hanging: list[str]) -> HealthReport:
        problems = [f"the {name} thread hangs" for name in hanging]
        if problem := self._store.problem:
            problems.append(f"the store cannot commit: {problem}")
        warnings = self._store.incidents[-1:]
        warnings += warnings_about(self._settings.storage, self._store, self._archive)
        if self.publisher.refusal:
            warnings.append(f"the broker does not take alerts: {self.publisher.refusal}")
        return HealthReport(
            warnings=warnings,
            outbox_oldest_s=round(self.publisher.oldest_age_s, 1),
            healthy=not problems,
            problems=problems,
            cameras_up=self._cameras_up,
            mqtt_connected=self.publisher.connected,
            outbox_pending=self.publisher.pending,
        )

    def feed(self, camera: str, stop: Event, heartbeat: Heartbeat) -> None:
        """One thread per camera, until `stop` is set or the source ends."""
        source, settings = self._sources[camera], self._settings.cameras[camera]

        def put(capture: Capture) -> None:
            if (
                lost := self.queue.put(camera, capture, live=source.live and not capture.waits)
                + capture.missed_before
            ):
                self.metrics.dropped.labels(camera).inc(lost)

        def report(problem: str | None, since: float) -> None:
            self._recorder.note_health(camera, problem, since)
            self._set_status(camera, problem)

        if isinstance(settings, VideoCamera | GenicamCamera):
            heartbeat.allow(2 * settings.timeout_s + 5)  # To open it, and to read.
        is_recording = isinstance(settings, VideoCamera) and not settings.is_live
        reader = CameraReader(camera, source, put, report, resumable=not is_recording)
        reader.run(stop, heartbeat)
        if is_recording and reader.problem:
            self._video_broke_off = True
        else:
            self._set_status(camera, "stopped" if stop.is_set() else "the video has ended")

    def inspect(self, heartbeat: Heartbeat) -> None:
        """Any number of threads, until the queue is closed."""
        while job := self.queue.take():
            heartbeat.beat()
            setup, frames = self._setups.setup(job.camera, job.capture.captured_at), []
            for inspected in inspect_capture(setup, job.capture, self._store.token):
                self._teacher.offer(job.camera, job.capture.captured_at, inspected.page)
                self._emit(inspected)
                frames.append(self._recorder.frame_of(inspected))
                heartbeat.beat()
            self.queue.finish(job, frames)
            heartbeat.rest()

    def record(self, heartbeat: Heartbeat) -> None:
        """One thread, until the queue is drained."""
        self._recorder.run(self.queue, heartbeat)

    def tidy(self, stop: Event, heartbeat: Heartbeat) -> None:
        """One thread, until `stop` is set."""
        while not stop.is_set():
            try:
                limits = self._settings.storage
                enforce_limits(limits, self._store, self._archive, time.time(), heartbeat.beat)
            except (OSError, StoreError) as error:
                log.error("cannot delete old pictures or results: %s", error)
            heartbeat.rest()
            stop.wait(TIDY_EVERY_S)

    def _emit(self, event: events.Event) -> None:
        for handle in self._adapters:
            handle(event)

    def _set_status(self, camera: str, problem: str | None) -> None:
        up = self._cameras_up[camera] = problem is None
        self._emit(
            CameraStatus(station=self._settings.station, camera=camera, up=up, reason=problem)
        )
