"""From the silhouette's bands to measured cables."""

import math
from dataclasses import dataclass

import numpy as np

from algorithms import kernel
from inspector.detection.edges import Edge, expected_edges, trace_edges, usual_edges
from inspector.detection.result import Array
from inspector.detection.sampling import (
    stations,
)
from inspector.detection.series import (
    MAD_TO_SIGMA,
    median,
    median_section,
    quantile,
    resampled,
    running_line,
    running_median,
)
from inspector.detection.silhouette import OCCUPIED, THINNEST_PX, Band, Silhouette

STATION_PX = 3
MOST_STATIONS = 320
SEARCH = 0.3  # Of the diameter: how far the true edge may lie from the silhouette's.
DUST_PX = 14  # Anything shorter that touches the outline is not followed.
SCALLOP = 25  # A ragged edge is smoothed over so many times its jitter.
CLEAR = 2  # Times the noise.
SOFTER = 1.5  # An edge so many times wider than the outer ones is the flank of a highlight.
RAGGED = 0.1  # Of the diameter: edges that stray more are no cable's.


@dataclass(frozen=True)
class Cable:
    along: Array
    """Evenly spaced stations."""
    edges: Array
    """2 x stations: the rows of the upper and the lower edge, without dust and scallops."""
    in_view: Array
    """Per station: whether both edges are inside the frame."""
    broken: Array
    """Per station: whether the cable is missing."""
    diameters: Array
    """Per station, square to the axis."""
    diameter: float
    jitter: float
    """How far one measurement of an edge strays from the course, in pixels."""
    looks: tuple[Edge, Edge]
    backdrop: Array
    """Its usual colour beside the cable."""
    room: Array

    @property
    def blur(self) -> float:
        """The standard deviation of the sharper edge, since shading may soften the other."""
        return min(look.width for look in self.looks) / math.sqrt(2 * math.pi)


def find_cables(silhouette: Silhouette) -> list[Cable]:
    """From top to bottom. A piece beside a whole cable counts only if it is much like it."""
    bands = silhouette.bands[:1]
    for band in silhouette.bands[1:]:
        joins = _is_highlight_between(silhouette, bands[-1], band)
        bands.append(bands.pop().joined(band) if joins else band)
    wide = [band for band in bands if band.width + silhouette.step >= THINNEST_PX]
    cables = [cable for band in wide if (cable := _follow(silhouette, band))]
    if len(cables) < 2:
        return cables
    main = max(cables, key=lambda cable: np.count_nonzero(~cable.broken) * cable.diameter)
    return [
        cable
        for cable in cables
        if cable.jitter < 2 * main.jitter + 0.5
        and (not cable.broken.any() or abs(cable.diameter / main.diameter - 1) < SEARCH)
        and cable.diameter > OCCUPIED * main.diameter
    ]


def _is_highlight_between(silhouette: Silhouette, upper: Band, lower: Band) -> bool:
    """A highlight may match the backdrop, but it is narrow, and off centre or soft."""
    gap = 4 * upper.room[1] / (upper.width + lower.width)  # As a share of their mean width.
    if gap > 1:
        return False
    if gap < 1 / 2 and abs(upper.width / lower.width - 1) > SEARCH:
        return True
    if not (above := _looks(silhouette, upper)) or not (below := _looks(silhouette, lower)):
        return False
    return min(above[1].width, below[0].width) > SOFTER * min(above[0].width, below[1].width)


def _usable(silhouette: Silhouette, band: Band) -> Array:
    last = len(silhouette.framed.view) - 1
    return np.asarray(band.present & (band.edges[0] > 0) & (band.edges[1] < last))


def _reach(silhouette: Silhouette, band: Band) -> float:
    return max(SEARCH * band.width, 3 * silhouette.step)


def _looks(silhouette: Silhouette, band: Band) -> tuple[Edge, Edge] | None:
    if np.count_nonzero(usable := _usable(silhouette, band)) < 3:
        return None
    view, reach = silhouette.framed.view, _reach(silhouette, band)
    return usual_edges(
        view, silhouette.along, band.edges, usable, band.room, reach, silhouette.pedestal
    )


def _are_clear(looks: tuple[Edge, Edge]) -> bool:
    """Lining up sections of mere noise makes faint edges too. A rope may have one such."""
    return any(look.step > CLEAR * look.noise + 2 for look in looks)


