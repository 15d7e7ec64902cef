"""Pixels that were found faulty, and the measured regions that a result lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.result import MAX_REGIONS, Array, Region, Shape

MOST_CORNERS = 32
TOUCHING_PX = 8
SPOT_PX = 20
LINE_RATIO = 4


@dataclass(frozen=True)
class Findings:
    """Pixels of the frame in groups, one for each finding."""

    x: Array
    y: Array
    group: Array
    scores: Array
    """Per group, as is the rest; 1 is the limit."""
    contrasts: Array
    shapes: Array
    """Empty for a mark on the surface, which is named by its proportions."""

    @classmethod
    def one(cls, x: Array, y: Array, score: float, contrast: float, shape: Shape) -> "Findings":
        group = np.zeros(len(x), np.int64)
        return cls(x, y, group, np.array([score]), np.array([contrast]), np.array([shape], object))

    @classmethod
    def joined(cls, parts: Sequence["Findings"]) -> "Findings":
        if len(parts) == 1:
            return parts[0]
        firsts = np.cumsum([0, *(len(part.scores) for part in parts)])
        parts = [
            replace(part, group=part.group + n) for part, n in zip(parts, firsts, strict=False)
        ]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Defects:
    regions: tuple[Region, ...]
    count: int
    x: Array
    y: Array
    """Every defect pixel."""
    score: float
    """The worst finding's, which is below 1 if there is no defect."""


def measure(findings: Findings, smallest_px: float) -> Defects:
    x, y, group = findings.x, findings.y, findings.group
    boxes, extents, order, starts = _geometry(x, y, group, len(findings.scores))
    scores = np.minimum(
        findings.scores, np.where(extents[0] < smallest_px, extents[0] / smallest_px, np.inf)
    )
    if (scores >= 1).sum() > 1 and findings.shapes.any():
        owners = _owners(boxes, np.diff(starts), scores >= 1, findings.shapes)
        np.maximum.at(scores, owners, scores.copy())
        scores[owners != np.arange(len(owners))] = 0
        group = owners[group]
        boxes, extents, order, starts = _geometry(x, y, group, len(scores))
    faulty = scores >= 1
    regions = []
    for n in np.argsort(-scores, kind="stable")[: min(faulty.sum(), MAX_REGIONS)].tolist():
        own = order[starts[n] : starts[n + 1]]
        measures = float(scores[n]), float(findings.contrasts[n]), *extents[:, n].tolist()
        regions.append(_region(x[own], y[own], boxes[n].tolist(), findings.shapes[n], *measures))
    kept = faulty[group]
    return Defects(tuple(regions), int(faulty.sum()), x[kept], y[kept], float(scores.max()))


def _owners(boxes: Array, areas: Array, faulty: Array, shapes: Array) -> Array:
    """A fault of the outline also marks the surface: they are one defect, and lose no pixel."""
    owners = np.arange(len(boxes))
    outline = np.flatnonzero(faulty & (shapes != "") & (shapes != "colour") & (shapes != "finish"))
    local = faulty & (shapes != "colour") & (shapes != "finish")
    for n in outline:
        touching = (
            (boxes[:, :2] <= boxes[n, 2:] + TOUCHING_PX)
            & (boxes[:, 2:] + TOUCHING_PX >= boxes[n, :2])
        ).all(axis=1)
        members = np.flatnonzero(np.isin(owners, owners[touching & local]))
        # A gross fault gives its name; otherwise the largest part does.
        gross = np.isin(shapes[members], ("blob", "break"))
        owners[members] = members[np.lexsort((areas[members], gross))[-1]]
    return owners


@kernel
def _geometry(x: Array, y: Array, group: Array, count: int) -> tuple[Array, Array, Array, Array]:
    """Per group: its corners, and its reach along its main direction and square to that.

    Then the pixels in the order of their groups, and where each group starts among them.
    """
    starts, order = np.zeros(count + 1, np.int64), np.empty(len(group), np.int64)
    for n in group:
        starts[n + 1] += 1
    for n in range(count):
        starts[n + 1] += starts[n]
    filled = starts.copy()
    for j, n in enumerate(group):
        order[filled[n]], filled[n] = j, filled[n] + 1
    boxes, extents = np.zeros((count, 4), np.int64), np.zeros((2, count))
    for n in range(count):
        own = order[starts[n] : starts[n + 1]]
        if not len(own):
            continue
        xs, ys = x[own], y[own]
        boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3] = min(xs), min(ys), max(xs), max(ys)
        dx, dy = xs - sum(xs) / len(own), ys - sum(ys) / len(own)
        angle = np.arctan2(2 * sum(dx * dy), sum(dx * dx - dy * dy)) / 2
        along, across = (
            dx * np.cos(angle) + dy * np.sin(angle),
            dy * np.cos(angle) - dx * np.sin(angle),
        )
        one, other = max(along) - min(along) + 1, max(across) - min(across) + 1
        extents[0, n], extents[1, n] = max(one, other), min(one, other)
    return boxes, extents, order, starts


def _region(
    x: Array,
    y: Array,
    corners: list[int],
    shape: Shape,
    score: float,
    contrast: float,
    length: float,
    breadth: float,
) -> Region:
    left, top, right, bottom = corners
    mask = np.zeros((bottom - top + 1, right - left + 1), np.uint8)
    mask[y - top, x - left] = 1
    area = cv2.countNonZero(mask)
    # A bent line is as wide as an ellipse of its length and area, not as wide as its bend.
    width = min(breadth, 4 / np.pi * area / length)
    return Region(
        box=(left, top, mask.shape[1], mask.shape[0]),
        area_px=area,
        score=round(score, 3),
        length_px=round(length, 1),
        width_px=round(width, 1),
        contrast=round(contrast, 1),
        shape=shape or _shape(length, breadth, width),
        outline=_outline(mask, (left, top)),
    )


def _shape(length: float, breadth: float, width: float) -> Shape:
    if length >= LINE_RATIO * breadth or length >= max(LINE_RATIO**2 * width, SPOT_PX):
        return "line"
    return "spot" if length <= SPOT_PX else "patch"


def _outline(mask: Array, corner: tuple[int, int]) -> tuple[tuple[int, int], ...]:
    """The contour of one piece, or the hull of several."""
    pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
    contour = pieces[0] if len(pieces) == 1 else cv2.convexHull(np.concatenate(pieces))
    corners, error = contour, 1
    while len(corners) > MOST_CORNERS:
        corners, error = cv2.approxPolyDP(contour, error, closed=True), 2 * error
    return tuple(map(tuple, corners[:, 0].tolist()))
