"""Soft blots, which fade as gently as sheen does but have another shape."""

import cv2
import numpy as np

from inspector.detection.result import Array

DARK_STAIN = 24.0  # Grey levels at its heart.
LIGHT_STAIN = 29.0  # Higher, as sound gloss also makes light blots.
MOST_STAINS = 6
LONGEST = 4.5  # Widths. Gloss runs in longer streaks.


def soft_stains(residual: Array, visible: Array, cell_aspect: float) -> Array:
    """Which cells of a coarse residual lie in a stain. A cell is `cell_aspect` widths long."""
    colour = residual.shape[2] == 3
    grey = (cv2.cvtColor(residual, cv2.COLOR_BGR2GRAY) if colour else residual[:, :, 0]) * visible
    stained = np.zeros(grey.shape, bool)
    strength = np.maximum(grey / LIGHT_STAIN, grey / -DARK_STAIN)
    for _ in range(MOST_STAINS):
        heart = divmod(int(strength.argmax()), grey.shape[1])
        if strength[heart] < 1:
            break
        share = grey / grey[heart]
        core = _piece(share > 0.5, heart)
        if _is_stain(core, share, visible, cell_aspect):
            reach = 2 * (min(cv2.boundingRect(core)[2:]) // 2) + 3
            around = cv2.dilate(core, np.ones((reach, reach), np.uint8)) > 0
            stained |= around & (share > 0.12)
        strength[core > 0] = 0
    return stained


def _piece(cells: Array, member: tuple[int, int]) -> Array:
    labels = cv2.connectedComponents(cells.view(np.uint8))[1]
    return np.asarray(labels == labels[member], np.uint8)


def _is_stain(core: Array, share: Array, visible: Array, cell_aspect: float) -> bool:
    rows, knots = core.shape
    first, top, length, width = cv2.boundingRect(core)
    if first == 0 or first + length == knots:
        return False  # The light changes most at the frame's ends.
    if share[max(top - 5, 0) : top + width + 5, first : first + length].min() < -0.45:
        return False  # A highlight that has moved leaves a dark place beside a light one.
    centre = first + length // 2
    rims = share[visible[:, centre], centre]
    if length > knots / 8 and len(rims) and rims[[0, -1]].mean() > 0.2:
        return False  # A long change right across the product is the lamp's.
    return length * cell_aspect <= LONGEST * width or 0.4 <= width / rows <= 0.85
