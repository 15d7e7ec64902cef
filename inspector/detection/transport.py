"""What the way from the sensor can do to a frame: padding, lost rows, and a mosaic left raw."""

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.result import Array, CannotJudge
from inspector.detection.sampling import GOLDEN

LOST = "a part of the picture is blank, as when data is lost on the way; if it always is, set roi"
RAW = 'a raw colour mosaic: name it in the camera\'s settings, such as mosaic = "RGGB"'

PLACES = 64
BLACK = 18  # Video's black is 16, and compression leaves it a little uneven.
WHITE = 255 - BLACK
SMEAR = 8  # Rows: a JPEG's block.
ABRUPT = 0.8  # Of the step to the picture, in one row. No lens is so sharp.
MOSAIC_PROBES = 1024
MOSAIC_SIGMAS = 4.5

_DEMOSAIC = {
    "RGGB": cv2.COLOR_BayerRGGB2BGR,
    "GRBG": cv2.COLOR_BayerGRBG2BGR,
    "GBRG": cv2.COLOR_BayerGBRG2BGR,
    "BGGR": cv2.COLOR_BayerBGGR2BGR,
}


def demosaiced(image: Array, mosaic: str) -> Array:
    if image.dtype not in (np.uint8, np.uint16):
        raise CannotJudge(f"a mosaic has 8 or 16 bits, not {image.dtype}")
    planes = np.atleast_3d(image)
    if not np.array_equal(planes[::16, :, 0], planes[::16, :, min(planes.shape[2] - 1, 2)]):
        raise CannotJudge("a mosaic is named in the settings, but the frame is in colour")
    return cv2.cvtColor(np.ascontiguousarray(planes[..., 0]), _DEMOSAIC[mosaic])


@kernel
def is_mosaic(pixels: Array) -> bool:
    """Whether grey pixels alternate along the rows, in step all over a part of the frame."""
    height, width, channels = pixels.shape
    votes = np.zeros((2, 2))
    for n in range(MOSAIC_PROBES):
        y = n * (height // 2) // MOSAIC_PROBES * 2 + n % 2
        x = int(n * GOLDEN % 1 * (width // 2 - 1)) * 2
        a, b = float(pixels[y, x, 0]), float(pixels[y, x + 1, 0])
        c, d = float(pixels[y, x + 2, 0]), float(pixels[y, x + 3, 0])
        least = 4 + (a + b + c + d) / 64
        if pixels[y, x, channels - 1] == a and pixels[y, x + 1, channels - 1] == b:
            votes[n % 2, 0] += min(a, c) > max(b, d) + least
            votes[n % 2, 1] += max(a, c) < min(b, d) - least
    for row in votes:  # noqa: SIM110
        if abs(row[0] - row[1]) > MOSAIC_SIGMAS * np.sqrt(row[0] + row[1]):
            return True
    return False


@kernel
def _fill_of(pixels: Array, y: int) -> int:
    """The one level of the whole row, or -1."""
    first = np.int32(pixels[y, 0, 0])
    slack = 2 * (first <= BLACK)
    for x in range(0, pixels.shape[1], pixels.shape[1] // PLACES + 1):
        for c in range(pixels.shape[2]):
            if abs(np.int32(pixels[y, x, c]) - np.int32(pixels[y, 0, c])) > slack:
                return -1
    return int(first)


@kernel
def _ends_abruptly(pixels: Array, blank: int, way: int) -> bool:
    """Whether a picture with a sensor's noise begins at once, beyond the blank row."""
    levels, uneven = np.zeros(SMEAR + 3), 0
    for n in range(1, len(levels)):
        y = min(max(blank + way * n, 0), len(pixels) - 1)
        for x in range(0, pixels.shape[1], pixels.shape[1] // PLACES + 1):
            for c in range(pixels.shape[2]):
                levels[n] += abs(float(pixels[y, x, c]) - float(pixels[blank, x, c]))
        uneven += _fill_of(pixels, y) < 0
    for n in range(1, SMEAR + 1 if uneven > 1 else 0):
        if levels[n] - levels[n - 1] > ABRUPT * levels[n + 2] > PLACES * pixels.shape[2]:
            return True
    return False


@kernel
def blank_border(pixels: Array) -> int:
    """How many rows at the top are a fill rather than picture."""
    depth, fill = 0, _fill_of(pixels, 0)
    while (
        fill >= 0
        and depth < len(pixels)
        and max(fill - 2, 0) <= _fill_of(pixels, depth) <= fill + 2
    ):
        depth += 1
    if not 0 < depth < len(pixels):
        return 0
    # Beyond the end of a backlit cable lies the same clipped backdrop as on both sides of it.
    if fill >= WHITE and pixels[depth, 0, 0] >= WHITE and pixels[depth, -1, 0] >= WHITE:
        return 0
    return depth if _ends_abruptly(pixels, depth - 1, 1) else 0


@kernel
def has_lost_rows(pixels: Array) -> bool:
    """Whether rows of pure black lie within the picture."""
    if 0 <= _fill_of(pixels, 0) <= BLACK:  # So is the backdrop.
        return False
    first = -1
    for y in range(SMEAR, len(pixels) - SMEAR):
        is_black = pixels[y, 0, 0] == 0 and _fill_of(pixels, y) == 0
        if is_black and first < 0:
            first = y
        elif not is_black and first >= 0:
            if _ends_abruptly(pixels, first, -1) and _ends_abruptly(pixels, y - 1, 1):
                return True
            first = -1
    return False
