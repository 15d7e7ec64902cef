"""Neighbourhood filters over a tile. Windows are clipped to the picture."""

import numpy as np

from algorithms.jit import kernel
from algorithms.picture import Array
from algorithms.tiles import Tile


def window_mean(tile: Tile) -> Array:
    return _mean(tile.values, tile.inside, tile.offsets, tile.count)


def window_median(tile: Tile) -> Array:
    """Per channel; an even number of values gives the mean of the middle pair."""
    return _median(tile.values, tile.inside, tile.offsets, tile.count)


@kernel
def _window_sum(plane: Array, offsets: Array, out: Array) -> None:
    out[:] = 0
    for offset in offsets:
        shifted = plane[offset:]
        for j in range(len(out)):
            out[j] += shifted[j]


@kernel
def _mean(values: Array, inside: Array, offsets: Array, count: int) -> Array:
    present = np.empty(count, np.float32)
    _window_sum(inside, offsets, present)
    means = np.empty((len(values), count), np.float32)
    for c in range(len(values)):
        mean = means[c]
        _window_sum(values[c], offsets, mean)
        for j in range(count):
            mean[j] /= max(present[j], np.float32(1))
    return means


@kernel
def _median(values: Array, inside: Array, offsets: Array, count: int) -> Array:
    # An insertion sort of many windows side by side, kept to its lower half. Places outside the
    # picture sort last, so a clipped window's median is found at an earlier rank.
    block, last = 512, np.float32(1e30)
    kept = len(offsets) // 2 + 1
    medians = np.empty((len(values), count), np.float32)
    ranked = np.empty((kept, block), np.float32)
    carried = np.empty(block, np.float32)
    present = np.empty(count, np.float32)
    _window_sum(inside, offsets, present)
    for first in range(0, count, block):
        n = min(block, count - first)
        sizes = present[first:]
        for c in range(len(values)):
            ranked[:] = last
            for k, offset in enumerate(offsets):
                shifted, within = values[c, offset + first :], inside[offset + first :]
                for j in range(n):
                    value = shifted[j]
                    carried[j] = value if within[j] > 0 else last
                for r in range(min(k + 1, kept)):
                    rank = ranked[r]
                    for j in range(n):
                        held, value = rank[j], carried[j]
                        rank[j], carried[j] = min(held, value), max(held, value)
            out = medians[c, first:]
            lower, upper = ranked[(len(offsets) - 1) // 2], ranked[kept - 1]
            for j in range(n):
                out[j] = (lower[j] + upper[j]) * np.float32(0.5)
            for j in range(n):
                if sizes[j] < len(offsets):
                    size = int(sizes[j])
                    out[j] = (ranked[(size - 1) // 2, j] + ranked[size // 2, j]) / 2 if size else 0
    return medians
