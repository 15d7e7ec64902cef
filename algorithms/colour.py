"""Between sRGB and CIE Lab, under the D65 white. Channels are on the last axis."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from algorithms.picture import Array


def to_lab(rgb: ArrayLike) -> Array:
    """Values in [0, 1] as L (0 to 100), a and b."""
    # OpenCV's own way from sRGB interpolates a table, and is off by up to half a unit.
    return lab_of_light(decoded(np.asarray(rgb, np.float32)))


def from_lab(lab: Array) -> Array:
    # OpenCV's two directions differ a little, so aim once more, off by the first miss.
    missed = lab_of_light(_converted(lab, cv2.COLOR_Lab2LRGB)) - lab
    light = _converted(lab - missed, cv2.COLOR_Lab2LRGB).astype(float)
    curved = 1.055 * light ** (1 / 2.4) - 0.055
    return np.asarray(np.where(light <= 0.04045 / 12.92, 12.92 * light, curved))


def decoded(encoded: Array) -> Array:
    """sRGB values as linear light."""
    curved = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curved)


def lab_of_light(light: Array) -> Array:
    return _converted(light, cv2.COLOR_LRGB2Lab)


def _converted(colours: Array, code: int) -> Array:
    row = np.asarray(colours, np.float32).reshape(1, -1, 3)
    return cv2.cvtColor(row, code).reshape(colours.shape)
