"""Archiving a frame's pictures, with the time and the failures accounted for."""

from collections.abc import Sequence
from dataclasses import replace

from inspector.daemon.complaints import Complaint
from inspector.detection.result import Image, Inspection
from inspector.messages import Alert
from inspector.outputs.metrics import Metrics
from inspector.store.archive import Archive, Evidence


class Archivist:
    """For any thread."""

    def __init__(self, archive: Archive, metrics: Metrics) -> None:
        self._archive = archive
        self._metrics = metrics
        self._complaint = Complaint()

    def keep(
        self, result_id: str, image: Image, inspection: Inspection, alerts: Sequence[Alert] = ()
    ) -> tuple[Evidence, dict[str, bytes | None]]:
        """The frame's pictures; and if it has several regions, each alert's close-up by its id."""
        close_ups = {}
        with self._metrics.stages.labels("archive").time():
            evidence = self._archive.keep(result_id, image, inspection)
            for alert in alerts if len(inspection.regions) > 1 else ():
                own = replace(inspection, regions=alert.regions)
                close_ups[alert.id] = self._archive.thumbnail(image, own)
        if evidence.problem:
            self._metrics.archive_failures.inc()
            self._complaint.make(f"alerts go without pictures: {evidence.problem}")
        return evidence, close_ups
