"""A frame with its verdict and its defects drawn on it, for people to look at."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.detection.pixels import to_8bit
from inspector.detection.result import Image, Inspection, Verdict

_COLOURS = {
    Verdict.PASS: (60, 140, 30),
    Verdict.DEFECT: (30, 30, 230),
    Verdict.NOT_INSPECTED: (0, 110, 200),
}
_OUTLINE_COLOUR = (0, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_overlay(
    image: Image, inspection: Inspection, *, captioned: bool = True
) -> NDArray[np.uint8]:
    """A new 8-bit blue, green, red picture of the frame's size."""
    # Frames refused for holding NaN still get a picture.
    picture = to_8bit(np.nan_to_num(image, posinf=0, neginf=0))
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
    pen = pen_width(picture)
    colour = _COLOURS[inspection.verdict]
    if captioned:
        _draw_caption(picture, _caption(inspection), colour, pen)
    # The box stands off, so that a small defect stays visible inside it.
    gap = 4 * pen
    for region in inspection.regions:
        x, y, width, height = region.box
        box = (x - gap, y - gap, width + 2 * gap, height + 2 * gap)
        cv2.rectangle(picture, box, colour, pen)
        cv2.polylines(picture, [np.array(region.outline, np.int32)], True, _OUTLINE_COLOUR, pen)
    return np.asarray(picture, np.uint8)


def pen_width(picture: Image) -> int:
    return max(1, round(max(picture.shape) / 1000))


def _caption(inspection: Inspection) -> str:
    if inspection.score is None:
        return f"NOT INSPECTED: {inspection.reason}"
    count = f" x{inspection.region_count}" if inspection.region_count > 1 else ""
    return f"{inspection.verdict.upper()}{count}  score {inspection.score:.2f}"


def _draw_caption(picture: Image, text: str, colour: tuple[int, int, int], pen: int) -> None:
    scale, margin = 0.55 * pen, 5 * pen
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, pen)
    cv2.rectangle(picture, (0, 0, width + 2 * margin, height + 2 * margin), colour, cv2.FILLED)
    origin = (margin, margin + height - pen)
    cv2.putText(picture, text, origin, _FONT, scale, (255, 255, 255), pen, cv2.LINE_AA)
