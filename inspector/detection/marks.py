"""Scoring a residual: how far does each cell stand out from this surface's noise?"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.flatten import ZERO
from inspector.detection.result import Array
from inspector.detection.series import middle

CELL = 4
FAINTEST = 24.0  # Grey levels. Sheen and handling marks on real, sound cable reach about 20.
FAINTEST_TINT = 18.0
CUT_OFF = 2.1  # Of the faintest defect: no single pixel counts for more.
SIGMAS = 7.0  # Gaussian noise gets this far once in 10^11 places.
TEMPLATE_REACH = 7


@dataclass(frozen=True)
class Marks:
    scores: Array
    """One for each `CELL` x `CELL` pixels of the strip; 1 is the limit."""
    limit: float
    """The faintest mark that counts on this frame, in grey levels."""
    textured: bool = False
    """Whether the worst score is a taught texture's, rather than a mark's on a plain surface."""


def score_marks(residual: Array, rim: int, sensitivity: float) -> Marks:
    padded = _whole_cells(residual)
    colour = padded.shape[2] == 3
    grey = cv2.cvtColor(padded, cv2.COLOR_BGR2GRAY) if colour else padded[:, :, 0]
    halved = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    contrasts = _strongest_boxes(halved)
    noise = _noise(halved[rim // 2 + 1 : len(halved) - rim // 2 - 2], 2)
    limit = max(FAINTEST + _impulse_allowance(grey), SIGMAS * noise) / sensitivity
    # A box dilutes a pinhole or a thin line to half; look closer wherever one could hide.
    _look_closer(grey, contrasts, max(0.35 * limit, 4 * noise), limit, *_templates())
    scores = np.multiply(contrasts, np.float32(1 / limit), out=contrasts)
    if colour:
        _add_tint_scores(scores, padded, rim, sensitivity)
    return Marks(scores, limit)


def _impulse_allowance(grey: Array) -> float:
    """Impulses fall together far more often than Gaussian noise of the same spread would."""
    sample = grey[:: len(grey) // 48 + 1, :: grey.shape[1] // 48 + 1].astype(np.int16)
    share = np.count_nonzero(np.abs(sample - ZERO) > 1.8 * FAINTEST) / sample.size
    return float(min(250 * share, 4.0))


def _whole_cells(residual: Array) -> Array:
    below, right = (-side % CELL for side in residual.shape[:2])
    if below or right:
        grown = cv2.copyMakeBorder(
            residual, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(ZERO,) * 3
        )
        return np.atleast_3d(grown)
    return residual


def _noise(image: Array, side: int) -> float:
    """The standard deviation of a box's mean, from neighbouring boxes, so blots do not count."""
    return float(1.48 / np.sqrt(2) * middle(_box_differences(image, side)))


@kernel
def _box_differences(image: Array, side: int) -> Array:
    rows, columns = image.shape[0] - side + 1, image.shape[1] - 3 * side + 1
    differences = np.zeros(1024, np.float32)
    if rows > 0 and columns > 0:
        for n in range(len(differences)):
            top, left = int(n * 0.7548776662 % 1 * rows), int(n * 0.5698402910 % 1 * columns)
            total = np.int64(0)
            for y in range(top, top + side):
                for x in range(left, left + side):
                    total += np.int64(image[y, x]) - np.int64(image[y, x + 2 * side])
            differences[n] = abs(total) / side**2
    return differences


