"""The Prometheus series, each present from zero."""

import time
from collections.abc import Collection
from typing import TypeVar

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from inspector.adapters.events import Event, Recorded
from inspector.detection.result import STAGES, Verdict
from inspector.messages import Alert, CameraStatus

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

Family = TypeVar("Family", Counter, Gauge)


class Metrics:
    def __init__(self, cameras: Collection[str]) -> None:
        self._cameras = cameras
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def single(kind: type[Family], name: str, meaning: str) -> Family:
            return kind(name, meaning, registry=registry)

        def per_camera(kind: type[Family], name: str, meaning: str) -> Family:
            family = kind(name, meaning, ["camera"], registry=registry)
            for camera in cameras:
                family.labels(camera)
            return family

        self.frames = Counter(
            "inspector_frames", "Frames, by verdict.", ["camera", "verdict"], registry=registry
        )
        self.dropped = per_camera(
            Counter,
            "inspector_frames_dropped",
            "Frames of a live camera dropped under overload, or lost on the way.",
        )
        self.defects = per_camera(Counter, "inspector_defects", "Alerts raised.")
        self.latency = Histogram(
            "inspector_frame_latency_seconds",
            "From a frame's arrival until its result is stored.",
            buckets=_SECONDS,
            registry=registry,
        )
        self.stages = Histogram(
            "inspector_stage_seconds",
            "Time spent in each stage.",
            ["stage"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.camera_up = per_camera(Gauge, "inspector_camera_up", "1 while the camera delivers.")
        self.mqtt_connected = single(
            Gauge, "inspector_mqtt_connected", "1 while connected to the broker."
        )
        self.outbox_pending = single(
            Gauge, "inspector_outbox_pending", "Alerts and gaps not yet acknowledged."
        )
        self.outbox_oldest = single(
            Gauge, "inspector_outbox_oldest_age_seconds", "Of the oldest of those."
        )
        self.store_rebuilds = single(
            Gauge, "inspector_store_rebuilds", "Times that the database was lost or damaged."
        )
        self.store_failing = single(
            Gauge, "inspector_store_failing", "1 while the store cannot commit."
        )
        self.archive_failures = single(
            Counter, "inspector_archive_failures", "Defect frames not archived."
        )
        self.archive_size = single(
            Gauge, "inspector_archive_bytes", "The size of the archived pictures."
        )
        self.disk_free = single(
            Gauge, "inspector_disk_free_bytes", "Free space at the state folder."
        )
        self.open_gaps = per_camera(
            Gauge, "inspector_gaps_open", "Uninspected stretches not ended."
        )
        self.inspected = per_camera(Counter, "inspector_inspected_meters", "Product inspected.")
        self.missed = per_camera(Counter, "inspector_missed_meters", "Product known to be missed.")
        self.affected = per_camera(Counter, "inspector_affected_meters", "Product with a defect.")
        self.position = per_camera(Gauge, "inspector_position_meters", "The latest frame's place.")
        self.diameter = per_camera(Gauge, "inspector_diameter_meters", "The latest diameter.")
        self._brightness = per_camera(Gauge, "inspector_brightness_ratio", "Of the full scale.")
        self._sharpness = per_camera(
            Gauge, "inspector_sharpness_ratio", "Of the sharpest possible."
        )
        self._drifting = per_camera(
            Gauge, "inspector_picture_drifting", "1 while light or focus drifts."
        )
        self.bad_readings = single(
            Counter, "inspector_line_readings_ignored", "Unusable PLC payloads."
        )
        for stage in ("decode", *STAGES, "archive", "store"):
            self.stages.labels(stage)
        for camera in cameras:
            for verdict in Verdict:
                self.frames.labels(camera, verdict)

    def handle(self, event: Event) -> None:
        if isinstance(event, CameraStatus):
            self.camera_up.labels(event.camera).set(event.up)
        elif isinstance(event, Recorded):
            self._count(event)
        else:
            for stage, seconds in event.inspection.stage_seconds.items():
                self.stages.labels(stage).observe(seconds)

    def _count(self, event: Recorded) -> None:
        for result, arrived in zip(event.results, event.arrivals, strict=True):
            self.frames.labels(result.camera, result.verdict).inc()
            self.latency.observe(time.monotonic() - arrived)
        for camera, result in {each.camera: each for each in event.results}.items():
            for gauge, value in (
                (self._brightness, result.brightness),
                (self._sharpness, result.sharpness),
                (self._drifting, result.warning is not None),
                (self.position, result.position_m),
                (self.diameter, result.diameter_mm and result.diameter_mm / 1000),
            ):
                if value is not None:
                    gauge.labels(camera).set(value)
        for message in event.messages:
            if isinstance(message, Alert):
                self.defects.labels(message.camera).inc()
        for camera in self._cameras:
            self.open_gaps.labels(camera).set(sum(gap.camera == camera for gap in event.open_gaps))
        for camera, metres in event.metres.items():
            for counter, step in zip(
                (self.inspected, self.missed, self.affected), metres, strict=True
            ):
                counter.labels(camera).inc(step)
        for stage, seconds in event.stage_seconds:
            self.stages.labels(stage).observe(seconds)
        self.archive_failures.inc(event.pictures_lost)
