"""Whether the pictures agree that the line stands."""

import numpy as np

from inspector.detection.result import Array, Box, Region
from inspector.line.geometry import is_same_place

PLAIN_SCORE = 1.5
"""A region below this may come and go on a standing product."""
CHANGES = 3
"""One frame may lose a region and the next find it again."""
LEAST_PATTERN = 0.02
REMEMBERED = 200


class Standstill:
    """One camera's frames since its position last changed."""

    def __init__(self) -> None:
        self._seen: list[Box] | None = None
        self._last: tuple[Region, ...] = ()
        self._pattern: Array | None = None
        self._changes = 0

    @property
    def is_in_doubt(self) -> bool:
        return self._changes > 0

    def is_belied(self, regions: tuple[Region, ...], pattern: Array | None) -> bool:
        """Take in the next frame."""
        if self._seen is not None:
            for one, other in (regions, self._last), (self._last, regions):
                plain = (each.box for each in one if each.score >= PLAIN_SCORE)
                boxes = [each.box for each in other]
                self._changes += any(not _is_among(box, boxes) for box in plain)
            self._changes += _differ(self._pattern, pattern)
        new = [each.box for each in regions if not _is_among(each.box, self._seen or [])]
        self._changes += bool(new) and self._seen is not None
        self._seen = [*(self._seen or []), *new][-REMEMBERED:]
        self._last, self._pattern = regions, pattern
        return self._changes >= CHANGES


def _is_among(box: Box, boxes: list[Box]) -> bool:
    return any(is_same_place(box, other) for other in boxes)


def _differ(one: Array | None, other: Array | None) -> bool:
    """Whether both have print or texture, and not the same."""
    if one is None or other is None or one.shape != other.shape:
        return False
    a, b = (np.diff(each) / (each.mean() + 32) for each in (one, other))
    power = float(np.mean(a * a + b * b))
    return power > 2 * LEAST_PATTERN**2 and float(np.mean((a - b) ** 2)) > power / 2
