"""Finding a band's two edges at full size, to a fraction of a pixel."""

from typing import NamedTuple

import numpy as np

from algorithms import kernel
from inspector.detection.light import cell_noise
from inspector.detection.result import Array, Number
from inspector.detection.sampling import (
    Colour,
    cell,
    distance,
    row_of,
    sections,
    steady_colour,
)
from inspector.detection.series import (
    median,
    median_section,
    resampled,
    running_line,
    running_median,
)
from inspector.detection.silhouette import unlikeness

STEEP = 0.5  # Of the steepest step there. A gentler one is a shadow or a glow.
NOTICED = 0.4  # Of an edge's usual step.


class Edge(NamedTuple):
    """How one edge usually looks."""

    offset: float
    """Inwards from where it was expected."""
    width: float
    """How many pixels it is spread over."""
    step: float
    """How far the product's rim lies from the backdrop's colour."""
    noise: float


@kernel
def usual_edges(
    view: Array,
    along: Array,
    edges: Array,
    usable: Array,
    room: Array,
    reach: float,
    pedestal: float,
) -> tuple[Edge, Edge]:
    upper = _usual_edge(view, along, edges[0], usable, 1.0, min(reach, room[0]), reach, pedestal)
    return upper, _usual_edge(
        view, along, edges[1], usable, -1.0, min(reach, room[1]), reach, pedestal
    )


@kernel
def _usual_edge(
    view: Array,
    along: Array,
    expected: Array,
    usable: Array,
    inward: float,
    outward_px: float,
    inward_px: float,
    pedestal: float,
) -> Edge:
    """The outermost steep step of the median section across an expected edge."""
    lag = 1 + int(inward_px / 24)
    before = int(outward_px) + lag
    rows = before + int(inward_px) + lag + 1
    cells = sections(view, along, expected - inward * before, np.full(len(along), inward), rows, 1)
    profile = median_section(cells, usable)
    ratios, unlike = np.log(profile + np.float32(pedestal)), np.empty(rows)
    for r in range(rows):
        unlike[r] = unlikeness(row_of(ratios, r), row_of(ratios, 0))
    relative, rise = np.zeros(rows), np.zeros(rows)
    for r in range(lag, rows - lag):
        relative[r] = abs(unlike[r + lag] - unlike[r - lag])
        rise[r] = distance(row_of(profile, r + lag), row_of(profile, r - lag))
    peak, steep = lag, STEEP * max(relative)
    while relative[peak] < steep:
        peak += 1
    while rise[peak + 1] > rise[peak]:
        peak += 1
    first = last = peak
    while rise[first - 1] > rise[peak] / 2:
        first -= 1
    while rise[last + 1] > rise[peak] / 2:
        last += 1
    margin = (last - first) // 4 + 1
    outside, inside = max(first - margin, 0), min(last + margin, rows - 1)
    steepest = max(rise[peak] / lag, 1e-6)
    for r in range(outside + 1, inside):
        steepest = max(steepest, distance(row_of(profile, r + 1), row_of(profile, r - 1)))
    width = max(2 * distance(row_of(profile, inside), row_of(profile, outside)) / steepest, 2.0)
    # Station by station, since a rope's rim is darker than the backdrop here and lighter there.
    steps = np.empty(len(along))
    for k in range(len(along)):
        steps[k] = distance(cell(cells, k, inside), cell(cells, k, outside))
    noise = cell_noise(cells[:, : outside + 1].copy())
    # A rim that fades into the backdrop is found by the product further in.
    deeper = median(
        np.array(
            [distance(row_of(profile, r), row_of(profile, outside)) for r in range(inside, rows)]
        )
    )
    return Edge((first + last) / 2 - before, width, max(median(steps[usable]), deeper / 2), noise)


@kernel
def expected_edges(
    view: Array,
    along: Array,
    coarse: Array,
    rough: Array,
    usable: Array,
    looks: tuple[Edge, Edge],
    room: Array,
) -> tuple[Array, Array]:
    """At the stations `along`: where each edge should be, and the backdrop's colour beside it."""
    expected, backdrops = np.empty((2, len(along))), np.empty((2, len(along), 3), np.float32)
    for side in range(2):
        inward, look = 1 - 2 * side, looks[side]
        edge, away = rough[side] + inward * look.offset, min(look.width, room[side] / 2)
        expected[side] = resampled(along, coarse, edge)
        cells = sections(
            view, coarse, edge - inward * away, np.full(len(coarse), -inward * away / 2), 3, 1
        )
        for channel in range(3):
            beside = np.empty(len(coarse))
            for k in range(len(coarse)):
                a, b, c = cells[k, 0, channel], cells[k, 1, channel], cells[k, 2, channel]
                beside[k] = max(min(a, b), min(max(a, b), c))
            smooth = running_line(running_median(beside, 2), usable, 1.0)
            backdrops[side, :, channel] = resampled(along, coarse, smooth)
    return expected, backdrops


@kernel
def _unlike(view: Array, column: int, row: int, backdrop: Colour) -> Number:
    return distance(steady_colour(view, row, column, 1), backdrop)


@kernel
def trace_edges(
    view: Array,
    along: Array,
    expected: Array,
    backdrops: Array,
    looks: tuple[Edge, Edge],
    room: Array,
    reach: float,
) -> tuple[Array, Array]:
    """2 x stations: where the backdrop has gone half of the way to the product; and the breaks."""
    breadth = len(view)
    traced, missing = expected.copy(), np.zeros(len(along), np.int64)
    for side in range(2):
        look, inward = looks[side], 1 - 2 * side
        usual, width = look.step, int(look.width) + 1
        noticed, levels = (
            max(NOTICED * usual, min(2 * look.noise, usual / 2)),
            np.empty(2 * width + 1),
        )
        for k in range(len(along)):
            x, backdrop, guess = along[k], cell(backdrops, side, k), expected[side, k]
            row = min(max(int(guess - inward * min(width, room[side]) + 0.5), 0), breadth - 1)
            farthest = row - inward * int(min(reach, room[side]) + 1)
            while (
                row != farthest
                and 0 < row < breadth - 1
                and _unlike(view, x, row, backdrop) > noticed
            ):
                row -= inward
            # If the backdrop is not as it was thought to be, the silhouette stands.
            if row == farthest or not 0 <= guess < breadth:
                continue
            while (
                inward * (expected[1 - side, k] - row) > width
                and _unlike(view, x, row, backdrop) + _unlike(view, x, row + inward, backdrop)
                <= 2 * noticed
            ):
                row += inward
            if inward * (expected[1 - side, k] - row) <= width:
                missing[k] += 1
                continue
            height = 0.0
            for n in range(len(levels)):
                levels[n] = _unlike(view, x, row + inward * (n - width), backdrop)
                height = max(height, levels[n] if n >= width else 0.0)
            half, n = min(height, 2 * usual) / 2, width
            while n > 0 and levels[n] > half:
                n -= 1
            while n + 2 < len(levels) and levels[n + 1] <= half:
                n += 1
            share = min(max((half - levels[n]) / max(levels[n + 1] - levels[n], 1e-6), 0), 1)
            traced[side, k] = row + inward * (n + share - width)
    return traced, (missing > 0) | (traced[1] <= traced[0])
