"""How strongly each cell of a texture answers to lines, spots, dents, grain and tint.

All filters work on the logarithm of brightness, so exposure drops out, and on five sizes.
A recipe holds one norm per filter: a change here is a change of the recipe format.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.result import Array
from inspector.detection.strip import CELL

LEVELS = 5
REACH = 5  # Of the longest filter, in a level's pixels.
DIRECTIONS = np.array([(1, 0, 9), (0, 1, 9), (1, -1, 7), (1, 1, 7)])  # Down, right, taps.

# Flaws mostly swallow light; a sound surface often glints.
DARK, BRIGHT, PLAIN = 1.3, 0.4, 0.8
_KINDS = np.array(
    [DARK, BRIGHT] * 4  # Lines in four directions.
    + [PLAIN, BRIGHT]  # Spots.
    + [1, 1]  # Dents, along and across.
    + [PLAIN] * 3  # Grain, along and across, and its absence.
    + [1, 1]  # Spots of red or blue, and of green or purple.
    + [DARK],  # Pits, which are dents both ways.
    np.float32,
)
FILTERS = len(_KINDS)
# The finest level sees much noise, and the coarsest ones see the light and the product's shape.
WEIGHTS = np.outer([PLAIN, 1.25, 1, 0.85, 0.7], _KINDS).astype(np.float32)
# About one grey level on a mid grey: on a flawless picture, less than this is no answer.
FLOORS = np.repeat([0.001, 0.004, 0.002, 0, 0.01, 0.002], [10, 2, 2, 1, 2, 1]).astype(np.float32)


def cell_px(level: int) -> int:
    return max(CELL, 1 << level)


def answers_of(pixels: Array, hidden: Array | None, pedestal: float) -> list[Array]:
    """For each level, filters x rows x columns of cells. A cell is `cell_px(level)` wide."""
    colour = pixels.shape[2] == 3
    if (
        hidden is not None and not hidden.all()
    ):  # What is ignored must not reach its neighbours through a wide filter.
        pixels = np.where(hidden[:, :, None], np.mean(pixels[~hidden], axis=0).astype("u1"), pixels)
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if colour else pixels[:, :, 0]
    logarithm = np.log(
        np.arange(256, dtype=np.float32) + np.float32(pedestal * cv2.mean(grey)[0] + 1)
    )
    light = cv2.LUT(grey, logarithm)
    tints: list[Array] = []
    levels = []
    for level in range(LEVELS):
        if level == 1 and colour:
            blue, green, red = cv2.split(cv2.LUT(cv2.pyrDown(pixels), logarithm))
            tints = [red - blue, green - (red + blue) / 2]
        light, *tints = (cv2.GaussianBlur(plane, (5, 5), 0) for plane in (light, *tints))
        levels.append(_level_answers(light, tints, cell_px(level) >> level))
        if hidden is not None:
            covered = cv2.resize(hidden.view("u1"), levels[-1].shape[:0:-1], None, 0, 0, 0)
            levels[-1][:, cv2.dilate(covered, np.ones((3, 3), "u1")) > 0] = 0
        light, *tints = (np.ascontiguousarray(plane[::2, ::2]) for plane in (light, *tints))
    return levels


def _level_answers(light: Array, tints: list[Array], pool: int) -> Array:
    padded = _padded(light)
    cells = np.zeros((FILTERS, -(-light.shape[0] // pool), -(-light.shape[1] // pool)), np.float32)
    usual = np.zeros(FILTERS, np.float32)
    _lines_and_spots(padded, pool, cells, usual)
    for index, plane in _other_planes(light, padded, tints):
        usual[index] = _pool_plane(plane, pool, cells[index])
    # On a rougher or finer frame than usual, expect somewhat more or less of everything.
    cells += FLOORS[:, None, None]
    cells *= ((usual + FLOORS + np.float32(1e-4)) ** np.float32(-0.3))[:, None, None]
    return cells


def _padded(plane: Array) -> Array:
    return cv2.copyMakeBorder(plane, REACH, REACH, REACH, REACH, cv2.BORDER_REFLECT_101)


def _other_planes(light: Array, padded: Array, tints: list[Array]) -> Iterator[tuple[int, Array]]:
    dents = [
        cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones(s, "u1")) for s in ((1, 9), (9, 1))
    ]
    yield from enumerate(dents, 10)
    yield 17, np.minimum(*dents)
    along, across = _grain(padded, 0, 1), _grain(padded, 1, 0)
    yield 12, along
    yield 13, across
    along += across
    along += np.float32(0.01)
    yield 14, np.reciprocal(along, out=along)
    for index, tint in enumerate(tints, 15):
        yield index, np.abs(cv2.Laplacian(tint, -1))


@kernel
def _grain(padded: Array, down: int, right: int) -> Array:
    """The mean absolute slope in one direction, over 7x7 pixels."""
    height, width = padded.shape[0] - 2 * REACH, padded.shape[1] - 2 * REACH
    grain = np.empty((height, width), np.float32)
    ring, column = np.zeros((7, width + 6), np.float32), np.zeros(width + 6, np.float32)
    for y in range(-3, height + 3):
        after = padded[REACH + y + down, REACH - 3 + right :]
        before = padded[REACH + y - down, REACH - 3 - right :]
        leaving = ring[y % 7]
        for x in range(width + 6):
            slope = abs(after[x] - before[x])
            column[x] += slope - leaving[x]
            leaving[x] = slope
        if y >= 3:
            out = grain[y - 3]
            for x in range(width):
                total = column[x] + column[x + 1] + column[x + 2] + column[x + 3]
                total += column[x + 4] + column[x + 5] + column[x + 6]
                out[x] = total * np.float32(1 / 49)
    return grain


@kernel
def _pool_row(row: Array, sign: float, highest: Array) -> float:
    """Raise `highest` to `sign` times the row; give the row's absolute sum."""
    total, factor = np.float32(0), np.float32(sign)
    for x in range(len(row)):
        highest[x] = max(highest[x], factor * row[x])
        total += abs(row[x])
    return float(total)


