"""From suspects to measured defects. The configured algorithm draws every outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from algorithms import Algorithm, segment
from inspector.detection.result import MAX_REGIONS, Array, Region, Shape
from inspector.detection.suspects import Suspects, group_maxima, group_means

MOST_CORNERS = 32
SPOT_PX = 20
LINE_RATIO = 4


@dataclass(frozen=True)
class Findings:
    regions: tuple[Region, ...]
    count: int
    x: Array
    y: Array
    """Every defect pixel."""
    score: float
    """The worst defect's; below 1 if all were too small."""


def find_regions(
    suspects: Suspects, algorithm: Algorithm, smallest_px: float, origin: tuple[int, int]
) -> Findings:
    count = len(suspects.scores)
    chosen = _defect_pixels(suspects, algorithm)
    x, y = suspects.x[chosen] + origin[0], suspects.y[chosen] + origin[1]
    group, contrast = suspects.group[chosen], suspects.contrast[chosen]
    length, breadth = _extents(x, y, group, count)
    large = length >= smallest_px
    scores = np.where(large, suspects.scores, length / smallest_px)
    order = np.argsort(group.astype(np.uint16) if count < 2**16 else group, kind="stable")
    starts = np.searchsorted(group[order], np.arange(count + 1))
    regions = []
    for n in np.argsort(-scores, kind="stable")[: min(large.sum(), MAX_REGIONS)]:
        own = order[starts[n] : starts[n + 1]]
        measures = float(scores[n]), float(length[n]), float(breadth[n]), suspects.bulges[n]
        regions.append(_region(x[own], y[own], contrast[own], *measures))
    kept = large[group]
    return Findings(tuple(regions), int(large.sum()), x[kept], y[kept], float(scores.max()))


def _defect_pixels(suspects: Suspects, algorithm: Algorithm) -> Array:
    """Cluster all suspects in one picture, in which defects are no longer a rare class."""
    row, column = _closed_up(suspects.y), _closed_up(suspects.x)
    picture = np.zeros((row.max() + 2, column.max() + 2), np.uint8)
    place = row * picture.shape[1] + column
    np.maximum.at(picture.ravel(), place, (255 * suspects.likeness).astype(np.uint8))
    classes = segment(picture, algorithm, tolerance=max(algorithm.tolerance, 2e-3))
    centres = classes.centres[:, 0]
    defective = np.zeros(256, np.uint8)
    defective[: len(centres)] = centres > (centres.min() + centres.max()) / 2
    count, pieces = cv2.connectedComponents(cv2.LUT(classes.labels, defective))
    piece = pieces.ravel()[place]
    anchored = np.bincount(piece[suspects.anchor], minlength=count) >= 3
    anchored[0] = False
    chosen = anchored[piece]
    # An algorithm that smooths a defect away must not turn it into a pass.
    lost = np.bincount(suspects.group[chosen], minlength=len(suspects.scores)) == 0
    return np.asarray(chosen | (lost[suspects.group] & suspects.anchor))


def _closed_up(coordinates: Array) -> Array:
    """Renumbered so that each stretch without suspects shrinks to one empty line."""
    used = np.bincount(coordinates) > 0
    used[1:] |= used[:-1].copy()
    return np.asarray(np.cumsum(used)[coordinates])


def _extents(x: Array, y: Array, group: Array, count: int) -> tuple[Array, Array]:
    """Each group's reach along its main direction, and square to that."""
    dx, dy = (v - group_means(v, group, count)[group] for v in (x, y))
    angle = (
        np.arctan2(*(np.bincount(group, v, count) for v in (2 * dx * dy, dx * dx - dy * dy))) / 2
    )
    cos, sin = np.cos(angle)[group], np.sin(angle)[group]
    along, across = (
        np.maximum(group_maxima(v, group, count) + group_maxima(-v, group, count) + 1, 0)
        for v in (dx * cos + dy * sin, dy * cos - dx * sin)
    )
    return np.maximum(along, across), np.minimum(along, across)


def _region(
    x: Array, y: Array, contrast: Array, score: float, length: float, breadth: float, bulge: float
) -> Region:
    left, top = int(x.min()), int(y.min())
    mask = np.zeros((int(y.max()) - top + 1, int(x.max()) - left + 1), np.uint8)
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
        contrast=round(float(np.copysign(np.abs(contrast).mean(), contrast.sum())), 1),
        shape=_shape(length, breadth, width, bulge),
        outline=_outline(mask, (left, top)),
    )


def _shape(length: float, breadth: float, width: float, bulge: float) -> Shape:
    if bulge:
        return "lump" if bulge > 0 else "neck"
    if length >= LINE_RATIO * breadth or length >= max(4 * LINE_RATIO * width, SPOT_PX):
        return "line"
    return "spot" if length <= SPOT_PX else "patch"


def _outline(mask: Array, corner: tuple[int, int]) -> tuple[tuple[int, int], ...]:
    """The contour of one piece, or the hull of several."""
    pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
    contour = pieces[0] if len(pieces) == 1 else cv2.convexHull(np.concatenate(pieces))
    corners, error = contour, 0.8
    while len(corners) > MOST_CORNERS:
        corners, error = cv2.approxPolyDP(contour, error, closed=True), 1.5 * error
    return tuple(map(tuple, corners[:, 0].tolist()))
