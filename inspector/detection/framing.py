"""The part of a frame that is to be judged, or the reason why none can be."""

from dataclasses import dataclass

import numpy as np

from algorithms import kernel
from inspector.detection.pixels import to_8bit
from inspector.detection.result import Array, Image
from inspector.detection.series import middle
from inspector.detection.settings import View

SMALLEST_PX = 24
DEEPEST_BORDER = 6
DARK = 16  # Grey levels.
WHITE = 252


class CannotJudge(Exception):
    """The message is the result's reason."""


@dataclass(frozen=True)
class Framed:
    pixels: Array
    """Height x width x channels, 8-bit and contiguous."""
    origin: tuple[int, int]
    """The x and y of its first pixel in the whole frame."""
    ignored: Array | None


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
    whole = np.require(np.atleast_3d(to_8bit(image)), requirements=["C", "W"])
    top, bottom, left, right = _blank_borders(whole, x, y, width, height).tolist()
    rows, columns = slice(y + top, y + height - bottom), slice(x + left, x + width - right)
    pixels = np.ascontiguousarray(whole[rows, columns, :3])
    x, y = x + left, y + top
    ignored = np.zeros(pixels.shape[:2], bool) if view.ignore else None
    if ignored is not None:
        for ax, ay, wide, high in view.ignore:
            down, across = np.maximum([[ay - y, ay + high - y], [ax - x, ax + wide - x]], 0)
            ignored[slice(*down), slice(*across)] = True
    return Framed(pixels, (x, y), ignored)


def check_light(pixels: Array, backdrop: Array | None = None) -> None:
    """Refuse a product that is washed out, or dark with nothing lit beside it."""
    colour = _usual_colour(pixels)
    if colour.min() >= WHITE:
        raise CannotJudge("washed out: most of the product is pure white")
    if colour.max() < DARK and (backdrop is None or _usual_colour(backdrop).max() < DARK):
        raise CannotJudge("too dark: the lamp is off, or nothing is in view")


def _usual_colour(pixels: Array) -> Array:
    sample = pixels[:: len(pixels) // 24 + 1, :: pixels.shape[1] // 24 + 1]
    return np.asarray(middle(sample.reshape(-1, pixels.shape[2]).astype(np.int32)))


@kernel
def _blank_borders(pixels: Array, x: int, y: int, width: int, height: int) -> Array:
    """How many rows a camera left blank at the top, bottom, left and right of an area.

    Each counts one more, which compression may have smeared.
    """
    depths, means = np.zeros(4, np.int64), np.empty(DEEPEST_BORDER + 2)
    for side in range(4):
        length, breadth = (width, height) if side < 2 else (height, width)
        places = range(0, length, length // 200 + 1)
        for depth in range(len(means)):
            across, total = breadth - 1 - depth if side % 2 else depth, 0.0
            for along in places:
                row, column = (across, along) if side < 2 else (along, across)
                for channel in range(min(pixels.shape[2], 3)):
                    total += pixels[y + row, x + column, channel]
            means[depth] = total / (len(places) * min(pixels.shape[2], 3))
        blank = 0
        while means[blank] < 0.75 * means[-1] or 255 - means[blank] < 0.5 * (255 - means[-1]):
            blank += 1
        depths[side] = min(blank + (blank > 0), breadth // 8)
    return depths
