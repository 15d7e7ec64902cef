"""From a capture to its results. Plain values go in and come out, so any process can run it."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from inspector.detection.detector import Detector
from inspector.detection.result import Inspection
from inspector.messages import Result, id_from
from inspector.sources.images import Page
from inspector.sources.protocol import Capture

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """How one camera's frames are judged, and the names that its results carry."""

    detector: Detector
    station: str
    camera: str
    algorithm: str
    recipe_name: str | None = None
    refusal: str | None = None
    """Why its frames are not to be inspected."""
    sensitivity: float | None = None


class InspectedPage(NamedTuple):
    page: Page
    inspection: Inspection
    result: Result


def inspect_capture(
    setup: Setup, capture: Capture, token: str = "", *, score_map: bool = False
) -> Iterator[InspectedPage]:
    """With the state folder's `token`, a file that is inspected again gets the same ids."""
    asked = time.monotonic()
    for page in capture.load():  # Each page is decoded when it is asked for.
        decoding = {"decode": time.monotonic() - asked}
        found = inspect_page(setup, page, score_map)
        result = Result.of(
            found,
            station=setup.station,
            camera=setup.camera,
            frame=page.name,
            captured_at=capture.captured_at,
            algorithm=setup.algorithm,
            recipe=setup.recipe_name,
            sensitivity=setup.sensitivity,
            latency_s=time.monotonic() - capture.arrived,
        )
        if capture.mark:
            facts = token, setup.camera, *capture.mark, page.name, result.score, result.reason
            result = result.model_copy(update={"id": id_from(*facts)})
        found = replace(found, stage_seconds=found.stage_seconds | decoding)
        yield InspectedPage(page, found, result)
        asked = time.monotonic()


def inspect_page(setup: Setup, page: Page, score_map: bool) -> Inspection:
    """Never raises: one strange frame must not cost the others their verdicts."""
    if setup.refusal or page.image is None:
        return Inspection.refused(setup.refusal or str(page.problem))
    try:
        return setup.detector.inspect(page.image, score_map=score_map)
    except Exception as error:
        log.exception("the detector failed on frame %r", page.name)
        return Inspection.refused(f"the detector failed: {error!r}")
