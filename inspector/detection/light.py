"""The one model of light: lamps and gloss change a picture gradually, and defects abruptly."""

import numpy as np

from algorithms import kernel
from inspector.detection.result import Array
from inspector.detection.sampling import cell, distance
from inspector.detection.series import MAD_TO_SIGMA, median

ROUNDS = 8
NOISE_SIGMAS = 2.5  # A cell within so much noise of the model belongs to it.
LEAST_SUPPORT = 0.05  # With a smaller share of sound cells around, the model hardly moves.


@kernel
def gradual_part(
    departures: Array, usable: Array, within: float, along: float, across: float
) -> Array:
    """What can be reached from zero in steps of at most `within`, of stations x rows x 3.

    Each round smooths what is left over the cells that the model already fits, reaching `along`
    stations and `across` rows. So it climbs a gentle slope, and never a step.
    """
    count, rows = usable.shape
    within = max(within, NOISE_SIGMAS * cell_noise(departures))
    limit = np.float32(3 * within**2)
    light, work = np.zeros_like(departures), np.empty((count, rows, 4), np.float32)
    least = np.float32(LEAST_SUPPORT * (1 + 2 * along) * (1 + 2 * across))
    for _ in range(ROUNDS):
        for k in range(count):
            for r in range(rows):
                blue, green = (
                    departures[k, r, 0] - light[k, r, 0],
                    departures[k, r, 1] - light[k, r, 1],
                )
                red = departures[k, r, 2] - light[k, r, 2]
                fits = np.float32(usable[k, r] & (blue * blue + green * green + red * red < limit))
                work[k, r, 0], work[k, r, 1] = fits * blue, fits * green
                work[k, r, 2], work[k, r, 3] = fits * red, fits
        spread = _summed(work.reshape(count, 4 * rows), along)
        spread = _summed(_turned(spread.reshape(count, rows, 4)), across).reshape(rows, count, 4)
        for k in range(count):
            for r in range(rows):
                share = np.float32(1) / (spread[r, k, 3] + least)
                for channel in range(3):
                    light[k, r, channel] += spread[r, k, channel] * share
    return light


@kernel
def cell_noise(cells: Array) -> float:
    """The standard deviation of one cell of stations x rows x 3, from neighbouring stations."""
    count, rows = cells.shape[:2]
    steps = np.empty(128)
    for n in range(len(steps)):
        k, r = n % (count - 1), n * rows // len(steps)
        steps[n] = distance(cell(cells, k, r), cell(cells, k + 1, r))
    return float(MAD_TO_SIGMA / np.sqrt(2) * median(steps))


@kernel
def _summed(lanes: Array, reach: float) -> Array:
    """Each row plus the others, weighted less the farther they are."""
    decay, total = np.float32(reach / (1 + reach)), lanes.copy()
    for i in range(1, len(lanes)):
        before, out = total[i - 1], total[i]
        for j in range(len(out)):
            out[j] += decay * before[j]
    after = np.zeros(lanes.shape[1], np.float32)
    for i in range(len(lanes) - 2, -1, -1):
        source, out = lanes[i + 1], total[i]
        for j in range(len(out)):
            after[j] = decay * (after[j] + source[j])
            out[j] += after[j]
    return total


@kernel
def _turned(cells: Array) -> Array:
    count, rows = cells.shape[:2]
    turned = np.empty((rows, count, 4), np.float32)
    for k in range(count):
        for r in range(rows):
            for lane in range(4):
                turned[r, k, lane] = cells[k, r, lane]
    return turned.reshape(rows, 4 * count)