def _add_tint_scores(scores: Array, residual: Array, rim: int, sensitivity: float) -> None:
    """Colour without brightness, over 8x8 pixels: cameras and JPEG keep no finer colour."""
    for tint in _tints(residual):
        noise = _noise(tint[rim // CELL + 1 : len(tint) - rim // CELL - 1], 1)
        limit = max(FAINTEST_TINT, SIGMAS * noise) / sensitivity
        _raise_to(scores.ravel(), tint.ravel(), 1 / limit)


@kernel
def _tints(residual: Array) -> Array:
    """Half of red less blue, and of green less purple, about `ZERO`, over 2x2 cells."""
    rows, columns = residual.shape[0] // CELL, residual.shape[1] // CELL
    tints = np.empty((2, rows, columns), np.uint8)
    down = np.empty(3 * CELL * columns, np.int16)
    pixels, cells = np.empty((2, CELL * columns), np.int16), np.zeros((2, 2, columns + 1), np.int32)
    for r in range(rows):
        a, b = residual[CELL * r].ravel(), residual[CELL * r + 1].ravel()
        c, d = residual[CELL * r + 2].ravel(), residual[CELL * r + 3].ravel()
        for j in range(len(down)):
            down[j] = a[j] + b[j] + c[j] + d[j]
        warm, fresh = pixels[0], pixels[1]
        for x in range(len(warm)):
            blue, green, red = down[3 * x], down[3 * x + 1], down[3 * x + 2]
            warm[x], fresh[x] = 2 * (red - blue), 2 * green - red - blue
        for t in range(2):
            row, now, above, out = pixels[t], cells[t, r % 2], cells[t, 1 - r % 2], tints[t, r]
            for k in range(columns):
                now[k + 1] = row[4 * k] + row[4 * k + 1] + row[4 * k + 2] + row[4 * k + 3]
            for k in range(columns):
                out[k] = ZERO + ((now[k] + now[k + 1] + above[k] + above[k + 1] + 128) >> 8)
    return tints


@kernel
def _raise_to(scores: Array, levels: Array, gain: float) -> None:
    for j in range(len(scores)):
        scores[j] = max(scores[j], abs(np.float32(levels[j]) - np.float32(ZERO)) * np.float32(gain))


@kernel
def _strongest_boxes(halved: Array) -> Array:
    """Per cell, the largest absolute mean of the four 4x4 boxes that start in it."""
    rows, columns = halved.shape
    contrasts = np.empty((rows // 2, columns // 2), np.float32)
    upper, lower = (
        np.full(columns + 1, 2 * ZERO, np.int16),
        np.full(columns + 1, 2 * ZERO, np.int16),
    )
    best, beyond = np.empty(columns, np.int16), np.full(columns, ZERO, np.uint8)
    for r in range(rows // 2):
        a, b = halved[2 * r], halved[2 * r + 1]
        c = halved[2 * r + 2] if 2 * r + 2 < rows else beyond
        for x in range(columns):
            upper[x], lower[x] = a[x] + b[x], b[x] + c[x]
        for x in range(columns):
            high = np.int16(upper[x] + upper[x + 1] - 4 * ZERO)
            low = np.int16(lower[x] + lower[x + 1] - 4 * ZERO)
            best[x] = max(max(high, np.int16(-high)), max(low, np.int16(-low)))
        out = contrasts[r]
        for x in range(columns // 2):
            out[x] = max(best[2 * x], best[2 * x + 1]) * np.float32(0.25)
    return contrasts


@cache
def _templates() -> tuple[Array, Array]:
    """A disc of 5 px and lines of 2 x 12 px in 12 directions: their pixels, and where each ends."""
    y, x = np.mgrid[-TEMPLATE_REACH : TEMPLATE_REACH + 1, -TEMPLATE_REACH : TEMPLATE_REACH + 1]
    shapes = [np.hypot(x, y) <= 2.3]
    for angle in np.arange(12) * np.pi / 12:
        turned = (x - 0.5 + 1j * (y - 0.45)) * np.exp(-1j * angle)
        shapes.append((np.abs(turned.real) <= 6) & (np.abs(turned.imag) <= 0.95))
    pixels = np.concatenate([np.argwhere(shape) for shape in shapes])
    return np.ascontiguousarray(pixels), np.cumsum([shape.sum() for shape in shapes])


@kernel
def _is_outdone(contrasts: Array, r: int, k: int, limit: float) -> bool:
    """Whether a closer look is wasted: the cell is plainly a defect, or beside a stronger one."""
    strongest = np.float32(0)
    for y in range(max(r - 1, 0), min(r + 2, contrasts.shape[0])):
        for x in range(max(k - 1, 0), min(k + 2, contrasts.shape[1])):
            strongest = max(strongest, contrasts[y, x])
    return bool(strongest >= 1.9 * limit or strongest > max(contrasts[r, k], 1.3 * limit))


@kernel
def _look_closer(
    grey: Array, contrasts: Array, doubtful: float, limit: float, pixels: Array, ends: Array
) -> None:
    """Raise doubtful cells to the best template's mean, tried at 4x4 places round the cell."""
    height, width = grey.shape
    stride = 2 * TEMPLATE_REACH + CELL
    patch = np.zeros(stride * stride + 128, np.int16)
    offsets = pixels[:, 0] * stride + pixels[:, 1]
    lanes = 128  # Covers four rows of the patch, in whole vectors.
    sums, used = np.empty(lanes, np.int16), np.zeros(lanes, np.int16)
    for place in range(CELL * stride):
        used[place] = place % stride < CELL
    for r in range(len(contrasts)):
        for k in range(contrasts.shape[1]):
            if contrasts[r, k] <= doubtful or _is_outdone(contrasts, r, k, limit):
                continue
            top, left = CELL * r + 1 - TEMPLATE_REACH, CELL * k + 1 - TEMPLATE_REACH
            patch[:] = 0
            for y in range(max(top, 0), min(top + stride, height)):
                for x in range(max(left, 0), min(left + stride, width)):
                    patch[np.uint64((y - top) * stride + x - left)] = np.int16(grey[y, x]) - ZERO
            first = 0
            for end in ends:
                sums[:] = 0
                for n in range(first, end):
                    shifted = patch[offsets[n] :]
                    for j in range(len(sums)):
                        sums[j] += shifted[j]
                best = np.int16(0)
                for j in range(lanes):
                    best = max(best, np.int16(abs(sums[j]) * used[j]))
                contrasts[r, k] = max(contrasts[r, k], best / (end - first))
                first = end
