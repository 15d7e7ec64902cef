"""The part of a frame that is to be judged, or the reason why none can be."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from algorithms import kernel
from inspector.detection import transport
from inspector.detection.pixels import normalised
from inspector.detection.result import Array, Box, CannotJudge, Image
from inspector.detection.settings import View

Place = TypeVar("Place", int, Array)

SMALLEST_PX = 24
DEEPEST_BORDER = 6
BLANK = 0.3  # Of the way from black, or from white, to the picture further in.


@dataclass(frozen=True)
class Framed:
    pixels: Array
    """Height x width x 1 or 3 channels, 8-bit: a part of the frame, not a copy."""
    origin: tuple[int, int]
    """The x and y of its first pixel in the whole frame."""
    ignored: Array | None
    full_scale: float
    """The level at which the camera saturates. Above 255 where a deep frame was stretched."""
    upright: bool = False
    """Whether the product runs along the columns."""
    area: Box | None = None
    """Of the whole frame: the roi, less any padding."""
    lost: tuple[bool, bool] = (False, False)
    """Whether rows, and whether columns, are blank on one side only."""
    uncut: "Framed | None" = None
    """The same with its borders, if both of a pair are blank: they may be the backdrop."""

    @property
    def view(self) -> Array:
        """With three channels, and the product along the rows."""
        pixels = self.turned(self.pixels)
        if pixels.shape[2] == 3:
            return pixels
        return as_strided(pixels, (*pixels.shape[:2], 3), (*pixels.strides[:2], 0))

    def turned(self, picture: Array) -> Array:
        return picture.swapaxes(0, 1) if self.upright else picture

    def facing(self, *, upright: bool) -> "Framed":
        return replace(self, upright=upright)

    def to_frame(self, along: Place, across: Place) -> tuple[Place, Place]:
        """As x and y of the whole frame."""
        x, y = (across, along) if self.upright else (along, across)
        return x + self.origin[0], y + self.origin[1]


def frame_of(image: Image, view: View) -> Framed:
    if image.ndim not in (2, 3) or np.atleast_3d(image).shape[2] not in (1, 3, 4):
        raise CannotJudge(f"not a grey or colour picture: its shape is {image.shape}")
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise CannotJudge("the picture holds NaN or infinity")
    x, y, width, height = view.roi or (0, 0, image.shape[1], image.shape[0])
    if x + width > image.shape[1] or y + height > image.shape[0]:
        size = f"{image.shape[1]}x{image.shape[0]}"
        raise CannotJudge(f"roi {[x, y, width, height]} reaches outside the {size} frame")
    if min(width, height) < SMALLEST_PX:
        raise CannotJudge(f"too small: {width}x{height}, under {SMALLEST_PX} pixels on a side")
    if view.mosaic:
        image = transport.demosaiced(image, view.mosaic)
    chosen = np.atleast_3d(image)[y : y + height, x : x + width, :3]
    pixels, full_scale = normalised(chosen, view.bit_depth)
    sides = _sides(pixels)
    if transport.is_mosaic(sides[0]):
        raise CannotJudge(transport.RAW)
    top, bottom, left, right = (
        depth * (depth > DEEPEST_BORDER) for depth in map(transport.blank_border, sides)
    )
    inner = pixels[top : height - bottom, left : width - right]
    if min(inner.shape[:2]) < SMALLEST_PX or transport.has_lost_rows(_sides(inner)[0]):
        raise CannotJudge(transport.LOST)
    framed = _trimmed(inner, x + left, y + top, full_scale, view)
    if inner.shape == pixels.shape:
        return framed
    # Padding is even. The last block of a video's rows may be filled up on one side.
    lost = abs(top - bottom) > transport.SMEAR, abs(left - right) > transport.SMEAR
    is_pair = (top and bottom) or (left and right)
    return replace(
        framed, lost=lost, uncut=_trimmed(pixels, x, y, full_scale, view) if is_pair else None
    )


def _sides(pixels: Array) -> tuple[Array, ...]:
    """From the top, the bottom, the left and the right; all of one type, for one compiled form."""
    rows, columns = pixels[:, 1:], pixels[1:].swapaxes(0, 1)
    return rows, rows[::-1], columns, columns[::-1]


def _trimmed(pixels: Array, x: int, y: int, full_scale: float, view: View) -> Framed:
    height, width = pixels.shape[:2]
    area, (top, bottom, left, right) = (x, y, width, height), map(_blank_rows, _sides(pixels))
    pixels = pixels[top : height - bottom, left : width - right]
    x, y = x + left, y + top
    ignored = np.zeros(pixels.shape[:2], bool) if view.ignore else None
    if ignored is not None:
        for ax, ay, wide, high in view.ignore:
            down, across = np.maximum([[ay - y, ay + high - y], [ax - x, ax + wide - x]], 0)
            ignored[slice(*down), slice(*across)] = True
        if ignored.all():
            raise CannotJudge("the areas to ignore leave nothing in view")
    return Framed(pixels, (x, y), ignored, full_scale, area=area)


@kernel
def _blank_rows(pixels: Array) -> int:
    """How many rows to leave out at the top: those that a camera left blank, and their smear.

    The outermost row always goes, as resizing leaves half of a blank one there.
    """
    means, places = (
        np.zeros(DEEPEST_BORDER + 2),
        range(0, pixels.shape[1], pixels.shape[1] // 64 + 1),
    )
    for depth in range(len(means)):
        for x in places:
            for channel in range(pixels.shape[2]):
                means[depth] += pixels[depth, x, channel] / (len(places) * pixels.shape[2])
    blank = 0
    for depth in range(1, DEEPEST_BORDER + 1):
        lit = means[depth + 1]
        if max(means[:depth]) < BLANK * lit or 255 - min(means[:depth]) < BLANK * (255 - lit):
            blank = depth
    return int(min(blank + 1 + (blank > 0), len(pixels) // DEEPEST_BORDER))
