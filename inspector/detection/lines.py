"""Narrow lines along a cable, which a median along it would take for sound."""

import cv2
import numpy as np

from inspector.detection.result import Array
from inspector.detection.series import quantile

DIE_LINE_DEPTH = 10.0  # Grey levels.
SCRATCH_HEIGHT = 20.0
SCRATCH_ROWS = 5
SLOPE_ALLOWANCE = 10.0  # How much of a line's depth the shading under it may hide.


def without_lines(profile: Array, cells: Array, shown: Array) -> Array:
    """The profile without dark lines, and without bright ones that end within the frame.

    `cells` are the sections that it is the median of, and `shown` says which of them count.
    """
    widest = max(9, len(profile) // 16) | 1
    depth = _valleys(profile, widest)
    valley = _grey(depth) >= DIE_LINE_DEPTH
    if valley.any():
        profile = _bridged(profile, depth, valley & _has_two_walls(_grey(profile), widest))
    height = _valleys(-profile, SCRATCH_ROWS)
    ridge = _grey(height) >= SCRATCH_HEIGHT
    if not ridge.any():
        return profile
    # A narrow highlight may wander to other rows, but it does not stop.
    heights = _valleys(-_grey(cells[:, shown]), 2 * SCRATCH_ROWS + 1)
    reach = 2 + len(profile) // 12
    for row in np.flatnonzero(ridge):
        near = heights[max(row - reach, 0) : row + reach + 1]
        along = np.convolve(near.max(axis=0), np.ones(3) / 3, "valid")
        ridge[row] = len(along) > 8 and along.min() < 0.4 * quantile(along, 0.7)
    return -_bridged(-profile, height, ridge)


def _grey(colours: Array) -> Array:
    return np.asarray(colours @ np.full(colours.shape[-1], 1 / colours.shape[-1], np.float32))


def _valleys(columns: Array, widest: int) -> Array:
    """How deep each row lies in a valley narrower than `widest` rows."""
    padded = cv2.copyMakeBorder(columns, widest, widest, 0, 0, cv2.BORDER_REPLICATE)
    depth = cv2.morphologyEx(padded, cv2.MORPH_BLACKHAT, np.ones((widest, 1), np.uint8))
    return depth[widest:-widest]


def _has_two_walls(grey: Array, widest: int) -> Array:
    """False at the foot of a stripe, where the other side is only a highlight's gentle flank."""
    steps = np.gradient(grey)
    rise, fall = cv2.dilate(np.column_stack([steps, -steps]), np.ones((widest, 1), np.uint8)).T
    return np.asarray(np.minimum(rise, fall) > 0.2 * np.maximum(rise, fall))


def _bridged(profile: Array, depth: Array, valley: Array) -> Array:
    """Filled from wall to wall, but not far above the lower wall: the other may be a stripe."""
    if not valley.any():
        return profile
    rows = np.arange(len(profile))
    sound = np.convolve(valley, np.ones(3), "same") == 0
    sound[[0, -1]] = True
    bridge = np.column_stack([np.interp(rows, rows[sound], c[sound]) for c in profile.T])
    return bridge.clip(profile, profile + depth + SLOPE_ALLOWANCE).astype(np.float32)
