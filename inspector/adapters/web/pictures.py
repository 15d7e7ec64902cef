"""The cameras' live pictures: small, outlined and encoded."""

from dataclasses import replace
from typing import NamedTuple

import cv2

from inspector.adapters.web.monitor import Monitor
from inspector.detection.result import Image, Inspection, Region
from inspector.messages import Result
from inspector.render.html import embedded
from inspector.render.overlay import draw_overlay

LONGEST_SIDE_PX = 960


class LivePicture(NamedTuple):
    result_id: str
    address: str
    caption: str


class Pictures:
    """For one thread at a time."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._drawn: dict[str, LivePicture] = {}

    def draw(self) -> dict[str, LivePicture]:
        """By camera. A frame that is still the one to display is not drawn again."""
        before, self._drawn = self._drawn, {}
        for camera in self._monitor.cameras:
            sight = self._monitor.sight(camera)
            if sight is None or sight.image is None or not sight.image.size:
                continue
            result, picture = sight.result, before.get(camera)
            if picture is None or picture.result_id != result.id:
                try:
                    picture = LivePicture(
                        result.id, _outlined(sight.image, result), _caption(result)
                    )
                except (
                    cv2.error,
                    ValueError,
                ):  # A frame refused for its form; the verdict says so.
                    continue
            self._drawn[camera] = picture
        return self._drawn


def _caption(result: Result) -> str:
    position = "" if result.position_m is None else f", at {result.position_m:.2f} m"
    return f"Frame {result.frame}, {result.captured_at.astimezone():%H:%M:%S}{position}"


def _outlined(image: Image, result: Result) -> str:
    # OpenCV averages whole blocks of pixels much faster than fractions of them.
    step = -(-max(image.shape[:2]) // LONGEST_SIDE_PX)
    if step > 1:
        image = cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    found = Inspection(result.verdict, regions=tuple(_shrunk(r, step) for r in result.regions))
    return embedded(draw_overlay(image, found, captioned=False))


def _shrunk(region: Region, step: int) -> Region:
    x, y, width, height = (side // step for side in region.box)
    outline = tuple((column // step, row // step) for column, row in region.outline)
    return replace(region, box=(x, y, width, height), outline=outline)
