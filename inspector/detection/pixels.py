"""Any camera's pixel values as 8-bit grey levels."""

import cv2
import numpy as np

from inspector.detection.result import Image


def to_8bit(image: Image) -> Image:
    """Scale from the narrowest usual depth that holds the frame: 12 bits stored in 16 are 12."""
    if image.dtype == np.uint8:
        return image
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255 / full_scale(image))


def full_scale(image: Image) -> float:
    top = float(image.max())
    scales = (1, 255, 4095, 65535) if image.dtype.kind == "f" else (1023, 4095, 16383, 65535)
    return next((scale for scale in scales if top <= scale), top)
