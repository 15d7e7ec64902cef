"""The grey levels that the histogram methods round to."""

import numpy as np

from algorithms.picture import Array
from algorithms.survey import Survey

HALF_UP = np.float32(0.501)  # An exact half may arrive a rounding error short.


def level_count(survey: Survey) -> Array:
    """The steps in the working range: an 8-bit picture's own, however it is stored, else 255."""
    picture = survey.picture
    flat, span = picture.pixels.ravel(), float(picture.span[0])
    some = flat[:: len(flat) // 1000 + 1].astype(float)
    for step in (1 / 255, 1, 257) if flat.dtype.kind == "f" else (1, 257):
        if 0.5 < span / step < 255.5 and np.abs(some / step - np.rint(some / step)).max() < 1e-3:
            return np.array(round(span / step), np.float32)
    return np.array(255, np.float32)


def to_levels(values: Array, survey: Survey) -> Array:
    """Working values as whole numbers of steps."""
    return np.asarray(np.floor(values * survey.measured(level_count) + HALF_UP))
