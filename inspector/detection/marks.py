"""Evidence on a plain product: how far each cell stands out from its flattened surroundings."""

from dataclasses import dataclass

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection import sampling
from inspector.detection.flatten import Sound, beyond_slack
from inspector.detection.result import Array
from inspector.detection.sampling import GOLDEN
from inspector.detection.series import MAD_TO_SIGMA, median
from inspector.detection.strip import CELL, Strip

FAINTEST = 0.1  # In `Sound.unit`: the contrast that a small mark needs.
SIGMAS = 9.0  # And in this product's own variation over one cell.
TINT = 1.5  # Colour alone needs so much more: it is blurred by cameras and by JPEG.
CUT_OFF = 2.0  # In limits. No pixel counts for more, so that impulses weigh little.
CANDIDATE = 0.5  # A cell dilutes a thin line to half.
SMEAR = 1 / 62  # Of an impulse's height: the variation that compressed impulses leave.
PROBES = 256


@dataclass(frozen=True)
class Marks:
    evidence: Array
    """One for each cell of the strip; 1 is about the limit."""
    variation: float
    """The standard deviation of a cell's mean on sound product, in grey levels."""
    noise: float
    """What that would be if neighbouring pixels had nothing in common."""


def find_marks(strip: Strip, sound: Sound, strictness: float) -> Marks:
    """`strictness` only keeps the cut-off above the limit; the evidence is not scaled by it."""
    first, last = strip.face.start, strip.face.stop
    columns = -(-strip.length // CELL)
    light = cv2.resize(sound.light.swapaxes(0, 1), (columns, sound.light.shape[1]))
    hidden = np.zeros((0, 0), bool) if strip.hidden is None else strip.hidden
    grey = cv2.medianBlur(strip.grey, 3) if strip.noise.salt else strip.grey
    variation = _variation(grey, sound, light, first, last, hidden)
    noise = min(strip.noise.sigma / CELL, variation)
    if strip.noise.salt:
        # Compression smears impulses, and where several fall together no filter removes them.
        level = float(np.median(sound.shown))
        height = max(strip.noise.salt - level, level)
        noise, variation = (float(np.hypot(each, height * SMEAR)) for each in (noise, variation))
    limits = np.maximum(FAINTEST * sound.unit, np.float32(SIGMAS * variation))
    cut_off = (
        CUT_OFF
        * np.maximum(FAINTEST * sound.unit, np.float32(CELL * variation * 2))
        / np.float32(min(strictness, 1))
    )
    evidence = _brightness(grey, sound, light, limits, cut_off, first, last, hidden)
    if strip.framed.pixels.shape[2] == 3:
        _add_tint(
            evidence, strip.framed.view, strip.top, strip.step, sound, light, first, last, hidden
        )
    return Marks(evidence, variation, noise)


@kernel
def _variation(
    grey: Array, sound: Sound, light: Array, first: int, last: int, hidden: Array
) -> float:
    """From pairs of cells at assorted distances along the product, so that blots do not count."""
    rows, length = grey.shape
    cells, found = np.empty(PROBES), 0
    side = min(CELL, last - first)
    for n in range(PROBES):
        lag = min(CELL * (2 + n % 4), length // 2)
        top = first + n * (last - first - side + 1) // PROBES
        left = int(n * GOLDEN % 1 * (length - lag - CELL))
        if hidden.size and (hidden[top, left] or hidden[top, left + lag]):
            continue
        total = 0.0
        for y in range(top, top + side):
            for x in range(left, left + CELL):
                total += float(grey[y, x]) - float(grey[y, x + lag])
        band = top * len(light) // rows
        here, there = light[band, left // CELL], light[band, (left + lag) // CELL]
        total -= side * CELL * sound.unit[top] * (here[1] - there[1])
        cells[found], found = abs(total), found + 1
    return float(MAD_TO_SIGMA / np.sqrt(2) / (side * CELL) * median(cells[:found]))


@kernel
def _brightness(
    grey: Array,
    sound: Sound,
    light: Array,
    limits: Array,
    cut_off: Array,
    first: int,
    last: int,
    hidden: Array,
) -> Array:
    """Per cell, the strongest mean of the four squares of its size that are centred in it."""
    rows, length = grey.shape
    bands, columns = light.shape[:2]
    lumas = np.empty((bands, CELL * columns), np.float32)
    for n in range(bands):
        for k in range(columns):
            luma = sampling.grey(sampling.cell(light, n, k))
            for x in range(CELL * k, CELL * k + CELL):
                lumas[n, x] = luma
    evidence = np.zeros((-(-rows // CELL), columns), np.float32)
    pairs = np.zeros((2, CELL * columns + CELL), np.float32)
    strongest = np.zeros(CELL * columns, np.float32)
    for pair in range(2 * len(evidence) + 1):
        newer, older = pairs[pair & 1], pairs[~pair & 1]
        newer[:] = 0
        for r in range(max(2 * pair - 1, first), min(2 * pair + 1, last)):
            place = min(max((r + 0.5) * bands / rows - 0.5, 0.0), bands - 1.0)
            n = min(int(place), bands - 2)
            upper, lower, row, out = lumas[n], lumas[n + 1], grey[r], newer[1:]
            below = np.float32(place - n) * sound.unit[r]
            above, most, gain = (
                sound.unit[r] - below,
                cut_off[r],
                np.float32(1 / CELL**2) / limits[r],
            )
            level = np.float32(sampling.grey(sampling.row_of(sound.profile, r)))
            darker, lighter = sound.slack[r, 0], sound.slack[r, 1]
            if hidden.size:
                for x in range(length):
                    over = beyond_slack(
                        np.float32(row[x]) - level - above * upper[x] - below * lower[x],
                        darker,
                        lighter,
                    )
                    out[x] += np.float32(0) if hidden[r, x] else gain * min(max(over, -most), most)
            else:
                for x in range(length):
                    over = beyond_slack(
                        np.float32(row[x]) - level - above * upper[x] - below * lower[x],
                        darker,
                        lighter,
                    )
                    out[x] += gain * min(max(over, -most), most)
        if pair:
            for x in range(len(older)):
                older[x] += newer[x]
            for x in range(len(strongest)):
                strongest[x] = abs(older[x] + older[x + 1] + older[x + 2] + older[x + 3])
            cells = evidence[(pair - 1) // 2]
            for k in range(columns):
                cells[k] = max(cells[k], max(strongest[CELL * k], strongest[CELL * k + 2]))
    return evidence


@kernel
def _add_tint(
    evidence: Array,
    view: Array,
    top: Array,
    step: Array,
    sound: Sound,
    light: Array,
    first: int,
    last: int,
    hidden: Array,
) -> None:
    """Raise the evidence by colour alone, where one pixel in each of 2 x 2 cells shows it."""
    rows, columns = evidence.shape
    breadth, length = view.shape[:2]
    tints = np.zeros((2, rows + 1, columns + 1), np.float32)
    for n in range(rows):
        r = CELL * n + 1
        if not first + 2 <= r < last - 2:
            continue
        unit, own, band = sound.unit[r], sound.profile[r], light[r * len(light) // len(sound.unit)]
        slack = max(sound.slack[r, 0], sound.slack[r, 1])
        for k in range(columns):
            x = min(CELL * k + 1, length - 1)
            if hidden.size and hidden[r, x]:
                continue
            y = np.uint64(min(max(int(top[x] + r * step[x] + 0.5), 0), breadth - 1))
            blue = view[y, np.uint64(x), 0] - own[0] - unit * band[k, 0]
            green = view[y, np.uint64(x), 1] - own[1] - unit * band[k, 1]
            red = view[y, np.uint64(x), 2] - own[2] - unit * band[k, 2]
            tints[0, n, k], tints[1, n, k] = (
                beyond_slack((red - blue) / 2, slack, slack),
                beyond_slack((2 * green - red - blue) / 4, slack, slack),
            )
    shown = np.zeros(columns + 1, np.float32)
    for tint in tints:
        sizes = np.empty(PROBES)
        for n in range(PROBES):
            r, k = (
                (first + n * (last - first) // PROBES) // CELL,
                int(n * GOLDEN % 1 * (columns - 1)),
            )
            sizes[n] = abs(tint[r, k] - tint[r, k + 1])
        noise_limit = SIGMAS / 2 * MAD_TO_SIGMA / np.sqrt(2) * median(sizes)
        for n in range(rows):
            unit = sound.unit[min(CELL * n + 1, len(sound.unit) - 1)]
            gain = np.float32(1 / max(TINT * FAINTEST * unit, noise_limit))
            upper, lower = tint[n], tint[n + 1]
            for k in range(columns):
                least = min(min(upper[k], upper[k + 1]), min(lower[k], lower[k + 1]))
                most = max(max(upper[k], upper[k + 1]), max(lower[k], lower[k + 1]))
                shown[k + 1] = gain * max(least, -most)
            for out in evidence[n : n + 2]:
                for k in range(columns):
                    out[k] = max(out[k], shown[k], shown[k + 1])
