"""From a camera's pixels to metres along and across the line."""

from collections.abc import Iterable
from typing import NamedTuple

from inspector.config.line import Mounting
from inspector.detection.result import Box

SLACK_PX = 3
SLACK_SHARE = 0.2

Size = tuple[int, int]
"""Width and height in pixels."""


class Span(NamedTuple):
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def centre(self) -> float:
        return (self.start + self.end) / 2

    def overlap(self, other: "Span") -> float:
        """Negative: the distance between them."""
        return min(self.end, other.end) - max(self.start, other.start)

    def joined(self, other: "Span") -> "Span":
        return Span(min(self.start, other.start), max(self.end, other.end))

    def moved(self, metres: float) -> "Span":
        return Span(self.start + metres, self.end + metres)


def is_same_place(one: Box, other: Box) -> bool:
    """Give or take what noise does to an outline."""
    for axis in 0, 1:
        start, extent = one[axis], one[axis + 2]
        shifts = other[axis] - start, other[axis] + other[axis + 2] - start - extent
        if max(map(abs, shifts)) > max(SLACK_PX, SLACK_SHARE * extent):
            return False
    return True


def length_beyond(spans: Iterable[Span], frontier: float) -> tuple[float, float]:
    """How much the spans cover past the frontier, and the new frontier."""
    total = 0.0
    for span in sorted(spans):
        total += max(0.0, span.end - max(span.start, frontier))
        frontier = max(frontier, span.end)
    return total, frontier


class Optics:
    def __init__(self, mounting: Mounting, roi: Box | None) -> None:
        if mounting.mm_per_px is None:
            raise ValueError("mm_per_px is required")
        self.mounting = mounting
        self.mm_per_px = mounting.mm_per_px
        self._roi = roi

    def place(self, box: Box, size: Size) -> tuple[Span, Span]:
        """Along the line, with the odometer at 0, and across it."""
        x, y, width, height = box
        along, across, extent = (x, x + width), (y, y + height), size[0]
        if self.mounting.direction in ("up", "down"):
            along, across, extent = across, along, size[1]
        if self.mounting.direction in ("right", "down"):
            along = extent - along[1], extent - along[0]
        scale, offset = self.mm_per_px / 1000, (self.mounting.offset_mm or 0) / 1000
        return (
            Span(along[0] * scale - offset, along[1] * scale - offset),
            Span(across[0] * scale, across[1] * scale),
        )

    def field(self, size: Size, area: Box | None) -> tuple[Span, Span]:
        """The place of the part of the frame that is inspected."""
        x, y, width, height = area or self._roi or (0, 0, *size)
        x, y = min(x, size[0]), min(y, size[1])
        return self.place((x, y, min(width, size[0] - x), min(height, size[1] - y)), size)
