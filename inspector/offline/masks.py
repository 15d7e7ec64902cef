"""Reading the masks that people label defects with."""

import numpy as np

from inspector.detection.result import Array, Image


def marked(mask: Image) -> Array:
    """Masks come as 0 and 1, as 0 and 255, in colour, and with soft edges."""
    levels = np.atleast_3d(mask).max(axis=2)
    return np.asarray(levels > levels.max() / 2)


def size_of(picture: Image) -> str:
    return f"{picture.shape[1]}x{picture.shape[0]}"
