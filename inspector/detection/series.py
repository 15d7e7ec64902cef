"""Robust statistics of short series, without NumPy's overhead on small arrays."""

from typing import Any

import numpy as np

from algorithms import kernel
from inspector.detection.result import Array


def middle(values: Array, axis: int = 0) -> Any:
    """The median; of an even number of values, the upper of the middle pair."""
    count = values.shape[axis]
    if values.size < 16 * count or values.dtype != np.float32:
        return np.sort(values, axis).take(count // 2, axis)
    # NumPy would sort each short series by itself, which takes ten times as long.
    lanes = values.swapaxes(0, axis).copy()
    _sort_rows(lanes.reshape(count, -1))
    return lanes[count // 2 : count // 2 + 1].swapaxes(0, axis).squeeze(axis)


@kernel
def _sort_rows(rows: Array) -> None:
    """Sort every column at once, by Batcher's merge exchange."""
    count, highest = len(rows), 1
    while 2 * highest < count:
        highest *= 2
    p = highest
    while p:
        q, wanted, gap = highest, 0, p
        while True:
            for i in range(count - gap):
                if i & p == wanted:
                    low, high = rows[i], rows[i + gap]
                    for j in range(len(low)):
                        a, b = low[j], high[j]
                        low[j], high[j] = min(a, b), max(a, b)
            if q == p:
                break
            gap, q, wanted = q - p, q // 2, p
        p //= 2


def quantile(values: Array, share: float) -> float:
    return float(np.sort(values, None)[int(share * (values.size - 1))])


@kernel
def running_median(series: Array, reach: int) -> Array:
    """Near an end the window shrinks evenly, so that a slope stays a slope."""
    out = np.empty(len(series))
    window = np.empty(2 * reach + 1)
    for i in range(len(series)):
        half = min(reach, i, len(series) - 1 - i)
        for n in range(2 * half + 1):
            value, place = series[i - half + n], n
            while place > 0 and window[place - 1] > value:
                window[place] = window[place - 1]
                place -= 1
            window[place] = value
        out[i] = window[half]
    return out


@kernel
def running_line(series: Array, weight: Array, sigma: float) -> Array:
    """At each point, the value of a line fitted under a Gaussian window: no lag at the ends."""
    out = np.empty(len(series))
    reach = int(3 * sigma) + 1
    taps = np.exp(-0.5 * (np.arange(reach + 1) / sigma) ** 2)
    for i in range(len(series)):
        n = x = xx = y = xy = 0.0
        for j in range(max(i - reach, 0), min(i + reach + 1, len(series))):
            w, t = taps[abs(j - i)] * (weight[j] + 1e-6), j - i
            n, x, xx = n + w, x + w * t, xx + w * t * t
            y, xy = y + w * series[j], xy + w * t * series[j]
        xx += 1e-3 * n
        out[i] = (xx * y - x * xy) / (n * xx - x * x)
    return out


def extended(x: Array, known_x: Array, known_y: Array) -> Array:
    """Linear interpolation that goes straight on past both ends."""
    ends = [0, -1]
    beyond = [2 * known[ends] - known[[1, -2]] for known in (known_x, known_y)]
    wide_x, wide_y = (
        np.concatenate((end[:1], known, end[1:]))
        for end, known in zip(beyond, (known_x, known_y), strict=True)
    )
    return np.asarray(np.interp(x, wide_x, wide_y))
