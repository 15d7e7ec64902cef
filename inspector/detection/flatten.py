"""What a strip would look like if its product were sound."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from algorithms import kernel
from inspector.detection.light import gradual_part
from inspector.detection.result import Array, CannotJudge
from inspector.detection.sampling import cell, distance, grey, row_of, sections, stations
from inspector.detection.series import median, median_section, quantile
from inspector.detection.strip import Strip

KNOT_PX = 12
MOST_KNOTS = 48
LIGHT_ROWS = 32
WHITE_SHARE = 0.3  # Gloss and stray light grow with the lamp, however dark the product is.
LEAST_UNIT = 50  # Grey levels. JPEG leaves steps of a tenth of this, however dim the frame is.
GRADUAL = 0.07  # In units: the most that light changes from one knot to the next.
SHEEN_DIAMETERS = 0.6  # How far along a cable its light is smoothed.
SMOOTH_ENOUGH = 1.3  # Times the roughness of the smoothest tenth of the sections.
LINE_PX = 4  # The widest line along the whole frame that is not taken for shading.
LINE_SHAPE = 0.7  # Of its whole depth: what a line, unlike a groove, reaches within that width.

BLACK = np.zeros(3, np.float32)

Reference = Callable[[Array, Array], Array]
"""From a cable's sections and its own profile to the nearest sound profile."""


class Sound(NamedTuple):
    """A sound pixel is `profile + unit * light`, give or take the `slack`."""

    profile: Array
    """Rows x 3."""
    unit: Array
    """Per row: the brightness of which a contrast is a share. Exposure drops out of that share."""
    light: Array
    """Knots x fewer rows x 3."""
    slack: Array
    """Rows x 2: how much darker and lighter a pixel may be, as it may be misplaced."""
    shown: Array
    """Rows x 3: the profile that the frame itself shows."""
    white: float
    """The brighter of the product's bright side and the backdrop."""


