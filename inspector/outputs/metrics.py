"""The Prometheus series, each present from zero."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from inspector.detection.result import STAGES, Verdict

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, cameras: Iterable[str]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.frames = Counter(
            "inspector_frames", "Frames, by verdict.", ["camera", "verdict"], registry=registry
        )
        self.dropped = Counter(
            "inspector_frames_dropped",
            "Frames of a live camera dropped under overload, or lost on the way.",
            ["camera"],
            registry=registry,
        )
        self.defects = Counter("inspector_defects", "Alerts raised.", ["camera"], registry=registry)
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
        self.camera_up = Gauge(
            "inspector_camera_up", "1 while the camera delivers.", ["camera"], registry=registry
        )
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
        self.open_gaps = Gauge(
            "inspector_gaps_open", "Uninspected stretches not ended.", ["camera"], registry=registry
        )
        self.inspected = Counter(
            "inspector_inspected_meters", "Product inspected.", ["camera"], registry=registry
        )
        self.missed = Counter(
            "inspector_missed_meters", "Product known to be missed.", ["camera"], registry=registry
        )
        self.affected = Counter(
            "inspector_affected_meters", "Product with a defect.", ["camera"], registry=registry
        )
        self.position = Gauge(
            "inspector_position_meters", "The latest frame's place.", ["camera"], registry=registry
        )
        self.diameter = Gauge(
            "inspector_diameter_meters", "The latest diameter.", ["camera"], registry=registry
        )
        self.bad_readings = Counter(
            "inspector_line_readings_ignored", "Unusable PLC payloads.", registry=registry
        )
        for stage in ("decode", *STAGES, "archive", "store"):
            self.stages.labels(stage)
        for camera in cameras:
            for family in self.dropped, self.defects, self.camera_up, self.open_gaps:
                family.labels(camera)
            for family in self.inspected, self.missed, self.affected, self.position, self.diameter:
                family.labels(camera)
            for verdict in Verdict:
                self.frames.labels(camera, verdict)
