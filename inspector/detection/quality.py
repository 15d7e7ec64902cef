"""Whether a frame's light, noise and focus can show the defects that are promised."""

from typing import NamedTuple

import numpy as np

from algorithms import kernel
from inspector.detection.appearance import CLIPPED
from inspector.detection.flatten import Sound
from inspector.detection.framing import Framed
from inspector.detection.marks import PROBES, SIGMAS, Marks
from inspector.detection.result import Array
from inspector.detection.sampling import GOLDEN, SAMPLED_ROWS, grey, steady_colour
from inspector.detection.series import median, quantile
from inspector.detection.strip import CELL, Strip

DARK = 16  # Grey levels.
NOISIEST = 0.35  # Of the white level: noise may not hide a small mark of more contrast than this,
NOISIEST_LEVELS = 45  # nor of so many grey levels.
SHARPEST_PX = 0.8  # The blur that is measured on a perfect edge.
SOFTEST_PX = (2.2, 4.5)  # The blur that a thin and a thick cable may have,
SOFTEST = 0.036  # and between those, its share of the diameter.

TOO_DARK = "too dark: check the lamp, or raise the exposure"
WASHED_OUT = "washed out: most of the product is pure white; lower the exposure"
TOO_NOISY = "too noisy to show small defects: add light, and lower the camera's gain"
OUT_OF_FOCUS = "out of focus: refocus, clean the lens, or use a backdrop that contrasts more"
OUT_OF_VIEW = "an edge of the cable is out of view: aim the camera, or widen the roi"
TOO_ROUGH = "too textured to judge as a plain product: teach it"


class Quality(NamedTuple):
    brightness: float
    """As a share of the camera's full scale."""
    sharpness: float | None
    noise: float
    """With the product's own grain, as a share of the most that is allowed untaught."""


def is_dark(framed: Framed, *, shows_cable: bool = False) -> bool:
    """A cable proves that the lamp is on, so then only the steps between levels matter."""
    return bool(_brightest(framed.view) < DARK * (1 if shows_cable else framed.full_scale / 255))


def is_drowned(framed: Framed) -> bool:
    """Whether noise could hide a cable."""
    sigma = Strip.of_surface(framed).noise.sigma
    return bool(SIGMAS / CELL * sigma > NOISIEST * _brightest(framed.view))


def quality_of(strip: Strip, sound: Sound, marks: Marks) -> Quality:
    full_scale = strip.framed.full_scale
    sharpness = SHARPEST_PX / strip.cable.blur if strip.cable else _detail(strip.grey)
    allowed = min(NOISIEST * max(sound.white, strip.noise.salt), NOISIEST_LEVELS * full_scale / 255)
    return Quality(
        _level(sound.shown) / full_scale,
        min(sharpness, 1) or None,
        SIGMAS * marks.variation / allowed,
    )


def optical_problem(strip: Strip, sound: Sound) -> str | None:
    if _darkest_channel(sound.shown[strip.face]) >= CLIPPED * strip.framed.full_scale / 255:
        return WASHED_OUT
    if strip.cable and 2 * np.count_nonzero(strip.cable.in_view) < len(strip.cable.in_view):
        return OUT_OF_VIEW
    thin, thick = SOFTEST_PX
    if strip.cable and strip.cable.blur > min(max(SOFTEST * strip.cable.diameter, thin), thick):
        return TOO_DARK if _level(sound.shown) < DARK else OUT_OF_FOCUS
    return None


def noise_problem(seen: Quality, allowed: float) -> str | None:
    if seen.noise <= allowed:
        return None
    return TOO_DARK if seen.brightness < 2 * DARK / 255 else TOO_NOISY


@kernel
def _level(profile: Array) -> float:
    return median(np.array([grey(row) for row in profile[:: len(profile) // SAMPLED_ROWS + 1]]))


@kernel
def _darkest_channel(profile: Array) -> float:
    return median(np.array([min(row) for row in profile[:: len(profile) // SAMPLED_ROWS + 1]]))


@kernel
def _brightest(view: Array) -> float:
    """Bar the few places that a speck may take."""
    breadth, length = view.shape[:2]
    levels = np.empty(PROBES)
    for n in range(len(levels)):
        y, x = n * (breadth - 1) // len(levels), int(n * GOLDEN % 1 * (length - 1))
        levels[n] = max(steady_colour(view, y, x, 1))
    return quantile(levels, 0.99)


@kernel
def _detail(levels: Array) -> float:
    """How much of a surface's texture is fine, noise aside; 0 if it has too little to tell."""
    rows, length = levels.shape
    lags, squares = (1, 2, 8), np.zeros(3)
    for n in range(min(rows - 8, 32)):
        y = n * (rows - 8) // min(rows - 8, 32)
        for j, lag in enumerate(lags):
            here, right, below, total = levels[y], levels[y, lag:], levels[y + lag], np.float32(0)
            for x in range(length - 8):
                along, across = (
                    np.float32(here[x]) - np.float32(right[x]),
                    np.float32(here[x]) - np.float32(below[x]),
                )
                total += along * along + across * across
            squares[j] += total
    # White noise adds the same at every lag. Where all is blurred, the rest grows with its square.
    fine, coarse = squares[1] - squares[0], squares[2] - squares[0]
    return float(np.sqrt(max(fine, coarse / 64) / coarse)) if coarse > squares[0] / 2 else 0.0
