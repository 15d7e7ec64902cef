"""Is there a cable in the frame, and roughly where?

Cross-sections are slid until they match each other. Their median is then a clean profile, in which
the cable's edges stand out even if they drown in the noise of any one section.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.result import Array
from inspector.detection.sampling import Axes
from inspector.detection.series import middle, quantile, running_median

SECTIONS = 24
MOST_ROWS = 360
STEEPEST = 1.05  # Just over 45 degrees; a steeper cable is found the other way up.
FAINTEST_EDGE = 7.0  # Grey levels.
NOISE_EDGE = 11.0
THINNEST_PX = 12


@dataclass(frozen=True)
class Band:
    """A rough cable: two edges that run parallel to one guide line."""

    axes: Axes
    along: Array
    guide: Array
    edges: tuple[float, float]
    """Offsets from the guide, the upper or left one first."""
    blurs: tuple[float, float]
    """How many pixels each edge is spread over."""
    strength: float
    """The weaker edge's step, in grey levels."""

    @property
    def diameter(self) -> float:
        return self.edges[1] - self.edges[0]

    @property
    def merit(self) -> float:
        """A slanting cable shows both ways up; it is best read the way that it slants less."""
        slope = middle(np.abs(np.diff(self.guide))) * len(self.guide) / self.axes.length
        centre = self.guide + sum(self.edges) / 2
        in_view = np.mean((centre > 0) & (centre < self.axes.breadth))
        return float(self.strength * (in_view / (1 + slope**2)) ** 2)


def find_bands(frame: Array) -> list[Band]:
    """What looks like a cable, lying or upright; the likelier first."""
    bands = [_band(Axes(frame, upright)) for upright in (False, True)]
    return sorted(filter(None, bands), key=lambda b: -b.merit)


def slopes(sections: Array, reach: int) -> Array:
    """Across each section: the mean of `reach` rows after a row, less that of those before it."""
    taps = np.repeat(np.array([-1, 0, 1], np.float32) / reach, (reach, 1, reach))
    filtered = cv2.filter2D(sections, -1, taps[None], borderType=cv2.BORDER_REPLICATE)
    return filtered.reshape(sections.shape)


