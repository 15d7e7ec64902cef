"""Neighbourhood filters over a tile. Windows are clipped to the picture."""

from functools import lru_cache

import numpy as np

from algorithms.jit import dividing_kernel, kernel
from algorithms.picture import Array
from algorithms.rules import TINY, decay
from algorithms.tiles import Tile


def window_mean(tile: Tile) -> Array:
    return _mean(tile.values, tile.inside, tile.offsets, tile.count)


def window_median(tile: Tile) -> Array:
    """Per channel; an even number of values gives the mean of the middle pair."""
    return _median(tile.values, tile.inside, tile.offsets, tile.count)


def neighbour_mean(tile: Tile) -> Array:
    return _mean(tile.values, tile.inside, tile.neighbour_offsets, tile.count)


def neighbour_median(tile: Tile) -> Array:
    return _median(tile.values, tile.inside, tile.neighbour_offsets, tile.count)


def neighbours_present(tile: Tile) -> Array:
    """Neighbours x points: 1 where the neighbour is in the picture."""
    count = tile.count
    return np.array([tile.inside[offset : offset + count] for offset in tile.neighbour_offsets])


def neighbour_gaps(tile: Tile) -> Array:
    """Neighbours x points: the squared distance in colour; 0 outside the picture."""
    return _gaps(tile.values, tile.inside, tile.neighbour_offsets, tile.points.start, 0, tile.count)


def neighbour_spread(tile: Tile) -> Array:
    """The mean of `neighbour_gaps` over the neighbours that are in the picture."""
    present = neighbour_sums(tile, tile.inside[None])[0]
    return np.asarray(neighbour_gaps(tile).sum(axis=0) / np.maximum(present, 1))


def neighbour_sums(tile: Tile, planes: Array, taps: Array | None = None) -> Array:
    """Of rows x places that are 0 outside the picture, with one weight for each neighbour."""
    offsets = tile.neighbour_offsets
    taps = np.ones(len(offsets), np.float32) if taps is None else taps
    return _tapped_sums(planes, offsets, taps, tile.count)


def similarity_mean(tile: Tile, taps: Array, lambda_g: float) -> Array:
    """The neighbours' mean, weighted by tap * exp(-gap / (lambda_g * the mean gap))."""
    offsets, middle = tile.neighbour_offsets, tile.points.start
    return _similarity_mean(tile.values, tile.inside, offsets, middle, tile.count, taps, lambda_g)


def neighbour_steps(reach: int) -> Array:
    """2 x neighbours: how many rows and columns away each is."""
    steps = np.abs(np.indices((2 * reach + 1,) * 2) - reach).reshape(2, -1)
    return np.delete(steps, steps.shape[1] // 2, axis=1)


@lru_cache
def nearness(reach: int) -> Array:
    """1 / (1 + distance) for each neighbour."""
    return np.asarray(1 / (1 + np.hypot(*neighbour_steps(reach))), np.float32)


@kernel
def _tapped_sums(planes: Array, offsets: Array, taps: Array, count: int) -> Array:
    sums = np.zeros((len(planes), count), np.float32)
    for i in range(len(planes)):
        for first in range(0, count, 2048):
            out = sums[i, first : first + 2048]
            for k in range(len(offsets)):
                shifted, tap = planes[i, offsets[k] + first :], taps[k]
                for j in range(len(out)):
                    out[j] += tap * shifted[j]
    return sums


@kernel
def _gaps(values: Array, inside: Array, offsets: Array, middle: int, first: int, n: int) -> Array:
    gaps = np.zeros((len(offsets), n), np.float32)
    for k, offset in enumerate(offsets):
        out, within = gaps[k], inside[offset + first :]
        for c in range(len(values)):
            own, other = values[c, middle + first :], values[c, offset + first :]
            for j in range(n):
                gap = other[j] - own[j]
                out[j] += gap * gap * within[j]
    return gaps


@dividing_kernel
def _similarity_mean(
    values: Array, inside: Array, offsets: Array, middle: int, count: int, taps: Array, width: float
) -> Array:
    means, block = np.zeros((len(values), count), np.float32), 512
    for first in range(0, count, block):
        n = min(block, count - first)
        gaps = _gaps(values, inside, offsets, middle, first, n)
        scale, total = np.empty(n, np.float32), np.zeros(n, np.float32)
        _window_sum(inside[first:], offsets, scale)
        for k in range(len(offsets)):
            gap = gaps[k]
            for j in range(n):
                total[j] += gap[j]
        for j in range(n):
            scale[j] /= max(np.float32(width) * total[j], TINY)
            total[j] = 0
        for k, offset in enumerate(offsets):
            weight, within, tap = gaps[k], inside[offset + first :], taps[k]
            for j in range(n):
                weight[j] = tap * within[j] * decay(weight[j] * scale[j])[0]
                total[j] += weight[j]
            for c in range(len(values)):
                out, other = means[c, first:], values[c, offset + first :]
                for j in range(n):
                    out[j] += weight[j] * other[j]
        for c in range(len(values)):
            out, own = means[c, first:], values[c, middle + first :]
            for j in range(n):
                mean, itself = out[j] / max(total[j], TINY), own[j]
                out[j] = mean if total[j] > TINY else itself
    return means


@kernel
def _window_sum(plane: Array, offsets: Array, out: Array) -> None:
    out[:] = 0
    for offset in offsets:
        shifted = plane[offset:]
        for j in range(len(out)):
            out[j] += shifted[j]


@dividing_kernel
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
