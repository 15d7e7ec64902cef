"""sRGB to CIE Lab, under the D65 white."""

import numpy as np
from numpy.typing import ArrayLike

from algorithms.picture import Array

TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
) / np.array([[0.95047], [1.0], [1.08883]])


def to_lab(rgb: ArrayLike) -> Array:
    """... x 3 values in [0, 1] as ... x 3 of L (0 to 100), a and b."""
    encoded = np.asarray(rgb, float)
    curved = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    xyz = np.where(encoded <= 0.04045, encoded / 12.92, curved) @ TO_XYZ.T
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