def _band(axes: Axes) -> Band | None:
    along = axes.stations(SECTIONS)
    step = -(-axes.breadth // MOST_ROWS)
    sections = axes.sections(along, np.zeros(SECTIONS), step, axes.breadth // step)
    reach = int(STEEPEST * axes.length / SECTIONS / step) + 2
    shifts = running_median(_align(slopes(sections, 4), reach), 1)
    rows = np.arange(sections.shape[1]) + shifts.astype(np.int64)[:, None]
    rows = rows.clip(0, sections.shape[1] - 1) + np.arange(SECTIONS)[:, None] * sections.shape[1]
    aligned = sections.reshape(-1, sections.shape[2]).take(rows, 0)
    profile = middle(aligned)
    steepness = np.sqrt((slopes(profile[None], 2)[0] ** 2).mean(axis=1))
    if steepness.max() < NOISE_EDGE:
        return None  # Sliding sections until they match makes faint edges out of noise.
    first, last = _outer_edges(steepness, max(FAINTEST_EDGE, 9 * float(middle(steepness))))
    if (last - first) * step < THINNEST_PX:
        return None
    if (last - first) > 16 and _is_between_lines(profile, first, last):
        return None
    # A cable crosses the whole frame; a long mark on a surface does not.
    around = slice(max(first - 4, 0), last + 5)
    presence = np.einsum(
        "krc,rc->k", slopes(aligned, 4)[:, around], slopes(profile[None], 4)[0, around]
    )
    if quantile(presence, 0.15) < 0.25 * quantile(presence, 0.65):
        return None
    strength = float(min(steepness[first], steepness[last]))
    # A sheen on a plain surface also has two flanks, but they take up most of its width.
    height = np.sqrt(np.mean(np.ptp(profile[max(2 * first - last, 0) : last], axis=0) ** 2))
    if max(steepness[first], steepness[last]) * (last - first) / 3 < 2 * height and not (
        _is_sharp(steepness, first) and _is_sharp(steepness, last)
    ):
        return None
    blurs = step * _blur(steepness, first, 1), step * _blur(steepness, last, -1)
    centre = shifts + (first + last) / 2
    found = (presence > 0.4 * quantile(presence, 0.65)) & (centre > 0) & (centre < len(profile))
    guide = _straight_on(shifts, np.flatnonzero(found)) * step
    return Band(axes, along, guide, (first * step, last * step), blurs, strength)


def _straight_on(shifts: Array, found: Array) -> Array:
    """Where the cable has left the frame, matching stalls; its course goes on as it last went."""
    if len(found) < 4 or len(found) == len(shifts):
        return shifts
    index, course = np.arange(len(shifts)), shifts.copy()
    for end, inner, past in (
        (found[0], found[2], index < found[0]),
        (found[-1], found[-3], index > found[-1]),
    ):
        slope = (shifts[end] - shifts[inner]) / (end - inner)
        course[past] = shifts[end] + slope * (index[past] - end)
    return course


def _is_between_lines(profile: Array, first: int, last: int) -> bool:
    """Whether the level returns after an edge and stays: then it is a scratch, not an outline.

    A pale cable's dark rim also returns to the backdrop's level, but goes on past it.
    """
    depth = max(16, (last - first) // 2)
    for inward, row in ((profile, first), (profile[::-1], len(profile) - 1 - last)):
        change = np.abs(inward[row : row + depth] - inward[max(row - 3, 0)]).mean(axis=1)
        if change[7:].max() < 0.3 * change[:7].max():
            return True
    return False


@kernel
def _align(slope: Array, reach: int) -> Array:
    """How many rows each section lies below the most typical one, from that one outwards."""
    count, rows, channels = slope.shape
    size = rows * channels
    energy = np.zeros(count, np.float32)
    for k in range(count):
        section, total = slope[k].ravel(), np.float32(0)
        for j in range(size):
            total += section[j] * section[j]
        energy[k] = total
    origin = count // 2
    for k in range(count):
        if sum(energy < energy[k]) == count // 2:
            origin = k
    template = slope[origin].ravel().copy()
    shifts = np.zeros(count)
    for direction in (1, -1):
        shift = drift = 0
        for k in range(origin + direction, count if direction > 0 else -1, direction):
            section, best, found = slope[k].ravel(), 0.0, shift
            for trial in range(max(shift - reach, 1 - rows), min(shift + reach + 1, rows)):
                a, b = template[max(-trial * channels, 0) :], section[max(trial * channels, 0) :]
                match = np.float32(0)
                for j in range(size - abs(trial) * channels):
                    match += a[j] * b[j]
                fit = float(match) * (1 - 0.1 * abs(trial - shift - drift) / reach)
                if fit > best:
                    best, found = fit, trial
            shift, drift = found, (found - shift + drift) // 2
            shifts[k] = shift
            a, b = template[max(-shift * channels, 0) :], section[max(shift * channels, 0) :]
            for j in range(size - abs(shift) * channels):
                a[j] += np.float32(0.25) * (b[j] - a[j])
    return shifts


@kernel
def _blur(steepness: Array, row: int, inward: int) -> float:
    """The width of an edge's peak at half its height, less the 3 rows that filtering adds."""
    width = 1
    for step in (inward, -inward):
        r = row + step
        while 0 <= r < len(steepness) and steepness[r] > steepness[row] / 2:
            r, width = r + step, width + 1
    return float(max(width - 3, 0))


@kernel
def _is_sharp(steepness: Array, row: int) -> bool:
    beside = min(steepness[max(row - 4, 0)], steepness[min(row + 4, len(steepness) - 1)])
    return bool(beside < 0.3 * steepness[row])


@kernel
def _outer_edges(steepness: Array, faintest: float) -> tuple[int, int]:
    """The first and the last edge. A faint one must be sharp, or it is a shadow or a glow."""
    first = last = -1
    strongest = max(steepness)
    for row in range(1, len(steepness) - 1):
        value = steepness[row]
        if value < min(faintest, max(FAINTEST_EDGE, 0.35 * strongest)):
            continue
        if value < max(steepness[row - 1 : row + 2]):
            continue
        strong = value > 0.35 * strongest and value >= max(steepness[max(row - 3, 0) : row + 4])
        if strong or (3 < row < len(steepness) - 4 and _is_sharp(steepness, row)):
            first, last = row if first < 0 else first, row
    return first, last
