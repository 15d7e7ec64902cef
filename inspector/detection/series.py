"""Robust statistics of short series, compiled so that kernels can call them."""

import numpy as np

from algorithms import kernel
from inspector.detection.result import Array

MAD_TO_SIGMA = 1.4826


@kernel
def quantile(values: Array, share: float) -> float:
    """Of a one-dimensional array, by Hoare's selection; 0 if it is empty."""
    if not len(values):
        return 0.0
    work = values.astype(np.float32)
    low, high, wanted = 0, len(work) - 1, min(int(share * len(work)), len(work) - 1)
    while low < high:
        pivot, i, j = work[wanted], low, high
        while i <= j:
            while work[i] < pivot:
                i += 1
            while work[j] > pivot:
                j -= 1
            if i <= j:
                work[i], work[j] = work[j], work[i]
                i, j = i + 1, j - 1
        low, high = i if j < wanted else low, j if wanted < i else high
    return float(work[wanted])


@kernel
def median(values: Array) -> float:
    """Of an even number of values, the upper of the middle pair."""
    return quantile(values, 0.5)


@kernel
def median_section(sections: Array, chosen: Array) -> Array:
    """Rows x 3: the median over the chosen ones of stations x rows x 3.

    Batcher's merge exchange sorts every row at once.
    """
    lanes, count = np.empty((len(sections), sections[0].size), np.float32), 0
    for k in range(len(sections)):
        if chosen[k]:
            source, lane = sections[k].ravel(), lanes[count]
            for j in range(len(lane)):
                lane[j] = source[j]
            count += 1
    highest = 1
    while 2 * highest < count:
        highest *= 2
    p = highest
    while p:
        q, wanted, gap = highest, 0, p
        while True:
            for i in range(count - gap):
                if i & p == wanted:
                    low, high = lanes[i], lanes[i + gap]
                    for j in range(len(low)):
                        a, b = low[j], high[j]
                        low[j], high[j] = min(a, b), max(a, b)
            if q == p:
                break
            gap, q, wanted = q - p, q // 2, p
        p //= 2
    middle: Array = lanes[count // 2].copy().reshape(-1, 3)
    return middle


@kernel
def running_median(series: Array, reach: int) -> Array:
    """Near an end the window stops short of it, at its full size."""
    count = len(series)
    reach = min(reach, (count - 1) // 2)
    out, window = np.empty(count), np.empty(2 * reach + 1)
    for i in range(count):
        place = min(i, 2 * reach)
        if i > 2 * reach:
            while place and window[place] != series[i - len(window)]:
                place -= 1
            while place < 2 * reach and window[place + 1] < series[i]:
                window[place], place = window[place + 1], place + 1
        while place and window[place - 1] > series[i]:
            window[place], place = window[place - 1], place - 1
        window[place] = series[i]
        if i >= 2 * reach:
            out[i - reach] = window[reach]
    for i in range(reach):
        out[i], out[count - 1 - i] = out[reach], out[count - 1 - reach]
    return out


@kernel
def running_line(series: Array, known: Array, reach: float) -> Array:
    """At each point, a line fitted to the known values round it: it has no lag at the ends.

    It bridges unknown stretches, and goes straight on past the last known value.
    """
    count, decay = len(series), reach / (1 + reach)
    sums = np.zeros((count, 5))
    for way in (1, -1):
        n = x = xx = y = xy = 0.0
        for i in range(count) if way > 0 else range(count - 1, -1, -1):
            # The sums so far, seen from one station further on. They fade slowly over a gap.
            fade = decay if known[i] else max(decay, 0.9)
            xx, xy = fade * (xx - 2 * way * x + n), fade * (xy - way * y)
            x, y, n = fade * (x - way * n), fade * y, fade * n
            own = 0.5 if known[i] else 0.0
            sums[i, 0] += n + own
            sums[i, 1] += x
            sums[i, 2] += xx
            sums[i, 3] += y + own * series[i]
            sums[i, 4] += xy
            n, y = n + 2 * own, y + 2 * own * series[i]
    out = np.empty(count)
    for i in range(count):
        n, x, xx, y, xy = sums[i, 0], sums[i, 1], sums[i, 2], sums[i, 3], sums[i, 4]
        xx += 1e-6 * n
        out[i] = (xx * y - x * xy) / (n * xx - x * x) if n > 0 else series[i]
    return out


@kernel
def resampled(x: Array, known_x: Array, known_y: Array) -> Array:
    """Linear interpolation at rising `x`, which goes straight on past both ends."""
    out, k = np.empty(len(x)), 0
    for i in range(len(x)):
        while k + 2 < len(known_x) and known_x[k + 1] < x[i]:
            k += 1
        share = (x[i] - known_x[k]) / (known_x[k + 1] - known_x[k])
        out[i] = known_y[k] + share * (known_y[k + 1] - known_y[k])
    return out
