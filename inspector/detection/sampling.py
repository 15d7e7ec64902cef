"""Reading a frame along and across the product, whichever way that runs."""

from dataclasses import dataclass

import numpy as np

from algorithms import kernel
from inspector.detection.result import Array


@dataclass(frozen=True)
class Axes:
    """An 8-bit height x width x channels frame, and the direction of its product."""

    frame: Array
    upright: bool = False

    @property
    def length(self) -> int:
        return int(self.frame.shape[0 if self.upright else 1])

    @property
    def breadth(self) -> int:
        return int(self.frame.shape[1 if self.upright else 0])

    def stations(self, count: int) -> Array:
        """The middles of `count` equal stretches along the product."""
        return ((np.arange(count) + 0.5) * self.length / count).astype(np.int64)

    def sections(self, along: Array, top: Array, step: float, rows: int, spread: int = 1) -> Array:
        """Cross-sections as stations x rows x channels, free of impulses.

        Row r of station k lies at `top[k] + r * step`, and is the median of five pixels that are
        `spread` apart along the product. Beyond the frame its border repeats.
        """
        return _sections(self.frame, self.upright, along, top, float(step), rows, spread)

    def straightened(self, top: Array, step: Array, rows: int) -> Array:
        """Rows x length x channels. Pixels are copied, never blended: an impulse stays one."""
        return _straightened(self.frame, self.upright, top, step, rows)

    def to_frame(self, along: Array, across: Array) -> tuple[Array, Array]:
        """As x and y."""
        return (across, along) if self.upright else (along, across)


@kernel
def _layout(frame: Array, upright: bool) -> tuple[int, int, int, int]:
    """Length, breadth, and the bytes from one pixel to the next along and across."""
    height, width, channels = frame.shape
    if upright:
        return height, width, width * channels, channels
    return width, height, channels, width * channels


@kernel
def _sections(
    frame: Array, upright: bool, along: Array, top: Array, step: float, rows: int, spread: int
) -> Array:
    length, breadth, along_bytes, across_bytes = _layout(frame, upright)
    channels, flat = frame.shape[2], frame.ravel()
    sections = np.empty((len(along), rows, channels), np.float32)
    five = np.empty((5, rows * channels), np.uint8)
    index = np.empty(rows * channels, np.uint64)
    for k in range(len(along)):
        for r in range(rows):
            across = min(max(int(top[k] + r * step + 0.5), 0), breadth - 1)
            for channel in range(channels):
                index[r * channels + channel] = across * across_bytes + channel
        for n in range(5):
            source = flat[min(max(along[k] + (n - 2) * spread, 0), length - 1) * along_bytes :]
            copy = five[n]
            for j in range(len(index)):
                copy[j] = source[index[j]]
        a, b, c, d, e = five[0], five[1], five[2], five[3], five[4]
        out = sections[k].ravel()
        for j in range(len(out)):
            low = max(min(a[j], b[j]), min(c[j], d[j]))
            high = min(max(a[j], b[j]), max(c[j], d[j]))
            out[j] = max(min(low, high), min(max(low, high), e[j]))
    return sections


@kernel
def _straightened(frame: Array, upright: bool, top: Array, step: Array, rows: int) -> Array:
    length, breadth, along_bytes, across_bytes = _layout(frame, upright)
    channels, flat = frame.shape[2], frame.ravel()
    second, third = flat[1:], flat[2:]
    strip = np.empty((rows, length, channels), np.uint8)
    block = 64 if upright else 512  # An upright block's rows must stay in the first-level cache.
    index = np.empty(block, np.uint64)
    for first in range(0, length, block):
        n = min(block, length - first)
        tops, steps = top[first:], step[first:]
        for r in range(rows):
            for j in range(n):
                across = min(max(int(tops[j] + r * steps[j] + 0.5), 0), breadth - 1)
                index[j] = (first + j) * along_bytes + across * across_bytes
            out = strip[r].ravel()[first * channels :]
            if channels == 3:
                for j in range(n):
                    i = index[j]
                    out[3 * j], out[3 * j + 1], out[3 * j + 2] = flat[i], second[i], third[i]
            else:
                for j in range(n):
                    out[j] = flat[index[j]]
    return strip
