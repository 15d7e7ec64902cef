"""A product's colour and finish as a whole, in terms from which exposure drops out."""

from typing import NamedTuple

import numpy as np

from algorithms import kernel
from inspector.detection.result import Array, Shape
from inspector.detection.sampling import grey
from inspector.detection.series import median

ROWS = 16
CLIPPED = 250
PEDESTAL = 0.1  # Of the white level, so that a black jacket's colour is steady.
DARKEST_BACKDROP = 8  # A darker one, or a clipped one, does not show how bright the lamp is.
TINT = 0.07  # The changes that count, as logarithms of ratios: between colours,
SHADE = 0.25  # and against the backdrop.
ROUGHER = 2.0
FAINTEST_GRAIN = 0.012  # Of the product's brightness.


class Appearance(NamedTuple):
    colours: Array
    """`ROWS` x 3 grey levels from edge to edge."""
    backdrop: float
    white: float
    grain: float
    """The variation of a cell's mean that is not the camera's noise, in grey levels."""


class Change(NamedTuple):
    """All but `gain` are scores, 1 being the limit."""

    gain: float
    """How much brighter the picture is."""
    tint: float
    shade: float
    finish: float

    def faults(self) -> dict[Shape, float]:
        return {"colour": max(self.tint, self.shade), "finish": self.finish}


def usual_appearance(frames: list[Appearance]) -> Appearance:
    colours, *others = (np.median(values, axis=0) for values in zip(*frames, strict=True))
    return Appearance(colours.astype(np.float32), *map(float, others))


@kernel
def change_from(usual: Appearance, now: Appearance) -> Change:
    """Row by row and then the median, so that print, a stripe or clipping is outvoted."""
    ratios, found = np.empty((4, ROWS)), 0
    for r in range(ROWS):
        if max(max(usual.colours[r]), max(now.colours[r])) < CLIPPED:
            ratios[3, found], found = (
                (grey(now.colours[r]) + 1) / (grey(usual.colours[r]) + 1),
                found + 1,
            )
    gain = median(ratios[3, :found]) if found else now.white / usual.white
    pedestal, found = PEDESTAL * usual.white + 1 / gain, 0
    for r in range(ROWS):
        if max(max(usual.colours[r]), max(now.colours[r])) < CLIPPED:
            for c in range(3):
                ratios[c, found] = np.log(
                    (now.colours[r, c] / gain + pedestal) / (usual.colours[r, c] + pedestal)
                )
            found += 1
    shifts = np.array([median(ratios[c, :found]) for c in range(3)])
    shade = 0.0
    if (
        min(usual.backdrop, now.backdrop) >= DARKEST_BACKDROP
        and max(usual.backdrop, now.backdrop) < CLIPPED
    ):
        level, lamp = grey(usual.colours[ROWS // 2]), now.backdrop / usual.backdrop
        shade = abs(np.log((level * gain / lamp + pedestal) / (level + pedestal)))
    # Less than a grey level may be what compression makes of noise.
    allowed = np.sqrt(
        gain**2 * ((ROUGHER * usual.grain) ** 2 + (FAINTEST_GRAIN * usual.white) ** 2) + 1
    )
    return Change(gain, (max(shifts) - min(shifts)) / 2 / TINT, shade / SHADE, now.grain / allowed)
