"""A short cut for two classes: most pixels can be labelled by which side of a plane they are on."""

from collections.abc import Iterator

import numpy as np

from algorithms.jit import kernel
from algorithms.picture import Array, Picture

BATCH = 4096  # Doubtful pixels are settled while their rows are still cached.


def doubtful_pixels(picture: Picture, centres: Array, labels: Array) -> Iterator[Array]:
    """Fill `labels` with the nearer centre; yield where the 3x3 mean is nearer to the other."""
    normal = (centres[1] - centres[0]) / picture.span
    offset = normal @ picture.to_own_units(centres.mean(axis=0))
    # 32-bit floats cannot hold a narrow range that lies far from zero.
    precision = np.float32 if picture.pixels.dtype.kind == "u" else np.float64
    plane = np.append(normal, offset).astype(precision)
    top = 0
    while top < len(labels):
        positions, top = _sides(picture.pixels, plane, labels, top)
        if len(positions):
            yield positions


@kernel
def _project(row: Array, plane: Array, out: Array) -> None:
    if len(plane) == 4:
        a, b, c, offset = plane[0], plane[1], plane[2], plane[3]
        for x in range(len(out)):
            out[x] = a * row[3 * x] + b * row[3 * x + 1] + c * row[3 * x + 2] - offset
    else:
        a, offset = plane[0], plane[1]
        for x in range(len(out)):
            out[x] = a * row[x] - offset


@kernel
def _sides(pixels: Array, plane: Array, labels: Array, top: int) -> tuple[Array, int]:
    height, width = labels.shape
    # Signed distances of three rows. Zeros round them leave the sign of a clipped window's sum.
    ring = np.zeros((3, width + 2), np.float32)
    column = np.zeros(width + 2, np.float32)
    doubt = np.zeros((width + 7) // 8 * 8, np.uint8)
    words = doubt.view(np.uint64)
    doubtful, count = np.empty(BATCH + width + 8, np.int64), 0
    for y in range(top - 2, height):
        below = ring[(y + 1) % 3]
        if 0 <= y + 1 < height:
            _project(pixels[y + 1].ravel(), plane, below[1:-1])
        else:
            below[:] = 0
        if y < top:
            continue
        above, middle, out = ring[(y - 1) % 3], ring[y % 3], labels[y]
        for x in range(width + 2):
            column[x] = above[x] + middle[x] + below[x]
        for x in range(width):
            side = middle[x + 1] > np.float32(0)
            out[x] = side
            doubt[x] = side != (column[x] + column[x + 1] + column[x + 2] > np.float32(0))
        for word in range(len(words)):
            if words[word]:
                for x in range(8 * word, 8 * word + 8):
                    doubtful[count] = y * width + x
                    count += doubt[x]
        if count >= BATCH:
            return doubtful[:count], y + 1
    return doubtful[:count], height
