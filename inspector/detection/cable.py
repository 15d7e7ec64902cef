"""Following a cable's two edges to a fraction of a pixel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms import greatest, kernel
from inspector.detection.locate import FAINTEST_EDGE, THINNEST_PX, Band, find_bands, slopes
from inspector.detection.result import Array
from inspector.detection.sampling import Axes
from inspector.detection.series import extended, middle, running_line, running_median

SEARCH = 0.35  # Of the diameter: how far an edge may stray from the rough band.
INWARD = (1, -1)
BORDER_PX = 3
DUST_PX = 12
SEEN = 0.35  # Of an edge's usual step.


@dataclass(frozen=True)
class Cable:
    axes: Axes
    along: Array
    """Evenly spaced stations."""
    edges: Array
    """2 x stations: where the upper or left edge, and the other, lie across the frame."""
    seen: Array
    """2 x stations: False where an edge was filled in from its neighbours."""
    jitter: float
    """How far a single measurement of an edge strays, in pixels."""
    blur: float
    """How many pixels the softer edge is spread over."""

    @cached_property
    def diameters(self) -> Array:
        """At each station, square to the axis."""
        centre = self.edges.mean(axis=0)
        width = self.edges[1] - self.edges[0]
        spacing = self.axes.length / len(self.along)
        course = running_line(centre, np.ones(len(centre)), min(middle(width) / spacing, 30.0))
        return np.asarray(width / np.hypot(1, np.gradient(course) / spacing))

    @cached_property
    def diameter(self) -> float:
        return float(middle(self.diameters))

    @cached_property
    def edges_per_pixel(self) -> Array:
        pixels = np.arange(self.axes.length)
        return np.array([extended(pixels, self.along, edge) for edge in self.edges])


def find_cable(frame: Array) -> Cable | None:
    return next(filter(None, map(_follow, find_bands(frame))), None)


def _follow(band: Band) -> Cable | None:
    axes = band.axes
    spacing = max(4, band.diameter / 30, axes.length / 320)
    along = axes.stations(int(axes.length / spacing))
    guide = extended(along, band.along, band.guide)
    reach = max(SEARCH * band.diameter, 10)
    step = max(1, int(reach / 20))
    blurs = np.minimum(band.blurs, band.diameter / 5)
    rough = [
        _track(axes, along, guide + band.edges[side], reach, step * INWARD[side], blurs[side])
        for side in (0, 1)
    ]
    edges = np.array([edge for edge, _ in rough])
    in_view = _in_view(edges, guide + np.array(band.edges)[:, None], axes.breadth)
    seen = np.array([strength > SEEN for _, strength in rough]) & in_view
    if (
        seen.any(axis=0).sum() < 0.85 * in_view.any(axis=0).sum()
        or (seen.sum(axis=1) < 0.55 * in_view.sum(axis=1)).any()
        or seen.all(axis=0).mean() < 0.1
    ):
        return None
    edges = _filled(edges, seen, guide)
    edges = _smoothed(edges, guide, spacing)
    fine = [
        _track(axes, along, edge, step + 4 + blur / 2, inward * (1 + int(blur / 12)), blur)[0]
        for edge, blur, inward in zip(edges, blurs, INWARD, strict=True)
    ]
    measured = _filled(np.array(fine), seen, guide)
    edges = _smoothed(measured, guide, spacing)
    if middle(edges[1] - edges[0]) < THINNEST_PX:
        return None
    jitter = 1.48 * float(middle(np.abs(measured - edges), 1).max())
    return Cable(axes, along, edges, seen, jitter, float(blurs.max()))


def _in_view(tracked: Array, expected: Array, breadth: int) -> Array:
    """2 x stations. An edge's own tracker cannot tell: past the border it takes the highlight."""
    by_other = tracked[::-1] + expected - expected[::-1]
    places = np.array([expected, by_other])
    return np.asarray(((places > BORDER_PX) & (places < breadth - 1 - BORDER_PX)).all(axis=0))


