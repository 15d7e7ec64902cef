"""Pixels with their neighbours, laid out so that one loop serves a band of rows and a sample.

Neighbour k of a tile's point j is `values[:, offsets[k] + j]`. In a band the offsets step through
padded rows; in a sample they step through gathered copies. Either way the inner loop of a filter
is contiguous, and so vectorises, and a filter can run on the results of another.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from algorithms.jit import kernel
from algorithms.picture import Array, Picture

BAND_PIXELS = 16_384  # A band's working arrays stay in the second-level cache.
PARTS = 4  # Each quarter of a sample covers the whole picture by itself.


@dataclass(frozen=True)
class Tile:
    values: Array
    """Channels x places, in working units; 0 outside the picture."""
    inside: Array
    """1 for each place in the picture, 0 outside it."""
    steps: tuple[int, int]
    """How many places on the next row and the next column lie."""
    reach: int
    """The radius of the square window. The points are the places that have a whole one."""

    @property
    def count(self) -> int:
        return len(self.inside) - 2 * self.reach * sum(self.steps)

    @property
    def offsets(self) -> Array:
        """Where each position of the window starts, in raster order."""
        return _offsets(self.steps, self.reach, True)

    @property
    def neighbour_offsets(self) -> Array:
        """`offsets` without the point itself."""
        return _offsets(self.steps, self.reach, False)

    @property
    def own(self) -> Array:
        """The points' own values, channels x count."""
        return self.at_points(self.values)

    @property
    def weight(self) -> Array:
        """0 for a band's padding, else 1."""
        return self.inside[self.points]

    @property
    def points(self) -> slice:
        margin = self.reach * sum(self.steps)
        return slice(margin, len(self.inside) - margin)

    def at_points(self, planes: Array) -> Array:
        """Rows x places as rows x count."""
        return np.ascontiguousarray(planes[:, self.points])

    def narrowed(self, reach: int) -> "Tile":
        """The same places under a smaller window, which makes more of them points."""
        return Tile(self.values, self.inside, self.steps, reach)

    def trimmed(self, rings: int) -> "Tile":
        """The same points under a smaller window: its places are `narrowed(rings)`'s points."""
        outer = self.narrowed(rings)
        return Tile(outer.own, outer.weight, self.steps, self.reach - rings)


@lru_cache(maxsize=256)
def _offsets(steps: tuple[int, int], reach: int, with_middle: bool) -> Array:
    side = np.arange(2 * reach + 1)
    offsets = (side[:, None] * steps[0] + side * steps[1]).ravel()
    return offsets if with_middle else np.delete(offsets, len(offsets) // 2)


def bands(picture: Picture, reach: int) -> Iterator[Tile]:
    """The whole picture from top to bottom. Each row ends in `reach` points of padding."""
    height, width = picture.shape
    stride = width + reach
    rows = max(BAND_PIXELS // stride, 4 * reach, 1)
    for top in range(0, height, rows):
        yield band(picture, top, min(top + rows, height), reach)


def band(picture: Picture, top: int, bottom: int, reach: int) -> Tile:
    values, inside = _band(picture.pixels, picture.low, 1 / picture.span, top, bottom, reach)
    return Tile(values, inside, (picture.shape[1] + reach, 1), reach)


def unpadded(per_point: Array, picture: Picture, reach: int) -> Array:
    """A band's ... x count results as ... x rows x width."""
    width = picture.shape[1]
    return per_point.reshape(*per_point.shape[:-1], -1, width + reach)[..., :width]


def gather(picture: Picture, positions: Array, reach: int) -> Tile:
    """The pixels at the given raster positions."""
    values, inside = _gather(picture.pixels, picture.low, 1 / picture.span, positions, reach)
    return Tile(values, inside, ((2 * reach + 1) * len(positions), len(positions)), reach)


@lru_cache(maxsize=16)
def spread_positions(shape: tuple[int, int], count: int) -> Array:
    """Evenly spread raster positions that lock on to no stripe or weave (the R2 sequence)."""
    plastic = 1.324717957244746
    index = np.arange(1, count + 1)
    y = (index / plastic % 1 * shape[0]).astype(np.int64)
    x = (index / plastic**2 % 1 * shape[1]).astype(np.int64)
    return np.sort((y * shape[1] + x).reshape(PARTS, -1)).ravel()


@kernel
def _band(
    pixels: Array, low: Array, gain: Array, top: int, bottom: int, reach: int
) -> tuple[Array, Array]:
    height, width, channels = pixels.shape
    stride = width + reach
    places = (bottom - top + 2 * reach) * stride + 2 * reach
    values = np.zeros((channels, places), np.float32)
    inside = np.zeros(places, np.float32)
    for y in range(max(top - reach, 0), min(bottom + reach, height)):
        first = (y - top + reach) * stride + reach
        inside[first : first + width] = 1
        row = pixels[y].ravel()
        for c in range(channels):
            out, origin, scale = values[c, first : first + width], low[c], gain[c]
            source = row[c:]
            if channels == 3:  # A constant stride lets the compiler vectorise.
                for x in range(width):
                    out[x] = (source[3 * x] - origin) * scale
            elif channels == 1:
                for x in range(width):
                    out[x] = (source[x] - origin) * scale
            else:
                for x in range(width):
                    out[x] = (source[np.uint64(channels * x)] - origin) * scale
    return values, inside


@kernel
def _gather(
    pixels: Array, low: Array, gain: Array, positions: Array, reach: int
) -> tuple[Array, Array]:
    height, width, channels = pixels.shape
    count, side = len(positions), 2 * reach + 1
    flat = pixels.ravel()
    values = np.empty((channels, side * side * count), np.float32)
    inside = np.empty(side * side * count, np.float32)
    ys = (positions // width).astype(np.int32)
    xs = (positions - ys * np.int64(width)).astype(np.int32)
    index = np.empty(256, np.uint64)
    for first in range(0, count, 256):  # These pixels' rows stay cached for all their neighbours.
        n = min(256, count - first)
        block_y, block_x = ys[first:], xs[first:]
        for k in range(side * side):
            dy, dx = k // side - reach, k % side - reach
            present = inside[k * count + first :]
            for j in range(n):
                y, x = block_y[j] + dy, block_x[j] + dx
                within = (y >= 0) & (y < height) & (x >= 0) & (x < width)
                present[j] = within
                index[j] = (y * width + x) * channels if within else 0
            for c in range(channels):
                out, source = values[c, k * count + first :], flat[c:]
                origin, scale = low[c], gain[c]
                for j in range(n):
                    out[j] = np.float32((source[index[j]] - origin) * scale) * present[j]
    return values, inside
