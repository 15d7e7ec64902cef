"""Evidence on a stranded or braided product: each place should look like another along it."""

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.flatten import WHITE_SHARE
from inspector.detection.result import Array
from inspector.detection.series import median, quantile
from inspector.detection.strip import CELL, Strip

ROWS = 32  # Single wires differ from lay to lay; at this size the strands remain.
SMOOTHING = 0.7
PATCH = (5, 3)  # Cells along and across.
FARTHEST = 4 * ROWS
REPEATS = 0.8  # The best shift leaves at most this share of the difference that others leave.
FAINTEST_LAY = 0.04  # As a ratio between pixels.
LIMIT = 2.3  # Times the usual mismatch.


def repetition_evidence(strip: Strip, white: float) -> Array | None:
    """One for each cell of the strip, 1 being the limit. None if the product does not repeat."""
    length = strip.length * ROWS // strip.rows // CELL * CELL
    if length < 2 * ROWS:
        return None
    small = cv2.resize(strip.grey, (length, ROWS), interpolation=cv2.INTER_AREA)
    levels = cv2.GaussianBlur(small.astype(np.float32), (0, 0), SMOOTHING)
    light = cv2.blur(levels.mean(axis=0, keepdims=True), (2 * ROWS, 1))
    pedestal = np.float32(WHITE_SHARE / 2) * (light + np.float32(white / 2))
    mismatches, by_shift = _mismatches(np.log((levels + pedestal) / (light + pedestal)))
    # Short shifts match on anything smooth. A repeat is a return, after matching has got worse.
    worst = np.maximum.accumulate(by_shift)
    if not ((by_shift < REPEATS * worst) & (worst > FAINTEST_LAY * CELL**2)).any():
        return None
    usual = max(median(mismatches.ravel()), FAINTEST_LAY * CELL**2 / LIMIT)
    scores = mismatches / (LIMIT * np.maximum(np.median(mismatches, 1, keepdims=True), usual))
    cells = cv2.resize(scores, (-(-strip.length // CELL), -(-strip.rows // CELL)))
    return cells if strip.hidden is None else cells * ~strip.hidden[::CELL, ::CELL]


@kernel
def _mismatches(levels: Array) -> tuple[Array, Array]:
    """Per cell, how its patch differs from the best match; and the usual difference per shift."""
    rows, length = levels.shape
    height, width, (long, high) = rows // CELL, length // CELL, PATCH
    shifts = range(CELL, min(FARTHEST, length // 3))
    best, by_shift = np.full((height, width), 1e9, np.float32), np.zeros(len(shifts))
    line, cells = np.empty(length, np.float32), np.empty((height, width), np.float32)
    column = np.empty(width + long - 1, np.float32)
    for number, shift in enumerate(shifts):
        # An edge may be off by a row, so every third shift is also tried one row up, and down.
        for drop in range(-1, 2):
            count = (length - shift) // CELL
            for n in range(height):
                line[:] = 0
                for r in range(CELL * n, CELL * n + CELL):
                    here, there = levels[r], levels[min(max(r + drop, 0), rows - 1), shift:]
                    for x in range(CELL * count):
                        line[x] += abs(here[x] - there[x])
                out = cells[n]
                for k in range(count):
                    out[k] = line[4 * k] + line[4 * k + 1] + line[4 * k + 2] + line[4 * k + 3]
            if not drop:  # What holds along most of the length, as one large blot does not.
                line[:] = 0
                for n in range(1, height - 1):
                    for k in range(count):
                        line[k] += cells[n, k] / (height - 2)
                by_shift[number] = quantile(line[:count], 1 / 4)
            for n in range(height):
                middle = min(max(n, 1), height - 2)
                a, b, c = cells[middle - 1], cells[middle], cells[middle + 1]
                for k in range(count):
                    column[k + 2] = a[k] + b[k] + c[k]
                column[0], column[1] = column[4], column[3]
                column[count + 2], column[count + 3] = column[count], column[count - 1]
                for k in range(count):
                    line[k] = (
                        column[k] + column[k + 1] + column[k + 2] + column[k + 3] + column[k + 4]
                    ) * np.float32(1 / (long * high))
                # A match is as good seen from its other end.
                for start in (0, width - count):
                    out = best[n, start:]
                    for k in range(count):
                        out[k] = min(out[k], line[k])
    return best, by_shift
