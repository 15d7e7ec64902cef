"""Any camera's pixel values as 8-bit grey levels."""

import cv2
import numpy as np

from inspector.detection.result import Array, Image

WORD = 65535
RARE_SCALE_LIT = 0.4  # A dimmer frame is rather one of 12 or 16 bits than of 10 or 14.
HOT_PIXELS = 0.001
HEADROOM = 1.5  # A stretched frame keeps room for marks brighter than the rest of it.
STRUCTURE = 1.5  # A lit frame's distant pixels differ this much more than its neighbouring ones.


def to_8bit(image: Image) -> Image:
    """For people to look at: scaled from the depth that the values suggest."""
    return image if image.dtype == np.uint8 else _scaled(image, full_scale(image))


def normalised(pixels: Array, bit_depth: int | None) -> tuple[Array, float]:
    """As 8 bits, and the level there at which the camera saturates.

    A deep frame is stretched to its own brightest part, so that a dim one loses no precision and
    no verdict on a lit one depends on the guess at its depth.
    """
    if pixels.dtype == np.uint8:
        return np.require(pixels, requirements="W"), 255
    scale = full_scale(pixels)
    if pixels.dtype.kind != "f":
        # In doubt the widest: a frame that is refused as dark is safer than stretched noise.
        scale = 2**bit_depth - 1 if bit_depth else scale if _is_lit(pixels) else max(scale, WORD)
    top = min(max(HEADROOM * _top(_sample(pixels)), min(scale, 255) / 255), scale)
    return np.atleast_3d(_scaled(pixels, top)), 255 * scale / top


def full_scale(image: Image) -> float:
    """The narrowest that the values suggest."""
    sample = _sample(image)
    top = _top(sample)
    if image.dtype.kind == "f":
        return next((scale for scale in (1, 255, 4095, WORD) if top <= scale), top)
    sample = sample.astype(np.int32)
    for scale, lit in ((2**10 - 1, RARE_SCALE_LIT), (2**12 - 1, 0), (2**14 - 1, RARE_SCALE_LIT)):
        if lit * scale <= top <= scale and not _is_shifted_up(sample, scale):
            return scale
    return max(WORD, top)


def _scaled(image: Image, top: float) -> Image:
    unsigned = image if image.dtype.kind == "u" else np.maximum(image, 0)
    return cv2.convertScaleAbs(unsigned, alpha=255 / top)


def _sample(image: Image, offset: int = 0) -> Array:
    rows, columns = (side // 64 + 1 for side in image.shape[:2])
    return image[::rows, offset : image.shape[1] - 1 + offset or None : columns]


def _top(sample: Array) -> float:
    rank = int((1 - HOT_PIXELS) * (sample.size - 1))
    return float(np.partition(sample, rank, None)[rank])


def _is_lit(image: Image) -> bool:
    """With the lamp off a frame is its black level and noise, which say nothing of its depth."""
    if image.shape[1] < 2:
        return False
    here, beside = (np.atleast_3d(_sample(image, n)).astype(np.float32) for n in (0, 1))
    spread = 2 * here.var(axis=(0, 1)).mean()
    return bool(spread > STRUCTURE * np.mean((here - beside) ** 2))


def _is_shifted_up(sample: Array, scale: int) -> bool:
    """Whether the values come in steps too coarse for this scale, as high-aligned ones do."""
    steps = (256, 257) if scale == 4095 else (16, 257)
    return any(np.mean(sample % step != 0) < 10 * HOT_PIXELS for step in steps)
