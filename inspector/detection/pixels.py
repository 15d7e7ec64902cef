"""Any camera's pixel values as 8-bit grey levels."""

import cv2
import numpy as np

from inspector.detection.result import Array, Image
from inspector.detection.series import quantile

# Full scales that a 16-bit word may hold, and the share of each that a lit frame reaches.
# 10 and 14 bits are rare, so a dim frame is rather one of 12 or 16.
NARROW_SCALES = ((1023, 0.4), (4095, 0.0), (16383, 0.4))
WORD = 65535
NOISIEST = 15  # Grey levels. A lit frame has less; a stretched dark one has more.
SIGNAL_TO_NOISE = 7


def to_8bit(image: Image) -> Image:
    """Scale from the depth that the frame's values suggest: 12 bits stored in 16 are 12."""
    if image.dtype == np.uint8:
        return image
    unsigned = image if image.dtype.kind == "u" else np.maximum(image, 0)
    return cv2.convertScaleAbs(unsigned, alpha=255 / full_scale(image))


def full_scale(image: Image) -> float:
    """In doubt the wider one: a frame that is refused as dark is safer than stretched noise."""
    sample = image[:: len(image) // 128 + 1, :: image.shape[1] // 128 + 1]
    top = quantile(sample, 0.999)  # Not the maximum, which one hot pixel would set.
    if image.dtype.kind == "f":
        return next((scale for scale in (1, 255, 4095, WORD) if top <= scale), top)
    sample = sample.astype(np.int32)
    noise = quantile(np.abs(np.diff(sample, axis=1, prepend=0)), 0.5)
    for scale, lit in NARROW_SCALES:
        fits = max(lit * scale, SIGNAL_TO_NOISE * noise) <= top <= scale
        if fits and noise <= NOISIEST * scale / 255 and not _is_shifted_up(sample, scale):
            return scale
    return max(WORD, top)


def _is_shifted_up(sample: Array, scale: int) -> bool:
    """Whether the values come in steps too coarse for this scale, as high-aligned ones do."""
    steps = (256, 257) if scale == 4095 else (16, 257)
    return any(np.mean(sample % step == 0) > 0.99 for step in steps)
