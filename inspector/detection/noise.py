"""What the camera adds to a strip, pixel by pixel."""

from typing import NamedTuple

import numpy as np

from algorithms import kernel
from inspector.detection.result import Array

ROWS = 16
IMPULSE = 0.15  # Of the brightest pixel: how far one lies outside the range of its neighbours.
SPECKLED = 0.0003  # Of the pixels.


class Noise(NamedTuple):
    sigma: float
    """In grey levels."""
    salt: float
    """The level of the brightest impulses; 0 unless there are so many that they need a filter."""


@kernel
def noise_of(grey: Array) -> Noise:
    height, length = grey.shape
    rows = min(height - 2, ROWS)
    count, brightest, hits = max(rows, 1) * length, np.uint8(0), 0
    for n in range(rows):
        for level in grey[1 + n * (height - 2) // rows]:
            brightest = max(brightest, level)
    sigma = brightest / ROWS
    for _ in range(2):  # The mean step between neighbours, with ever less weight on impulses.
        total, most = np.int32(0), np.int32(3 * sigma + 1)
        for n in range(rows):
            row = grey[1 + n * (height - 2) // rows]
            for x in range(length - 1):
                total += min(abs(np.int32(row[x]) - np.int32(row[x + 1])), most)
        sigma = np.sqrt(np.pi) / 2 * total / count
    far = np.int32(max(IMPULSE * brightest, 3 * sigma))
    for n in range(rows):
        r = 1 + n * (height - 2) // rows
        a, b, c = grey[r - 1], grey[r], grey[r + 1]
        for x in range(length - 2):
            low = min(a[x], a[x + 1], a[x + 2], b[x], b[x + 2], c[x], c[x + 1], c[x + 2])
            high = max(a[x], a[x + 1], a[x + 2], b[x], b[x + 2], c[x], c[x + 1], c[x + 2])
            own = np.int32(b[x + 1])
            hits += int(max(own - np.int32(high), np.int32(low) - own) > far)
    return Noise(sigma, float(brightest) if hits > max(SPECKLED * count, 1) else 0.0)
