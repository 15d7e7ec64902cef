"""A validated image and its mapping to the working range [0, 1]."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from algorithms.jit import kernel

Array = NDArray[Any]

NATIVE_TYPES = (np.uint8, np.uint16, np.float32, np.float64)


@dataclass(frozen=True)
class Picture:
    pixels: Array
    """Height x width x channels, contiguous, in the image's own units."""
    low: Array
    span: Array
    """Per channel: a working value is (pixel - low) / span."""
    high: Array

    @classmethod
    def of(cls, image: ArrayLike, *, per_channel: bool) -> "Picture":
        """Stretch each channel by itself, or all alike, which keeps distances in proportion."""
        pixels = _validated(np.asarray(image))
        channels = pixels.shape[2]
        low, high = _channel_extremes(pixels.reshape(len(pixels), -1), channels)
        widest = max(top - bottom for top, bottom in zip(high.tolist(), low.tolist(), strict=True))
        if widest > 1e300 or 0 < widest < 1e-300:
            raise ValueError(f"the image's values span {widest:g}: scale them nearer to 1")
        span = high - low if per_channel else np.full(channels, widest)
        return cls(pixels, low, np.where(span >= 1e-300, span, 1.0), high)

    @property
    def source(self) -> "Picture":
        """The colours that this picture was made from."""
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def to_working(self, colours: Array) -> Array:
        return np.asarray((colours - self.low) / self.span)

    def to_own_units(self, colours: Array) -> Array:
        return np.asarray(colours * self.span + self.low)


def _validated(image: Array) -> Array:
    if image.dtype.kind not in "buif":
        raise ValueError(f"an image holds real numbers, not {image.dtype}")
    pixels = image[:, :, None] if image.ndim == 2 else image
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3):
        raise ValueError(f"an image is height x width, or height x width x 3, not {image.shape}")
    if pixels.size == 0:
        raise ValueError(f"the image is empty: its shape is {image.shape}")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("the image holds NaN or infinity")
    native = pixels.dtype if pixels.dtype in NATIVE_TYPES else np.float64
    return np.ascontiguousarray(pixels, native)


@kernel
def _channel_extremes(rows: Array, channels: int) -> tuple[Array, Array]:
    # Whole rows at a time, since a loop over interleaved channels would not vectorise.
    lowest, highest = rows[0].copy(), rows[0].copy()
    for y in range(1, len(rows)):
        row = rows[y]
        for j in range(len(row)):
            lowest[j] = min(lowest[j], row[j])
            highest[j] = max(highest[j], row[j])
    low, high = np.empty(channels), np.empty(channels)
    for c in range(channels):
        low[c], high[c] = lowest[c], highest[c]
        for j in range(c, len(lowest), channels):
            low[c], high[c] = min(low[c], lowest[j]), max(high[c], highest[j])
    return low, high