@kernel
def _close_cells(highest: Array, pool: int, out: Array) -> None:
    if pool == 4:
        for k in range(len(out)):
            pair = max(highest[4 * k], highest[4 * k + 1])
            out[k] = max(pair, max(highest[4 * k + 2], highest[4 * k + 3]))
    elif pool == 2:
        for k in range(len(out)):
            out[k] = max(highest[2 * k], highest[2 * k + 1])
    else:
        for k in range(len(out)):
            out[k] = highest[k]
    highest[:] = 0


@kernel
def _pool_plane(plane: Array, pool: int, cells: Array) -> float:
    """Fill `cells` with the maxima of `pool` x `pool` pixels; give the mean absolute value."""
    highest, total = np.zeros(cells.shape[1] * pool, np.float32), 0.0
    for y in range(len(plane)):
        total += _pool_row(plane[y], 1.0, highest)
        if (y + 1) % pool == 0 or y + 1 == len(plane):
            _close_cells(highest, pool, cells[y // pool])
    return total / plane.size


@kernel
def _lines_and_spots(padded: Array, pool: int, cells: Array, usual: Array) -> None:
    """The first ten filters. A line bends the surface one way; a spot bends it every way."""
    height, stride = padded.shape[0] - 2 * REACH, padded.shape[1]
    width = stride - 2 * REACH
    bends = np.zeros((4, 9, stride), np.float32)  # Square to each direction, for the last 9 rows.
    row, other = np.empty(width, np.float32), np.empty(width, np.float32)
    highest = np.zeros((10, cells.shape[2] * pool), np.float32)
    half = np.float32(0.5)
    for newest in range(1, len(padded) - 1):
        a, b, c = padded[newest - 1], padded[newest], padded[newest + 1]
        slot = newest % 9
        b0, b1, b2, b3 = bends[0, slot], bends[1, slot], bends[2, slot], bends[3, slot]
        for x in range(stride - 2):
            b0[x + 1] = b[x] + b[x + 2] - b[x + 1] - b[x + 1]
            b1[x + 1] = a[x + 1] + c[x + 1] - b[x + 1] - b[x + 1]
        for x in range(stride - 2):
            b2[x + 1] = half * (a[x] + c[x + 2]) - b[x + 1]
            b3[x + 1] = half * (a[x + 2] + c[x]) - b[x + 1]
        y = newest - 4 - REACH
        if y < 0:
            continue
        for d in range(4):
            down, right, taps = DIRECTIONS[d, 0], DIRECTIONS[d, 1], DIRECTIONS[d, 2]
            row[:] = 0
            for t in range(-(taps // 2), taps // 2 + 1):
                bend = bends[d, (newest - 4 + t * down) % 9, REACH + t * right :]
                for x in range(width):
                    row[x] += bend[x]
            usual[2 * d] += _pool_row(row, 1 / taps, highest[2 * d]) / taps
            usual[2 * d + 1] += _pool_row(row, -1 / taps, highest[2 * d + 1]) / taps
        slot = (newest - 4) % 9
        b0, b1 = bends[0, slot, REACH:], bends[1, slot, REACH:]
        b2, b3 = bends[2, slot, REACH:], bends[3, slot, REACH:]
        for x in range(width):
            row[x] = min(min(b0[x], b1[x]), min(b2[x], b3[x]))
            other[x] = max(max(b0[x], b1[x]), max(b2[x], b3[x]))
        usual[8] += _pool_row(row, 1.0, highest[8])
        usual[9] += _pool_row(other, -1.0, highest[9])
        if (y + 1) % pool == 0 or y + 1 == height:
            for f in range(10):
                _close_cells(highest[f], pool, cells[f, y // pool])
    usual /= height * width
