"""Following a cable's two edges to a fraction of a pixel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms import kernel
from inspector.detection.locate import THINNEST_PX, Band, find_bands, slopes
from inspector.detection.result import Array
from inspector.detection.sampling import Axes
from inspector.detection.series import extended, middle, running_line, running_median

SEARCH = 0.35  # Of the diameter: how far an edge may stray from the rough band.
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
    spacing = max(4, band.diameter / 30, axes.length / 500)
    along = axes.stations(int(axes.length / spacing))
    guide = extended(along, band.along, band.guide)
    reach = max(SEARCH * band.diameter, 10)
    step = max(1, int(reach / 20))
    rough = [_track(axes, along, guide + offset, reach, step) for offset in band.edges]
    seen = np.array([strength > SEEN for _, strength in rough])
    if seen.any(axis=0).mean() < 0.85 or seen.mean(axis=1).min() < 0.55:
        return None
    edges = _filled(np.array([edge for edge, _ in rough]), seen, guide)
    edges = np.array([_smoothed(edge, spacing) for edge in edges])
    measured = np.array([_track(axes, along, edge, step + 3, 1)[0] for edge in edges])
    measured = _filled(measured, seen, guide)
    edges = np.array([_smoothed(edge, spacing) for edge in measured])
    if middle(edges[1] - edges[0]) < THINNEST_PX:
        return None
    jitter = 1.48 * float(middle(np.abs(measured - edges), 1).max())
    return Cable(axes, along, edges, seen, jitter)


def _smoothed(edge: Array, spacing: float) -> Array:
    steady = running_median(edge, 2)
    # The two ends have no neighbours on one side to outvote them.
    steady[0] = sorted((edge[0], steady[1], 3 * steady[2] - 2 * steady[3]))[1]
    steady[-1] = sorted((edge[-1], steady[-2], 3 * steady[-3] - 2 * steady[-4]))[1]
    return running_line(steady, np.ones(len(edge)), max(1.0, 5 / spacing))


def _filled(edges: Array, seen: Array, guide: Array) -> Array:
    """An edge that cannot be seen keeps its distance from the other, or else from the guide."""
    if seen.all():
        return edges
    index = np.arange(len(guide))

    def bridged(values: Array, known: Array) -> Array:
        return np.asarray(np.interp(index, index[known], values[known]))

    width = bridged(running_median(edges[1] - edges[0], 2), seen.all(axis=0))
    upper = np.where(seen[0], edges[0], edges[1] - width)
    upper = guide + bridged(upper - guide, seen.any(axis=0))
    return np.array([upper, np.where(seen[1], edges[1], upper + width)])


def _track(
    axes: Axes, along: Array, expected: Array, reach: float, step: int
) -> tuple[Array, Array]:
    """An edge's place at each station, and its step there as a share of the usual one."""
    half = int(reach / step) + 3
    top = np.rint(expected) - half * step
    slope = slopes(axes.sections(along, top, step, 2 * half + 1), 3)
    usual = middle(slope[:, half - 1 : half + 2].mean(axis=1))
    strength = slope @ (usual / max(float(usual @ usual), 1.0))
    rows, strengths = _best_path(np.ascontiguousarray(strength[:, 2:-2]))
    return top + (rows + 2) * step, strengths


@kernel
def _best_path(strength: Array) -> tuple[Array, Array]:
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
    row = int(total[count].argmax())
    for k in range(count - 1, -1, -1):
        best, came = -1e30, row
        for r in range(max(row - leap, 0), min(row + leap + 1, rows)):
            if total[k + 1, r] - leap_cost * abs(r - came) > best:
                best, row = total[k + 1, r] - leap_cost * abs(r - came), r
        places[k], strengths[k] = _summit(strength[k], row)
    return places, strengths


@kernel
def _summit(values: Array, row: int) -> tuple[float, float]:
    """The centre of mass of the top of the ridge that `row` lies on, and the ridge's height."""
    for step in (1, -1):
        for _ in range(3):
            if 0 <= row + step < len(values) and values[row + step] > values[row]:
                row += step
    level = 0.6 * values[row]
    mass = moment = 0.0
    for step in (1, -1):
        r = row if step > 0 else row - 1
        while 0 <= r < len(values) and values[r] > level and abs(r - row) <= 4:
            mass, moment = mass + values[r] - level, moment + (values[r] - level) * r
            r += step
    return (moment / mass if mass > 0 else float(row)), float(values[row])
