"""The Prometheus series, each present from zero."""

from collections.abc import Collection
from typing import TypeVar

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from inspector.detection.result import STAGES, Inspection, Verdict

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

Family = TypeVar("Family", Counter, Gauge)


class Metrics:
    def __init__(self, cameras: Collection[str]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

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
        self.mqtt_connected = Gauge(
            "inspector_mqtt_connected", "1 while connected to the broker.", registry=registry
        )
        self.outbox_pending = Gauge(
            "inspector_outbox_pending", "Alerts and gaps not yet acknowledged.", registry=registry
        )
        self.store_failing = Gauge(
            "inspector_store_failing", "1 while the store cannot commit.", registry=registry
        )
        self.archive_failures = Counter(
            "inspector_archive_failures", "Defect frames not archived.", registry=registry
        )
        self.archive_size = Gauge(
            "inspector_archive_bytes", "The size of the archived pictures.", registry=registry
        )
        self.disk_free = Gauge(
            "inspector_disk_free_bytes", "Free space at the state folder.", registry=registry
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
        self.bad_readings = Counter(
            "inspector_line_readings_ignored", "Unusable PLC payloads.", registry=registry
        )
        for stage in ("decode", *STAGES, "archive", "store"):
            self.stages.labels(stage)
        for camera in cameras:
            for verdict in Verdict:
                self.frames.labels(camera, verdict)

    def note_picture(self, camera: str, inspection: Inspection, *, drifting: bool) -> None:
        if inspection.brightness is not None:
            self._brightness.labels(camera).set(inspection.brightness)
        if inspection.sharpness is not None:
            self._sharpness.labels(camera).set(inspection.sharpness)
        self._drifting.labels(camera).set(drifting)
