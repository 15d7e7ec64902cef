"""Between sRGB and CIE Lab, under the D65 white."""

import numpy as np
from numpy.typing import ArrayLike

from algorithms.jit import dividing_kernel
from algorithms.picture import Array
from algorithms.rules import transformed

TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
) / np.array([[0.95047], [1.0], [1.08883]])
OPPONENTS = np.array([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])
KNEE, SLOPE, FOOT = 0.008856, 7.787, 16 / 116


def to_lab(rgb: ArrayLike) -> Array:
    """... x 3 values in [0, 1] as ... x 3 of L (0 to 100), a and b."""
    light = decoded(np.asarray(rgb, float))
    planes = lab_planes(np.ascontiguousarray(light.reshape(-1, 3).T))
    return np.asarray(planes.T.reshape(light.shape))


def from_lab(lab: Array) -> Array:
    """The inverse of `to_lab`."""
    bent = lab @ np.linalg.inv(OPPONENTS).T + FOOT
    light = np.where(bent**3 > KNEE, bent**3, (bent - FOOT) / SLOPE) @ np.linalg.inv(TO_XYZ).T
    curved = 1.055 * np.maximum(light, 0) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(light <= 0.04045 / 12.92, 12.92 * light, curved))


def decoded(encoded: Array) -> Array:
    """sRGB values as linear light."""
    curved = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curved)


def lab_planes(light: Array) -> Array:
    """3 x n of linear light as 3 x n of L, a and b."""
    xyz = transformed(TO_XYZ, light)
    _bend(xyz.ravel())
    return transformed(OPPONENTS, xyz)


@dividing_kernel
def _bend(values: Array) -> None:
    """Lab's cube root less its foot, in place. Halley's method vectorises; a call would not."""
    for j in range(len(values)):
        value = values[j]
        t = max(value, np.float32(KNEE))
        root = (np.sqrt(t) + np.sqrt(np.sqrt(t))) * np.float32(0.5)
        for _ in range(2):
            cube = root * root * root
            root *= (cube + t + t) / (cube + cube + t)
        values[j] = root - FOOT if value > KNEE else SLOPE * value