def _follow(silhouette: Silhouette, band: Band) -> Cable | None:
    view, coarse, pedestal = silhouette.framed.view, silhouette.along, silhouette.pedestal
    breadth, length = view.shape[:2]
    spacing = max(STATION_PX, length / MOST_STATIONS, band.width / THINNEST_PX / 4)
    along = stations(length, max(int(length / spacing), 4))
    usable, reach = _usable(silhouette, band), _reach(silhouette, band)
    looks = _looks(silhouette, band)
    if not looks or not _are_clear(looks) or any(each.step < each.noise + 2 for each in looks):
        return None
    expected, backdrops = expected_edges(view, along, coarse, band.edges, usable, looks, band.room)
    traced, broken = trace_edges(view, along, expected, backdrops, looks, band.room, reach)
    parallel = np.array([resampled(along, coarse, edge) for edge in band.course])
    edges, in_view, diameters, jitter = _steadied(
        traced, parallel, broken, breadth, length / len(along)
    )
    measured = in_view & ~broken
    if np.count_nonzero(measured) < max(OCCUPIED * len(along) / 3, 3) or (broken[0] and broken[-1]):
        return None
    # Now that the sections line up, an edge is as sharp as the lens makes it.
    some = np.flatnonzero(measured)[:: 2 * len(along) // len(coarse) or 1]
    looks = usual_edges(
        view, along[some], edges.take(some, 1), measured[some], band.room, reach, pedestal
    )
    # A rim that shading fades out is traced half way up, and the cable ends at its foot.
    diameters += abs(looks[0].width - looks[1].width) / 2
    diameter = _commonest(diameters[measured])
    if diameter < THINNEST_PX - 2 or jitter > RAGGED * diameter or not _are_clear(looks):
        return None
    backdrop = median_section(backdrops[:, some].reshape(-1, 1, 3), np.ones(2 * len(some), bool))[0]
    return Cable(
        along, edges, in_view, broken, diameters, diameter, jitter, looks, backdrop, band.room
    )


@kernel
def _steadied(
    traced: Array, parallel: Array, broken: Array, breadth: int, spacing: float
) -> tuple[Array, Array, Array, float]:
    """The `edges`, `in_view`, `diameters` and `jitter` of a `Cable`. Corrects `broken`."""
    dust = min(DUST_PX, (parallel[1, 0] - parallel[0, 0]) / 4)
    count, lag = len(broken), max(int(dust / spacing + 0.5), 1)
    seen = np.stack((traced[0] > 1, traced[1] < breadth - 2))
    for way in (1, -1):  # A cable that has left through a long side of the frame is not broken.
        for k in range(1, count) if way > 0 else range(count - 2, -1, -1):
            if broken[k] and not (broken[k - way] or (seen[0, k - way] and seen[1, k - way])):
                broken[k] = seen[0, k] = seen[1, k] = False
    in_view = seen[0] & seen[1]
    known, offsets, jitter = in_view & ~broken, traced - parallel, 0.0
    usual = median(offsets[0][known]), median(offsets[1][known])
    for side in range(2):
        offset = offsets[side]
        for k in range(count):
            if broken[k] or not seen[side, k]:  # It keeps its distance from the other.
                follows = seen[1 - side, k] and not broken[k]
                offset[k] = usual[side] + follows * (offsets[1 - side, k] - usual[1 - side])
        bends = np.abs(offset[2 * lag :] + offset[: -2 * lag] - 2 * offset[lag:-lag])
        jitter = max(jitter, MAD_TO_SIGMA / np.sqrt(6) * median(bends[known[lag:-lag]]))
    reach, present = max(int(SCALLOP * jitter / spacing), lag), broken | seen[0] | seen[1]
    raw, edges = offsets + parallel, np.empty_like(traced)
    for side in range(2):
        steady = running_median(offsets[side], reach) + parallel[side]
        # Again, about its own path: the silhouette's is only good to a row or two of its own.
        path = running_line(steady, present, float(reach))
        edges[side] = running_median(raw[side] - path, reach) + path
    # A turn that both edges take is the cable's own.
    one, other = raw[0] - edges[0], raw[1] - edges[1]
    turn = np.minimum(np.maximum(0, np.minimum(one, other)), np.maximum(one, other))
    for side in range(2):
        edges[side] = running_line(edges[side] + turn, present, reach / 4)
    axis = running_line((edges[0] + edges[1]) / 2, known, count / 16)
    diameters = edges[1] - edges[0]
    for k in range(count):
        before, after = max(k - 1, 0), min(k + 1, count - 1)
        diameters[k] /= np.hypot(1, (axis[after] - axis[before]) / (after - before) / spacing)
    return edges, in_view, diameters, jitter


def _commonest(diameters: Array) -> float:
    """The median, unless a blob makes up much of the frame: then that of the steadiest part."""
    usual = median(diameters)
    if quantile(diameters, 1 - OCCUPIED / 2) - quantile(diameters, OCCUPIED / 2) < SEARCH * usual:
        return usual
    ranked = np.sort(diameters)
    span = max(int(OCCUPIED / 2 * len(ranked)), 1)
    return float(ranked[(ranked[span:] - ranked[:-span]).argmin() + span // 2])