def sound_product(strip: Strip, reference: Reference | None = None) -> Sound:
    cable, length = strip.cable, strip.length
    along = stations(length, min(max(length // KNOT_PX, LINE_PX), MOST_KNOTS))
    rows = strip.rows if cable else min(strip.rows, 3 * LIGHT_ROWS)
    scale = strip.rows / rows
    top, step = strip.top[along] + (scale - 1) / 2, strip.step[along] * scale
    cells = sections(strip.framed.view, along, top, step, rows, length // len(along) // 6 or 1)
    visible = np.ones(cells.shape[:2], bool)
    if strip.hidden is not None:
        visible[:] = ~strip.hidden[stations(strip.rows, rows)][:, along].T
        if not visible.any():
            raise CannotJudge("the areas to ignore leave none of the product in view")
    if cable is None:
        profile = np.sort(cells[visible], 0)[np.count_nonzero(visible) // 2, None].repeat(
            strip.rows, 0
        )
        return _lit(
            cells, visible, profile, profile, 0.0, 0.0, 0, 0, len(along) / 8, LIGHT_ROWS / 8
        )
    shown = _own_profile(cells, visible)
    profile = (
        reference(cells, shown)
        if reference
        else _without_lines(shown, strip.face.start - 1, strip.face.stop + 1)
    )
    reach = min(SHEEN_DIAMETERS * cable.diameter / length, 1 / 4) * len(along)
    return _lit(
        cells,
        visible,
        shown,
        profile,
        distance(cable.backdrop, BLACK),
        0.5 + 2 * cable.jitter,
        *strip.rims,
        reach,
        0.5,
    )


@kernel
def _own_profile(cells: Array, visible: Array) -> Array:
    """The median of the smoother sections: whatever marks a cable makes its section rougher."""
    count, rows = visible.shape
    levels, roughness, seen = np.zeros(min(rows, LIGHT_ROWS)), np.zeros(count), np.zeros(count)
    size = rows // len(levels)
    for k in range(count):
        for n in range(len(levels)):
            levels[n] = 0
            for r in range(n * rows // len(levels), n * rows // len(levels) + size):
                levels[n], seen[k] = levels[n] + grey(cell(cells, k, r)), seen[k] + visible[k, r]
            if n > 3 and n + 2 < len(levels):
                roughness[k] += abs(levels[n] - 2 * levels[n - 1] + levels[n - 2])
    whole = seen >= min(median(seen[seen > 0]), max(seen))
    smooth = roughness <= SMOOTH_ENOUGH * quantile(roughness[whole], 1 / 10) + WHITE_SHARE * median(
        levels
    )
    return median_section(cells, whole & smooth)


@kernel
def _without_lines(shown: Array, first: int, last: int) -> Array:
    """Narrow dark lines are bridged. A groove between two cores is not: it goes on widening."""
    profile, reach = shown.copy(), LINE_PX + len(shown) // 100
    levels = shown[:, 0] + shown[:, 1] + shown[:, 2]
    for r in range(first + 1, last - 1):
        before, after = max(r - reach, first), min(r + reach + 1, last)
        wall = min(max(levels[before:r]), max(levels[r + 1 : after]))
        far = min(
            max(levels[max(r - 3 * reach, first) : r]),
            max(levels[r + 1 : min(r + 3 * reach + 1, last)]),
        )
        if wall - levels[r] > max(LINE_SHAPE * (far - levels[r]), GRADUAL * wall):
            for channel in range(3):
                profile[r, channel] = min(
                    max(shown[before:r, channel]), max(shown[r + 1 : after, channel])
                )
    return profile


@kernel
def _lit(
    cells: Array,
    visible: Array,
    shown: Array,
    profile: Array,
    backdrop: float,
    misplaced: float,
    first_rim: int,
    last_rim: int,
    along: float,
    across: float,
) -> Sound:
    rows, count = len(profile), min(cells.shape[1], LIGHT_ROWS)
    levels = np.empty(rows, np.float32)
    for r in range(rows):
        levels[r] = distance(row_of(profile, r), BLACK)
    white = max(quantile(levels[:: rows // 64 + 1].copy(), 0.9), backdrop, 1.0)
    unit = np.maximum(levels + np.float32(WHITE_SHARE * white), np.float32(LEAST_UNIT))
    departures = np.empty((len(cells), count, 3), np.float32)
    usable = np.empty(departures.shape[:2], np.bool_)
    sampled, three = cells.shape[1], np.empty(3, np.float32)
    apart = (sampled + count) // (3 * count)
    for n in range(count):
        middle, r = (2 * n + 1) * sampled // (2 * count), (2 * n + 1) * rows // (2 * count)
        beside = max(middle - apart, 0), middle, min(middle + apart, sampled - 1)
        for k in range(len(cells)):
            usable[k, n] = visible[k, middle] and first_rim <= r < rows - last_rim
            for c in range(3):
                # A median across, or a faint line along the product would pass for light.
                for j, row in enumerate(beside):
                    three[j] = cells[k, row, c] - profile[row * rows // sampled, c]
                low, high = min(three[0], three[1]), max(three[0], three[1])
                departures[k, n, c] = max(low, min(high, three[2])) / unit[r]
    slack = np.zeros((rows, 2), np.float32)
    for r in range(rows if misplaced else 0):
        for other in (max(r - 1, 0), min(r + 1, rows - 1)):
            for channel in range(3):
                change = misplaced * (profile[other, channel] - profile[r, channel])
                slack[r, 0], slack[r, 1] = max(slack[r, 0], -change), max(slack[r, 1], change)
    return Sound(
        profile, unit, gradual_part(departures, usable, GRADUAL, along, across), slack, shown, white
    )


@kernel
def light_at(sound: Sound, row: float, column: float, length: int, out: Array) -> None:
    """Fill three channels with the light at one place of the strip."""
    light = sound.light
    knots, rows = light.shape[:2]
    along = min(max((column + 0.5) * knots / length - 0.5, 0.0), knots - 1.0)
    across = min(max((row + 0.5) * rows / len(sound.unit) - 0.5, 0.0), rows - 1.0)
    k, n = min(int(along), knots - 2), min(int(across), rows - 2)
    right, down = np.float32(along - k), np.float32(across - n)
    for c in range(3):
        upper = light[k, n, c] + right * (light[k + 1, n, c] - light[k, n, c])
        lower = light[k, n + 1, c] + right * (light[k + 1, n + 1, c] - light[k, n + 1, c])
        out[c] = upper + down * (lower - upper)


@kernel
def beyond_slack(difference: float, darker: float, lighter: float) -> float:
    return difference - min(max(difference, -darker), lighter)
