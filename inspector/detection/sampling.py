"""Reading a frame whose product runs along its rows.

A `view` is rows x columns x 3 channels of 8 bits, with any strides: turning a frame copies nothing.
"""

import numpy as np

from algorithms import inlined, kernel
from inspector.detection.result import Array, Number

Colour = tuple[Number, Number, Number] | Array
"""Kernels pass tuples: a row of an array has a count of references to keep, which is slow."""

SAMPLED_ROWS = 16
GOLDEN = (5**0.5 - 1) / 2  # Spreads probes so that they lock on to no pattern.


def stations(length: int, count: int) -> Array:
    """The middles of `count` equal stretches."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


@inlined
def _median_of_five(view: Array, y: int, x: int, spread: int, c: int) -> Number:
    row, u = np.uint64(y), np.uint64
    a, b = view[row, u(x - 2 * spread), c], view[row, u(x - spread), c]
    d, e = view[row, u(x + spread), c], view[row, u(x + 2 * spread), c]
    low, high = max(min(a, b), min(d, e)), min(max(a, b), max(d, e))
    return np.float32(max(min(low, high), min(max(low, high), view[row, u(x), c])))


@inlined
def steady_colour(view: Array, row: int, column: int, spread: int) -> Colour:
    """The median of five pixels along the product, which no impulse reaches.

    Beyond the frame its border repeats.
    """
    y, x = (
        min(max(row, 0), view.shape[0] - 1),
        min(max(column, 2 * spread), view.shape[1] - 1 - 2 * spread),
    )
    return (
        _median_of_five(view, y, x, spread, 0),
        _median_of_five(view, y, x, spread, 1),
        _median_of_five(view, y, x, spread, 2),
    )


@kernel
def sections(view: Array, along: Array, top: Array, step: Array, rows: int, spread: int) -> Array:
    """Stations x rows x 3. Row r of station k lies at `top[k] + r * step[k]`."""
    found = np.empty((len(along), rows, 3), np.float32)
    for k in range(len(along)):
        for r in range(rows):
            colour = steady_colour(view, int(top[k] + r * step[k] + 0.5), along[k], spread)
            found[k, r, 0], found[k, r, 1], found[k, r, 2] = colour
    return found


@kernel
def straightened(plane: Array, top: Array, step: Array, rows: int) -> Array:
    """One contiguous channel, with a `top` and a `step` for each column. Nothing is blended."""
    breadth, length = plane.shape
    strip, flat = np.empty((rows, length), np.uint8), plane.ravel()
    index = np.empty(length, np.uint32)
    tops, steps = (top + 0.5).astype(np.float32), step.astype(np.float32)
    for r in range(rows):
        for x in range(length):
            y: Number = min(
                max(np.int32(tops[x] + np.float32(r) * steps[x]), 0), np.int32(breadth - 1)
            )
            index[x] = y * np.int32(length) + np.int32(x)
        out = strip[r]
        for x in range(length):
            out[x] = flat[index[x]]
    return strip


@kernel
def coarse_cells(grey: Array) -> Array:
    """The means of four bands along a strip, in stretches of `SAMPLED_ROWS` pixels."""
    rows, length = grey.shape
    means = np.zeros((4, length // SAMPLED_ROWS), np.float32)
    for n in range(2 * SAMPLED_ROWS):
        row, out = grey[n * rows // (2 * SAMPLED_ROWS)], means[2 * n // SAMPLED_ROWS]
        for k in range(len(out)):
            total = 0
            for x in range(SAMPLED_ROWS):
                total += row[np.uint64(SAMPLED_ROWS * k + x)]
            out[k] += total * 2 / SAMPLED_ROWS**2
    return means


@inlined
def cell(cells: Array, j: int, i: int) -> Colour:
    return np.float32(cells[j, i, 0]), np.float32(cells[j, i, 1]), np.float32(cells[j, i, 2])


@inlined
def row_of(profile: Array, r: int) -> Colour:
    return profile[r, 0], profile[r, 1], profile[r, 2]


@inlined
def squared_distance(one: Colour, other: Colour) -> Number:
    blue, green, red = one[0] - other[0], one[1] - other[1], one[2] - other[2]
    return (blue * blue + green * green + red * red) * np.float32(1 / 3)


@inlined
def distance(one: Colour, other: Colour) -> Number:
    """Between two colours, such that it equals the difference of two greys."""
    return np.sqrt(squared_distance(one, other))


@inlined
def grey(colour: Colour) -> Number:
    """The luma that OpenCV computes."""
    return 0.114 * colour[0] + 0.587 * colour[1] + 0.299 * colour[2]