def _smoothed(edges: Array, guide: Array, spacing: float) -> Array:
    """Without the detours round dust that touches the cable, at the ends too."""
    ones = np.ones(len(guide))
    course = running_line(guide, ones, len(guide) / 24)
    reach = max(2, round(DUST_PX / spacing))
    offsets = edges - course
    # Mirroring would let a speck near an end vote twice.
    before, after = (
        middle(end, 1)[:, None].repeat(reach, 1)
        for end in (offsets[:, : 3 * reach + 1], offsets[:, -3 * reach - 1 :])
    )
    medians = [running_median(edge, reach) for edge in np.hstack([before, offsets, after])]
    steady = np.array(medians)[:, reach:-reach] + course
    # A turn that both edges take is the cable's own.
    detours = edges - steady
    steady += np.clip(0, detours.min(axis=0), detours.max(axis=0))
    return np.array([running_line(edge, ones, max(1.0, 5 / spacing)) for edge in steady])


def _filled(edges: Array, seen: Array, guide: Array) -> Array:
    """An edge that cannot be seen keeps its distance from the other, or else from the guide."""
    if seen.all():
        return edges
    index = np.arange(len(guide))

    def bridged(values: Array, known: Array) -> Array:
        return np.asarray(np.interp(index, index[known], values[known]))

    width = bridged(running_median(edges[1] - edges[0], 2), seen[0] & seen[1])
    upper = np.where(seen[0], edges[0], edges[1] - width)
    upper = guide + bridged(upper - guide, seen[0] | seen[1])
    return np.array([upper, np.where(seen[1], edges[1], upper + width)])


def _track(
    axes: Axes, along: Array, expected: Array, reach: float, step: int, blur: float
) -> tuple[Array, Array]:
    """An edge's place at each station, and its step there as a share of the usual one.

    Rows are read `step` pixels apart, from the backdrop inwards.
    """
    scale = max(3, round(blur / abs(step) / 2))  # On a soft edge, a short filter would hop about.
    half = int(reach / abs(step)) + scale + 1
    top = np.rint(expected) - half * step
    slope = slopes(axes.sections(along, top, step, 2 * half + 1), scale)
    inside = (expected > 0) & (expected < axes.breadth - 1)
    usual = middle(slope[inside | ~inside.any(), half - 1 : half + 2].mean(axis=1))
    # Where most stations have no edge, noise must not be scaled up to one.
    strength = slope @ (usual / max(float(usual @ usual), len(usual) * (FAINTEST_EDGE / 2) ** 2))
    rows, strengths = _best_path(strength, scale)
    return top + (rows + (scale + 1) / 2) * step, strengths


@kernel
def _best_path(strength: Array, scale: int) -> tuple[Array, Array]:
    """The steady path along ridges of `strength`, near the middle row where there is a choice."""
    count, rows = strength.shape
    total = np.zeros((count + 1, rows), np.float32)
    leap, leap_cost = 6, np.float32(0.06)
    for k in range(count):
        before, now, here = total[k], total[k + 1], strength[k]
        now[:] = before
        for move in range(1, min(leap + 1, rows)):
            cost, moved, source = leap_cost * np.float32(move), now[move:], before[move:]
            for r in range(rows - move):
                moved[r] = max(moved[r], before[r] - cost)
            for r in range(rows - move):
                now[r] = max(now[r], source[r] - cost)
        for r in range(rows):
            # Capped, so that a highlight or a defect is no more attractive than the edge.
            now[r] += min(here[r], 0.8) - 0.3 * abs(r - rows // 2) / rows
    places, strengths = np.empty(count), np.empty(count)
    row = greatest(total[count])
    for k in range(count - 1, -1, -1):
        best, came = -1e30, row
        for r in range(max(row - leap, 0), min(row + leap + 1, rows)):
            if total[k + 1, r] - leap_cost * abs(r - came) > best:
                best, row = total[k + 1, r] - leap_cost * abs(r - came), r
        places[k], strengths[k] = _outer_flank(strength[k], row, scale)
    return places, strengths


@kernel
def _outer_flank(values: Array, row: int, scale: int) -> tuple[float, float]:
    """Where the ridge that `row` lies on falls to half its height, outwards; and that height.

    Shading and marks shift a soft edge's steepest point, but hardly its outer flank.
    """
    for step in (1, -1):
        for _ in range(scale):
            if 0 <= row + step < len(values) and values[row + step] > values[row]:
                row += step
    height = values[row]
    level = min(height, 1.2) / 2
    while row > 0 and values[row - 1] > level > 0:
        row -= 1
    if row == 0 or level <= 0:
        return float(row), float(height)
    return float(row - (values[row] - level) / (values[row] - values[row - 1])), float(height)
