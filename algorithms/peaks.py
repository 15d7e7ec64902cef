"""Starting centres from histogram peaks."""

import numpy as np

from algorithms import filters, rules
from algorithms.jit import greatest, kernel
from algorithms.picture import Array
from algorithms.survey import Survey

BINS = 256
MOST_PEAKS = 32  # Per channel; bounds the table of their combinations.
FIRM_PIXELS = 40  # A peak with fewer sampled pixels may be an accident of the sample.


def histogram_start(survey: Survey, clusters: int) -> tuple[Array, bool]:
    """Up to `clusters` distinct centres, and whether that many sit on firm peaks.

    Peaks are found per channel, after a 3x3 median has removed impulses. They are paired as the
    pixels pair them: pairing by rank mixes the colours of classes of similar size.
    """
    binned = np.concatenate(
        [_binned(filters.window_median(tile), tile.weight) for tile in survey.tiles(1)], axis=1
    )
    centres, populations = _peak_colours(binned, clusters)
    firm = len(centres) == clusters and populations.min() >= FIRM_PIXELS
    return centres, bool(firm)


def completed(survey: Survey, centres: Array, clusters: int) -> Array:
    """With the farthest pixels added, until there are `clusters` or the colours run out."""
    while len(centres) < clusters:
        extra = _farthest(survey, centres, filtered=True)
        if extra is None:
            extra = _farthest(survey, centres, filtered=False)
        if extra is None:
            break
        centres = np.vstack([centres, extra])
    return centres


def _farthest(survey: Survey, centres: Array, *, filtered: bool) -> Array | None:
    """The pixel farthest from every centre; None if all fall into a centre's own bins."""
    best, record = None, centres.shape[1] * (0.51 / (BINS - 1)) ** 2
    for tile in survey.tiles(1):
        colours = filters.window_median(tile) if filtered else tile.own
        distance = rules.squared_distances(colours, centres).min(axis=0) * tile.weight
        index = distance.argmax()
        if distance[index] > record:
            best, record = colours[:, index], distance[index]
    return best


@kernel
def _binned(values: Array, weight: Array) -> Array:
    binned = np.empty((len(values), int(sum(weight))), np.uint8)
    for c in range(len(values)):
        row, out, n = values[c], binned[c], np.uint64(0)
        for j in range(len(row)):
            if weight[j] > 0:
                out[n] = np.uint8(row[j] * np.float32(BINS - 1) + np.float32(0.5))
                n += np.uint64(1)
    return binned


@kernel
def _smoothed(counts: Array) -> tuple[Array, float]:
    """A Gaussian blur of 2 bins, or wider where stretching left gaps between the levels."""
    occupied = 0
    first, last = BINS, 0
    for b in range(BINS):
        if counts[b] > 0:
            occupied, first, last = occupied + 1, min(first, b), b
    gap = (last - first) / max(occupied - 1, 1)
    sigma = min(max(2.0, 0.7 * gap), 12.0)
    smooth = np.zeros(BINS)
    for shift in range(-int(4 * sigma), int(4 * sigma) + 1):
        tap = np.exp(-0.5 * (shift / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
        for b in range(max(0, -shift), min(BINS, BINS - shift)):
            smooth[b] += tap * counts[b + shift]
    return smooth, sigma


@kernel
def _prominence(smooth: Array, peak: int) -> float:
    """Height above the higher of the lowest points on the way to taller ground or the outside."""
    base = 0.0
    for step in (-1, 1):
        b, lowest = peak + step, smooth[peak]
        while 0 <= b < BINS and (
            smooth[b] < smooth[peak] or (step > 0 and smooth[b] == smooth[peak])
        ):
            b, lowest = b + step, min(lowest, smooth[b])
        base = max(base, lowest if 0 <= b < BINS else 0.0)
    return float(smooth[peak] - base)


@kernel
def _peaks(bins: Array, most: int) -> Array:
    """The most prominent peaks that counting noise cannot explain; the first always counts."""
    counts = np.zeros(BINS)
    for b in bins:
        counts[b] += 1
    smooth, sigma = _smoothed(counts)
    prominence = np.zeros(BINS)
    for b in range(BINS):
        if smooth[b] > 0:
            prominence[b] = _prominence(smooth, b)
    peaks, found = np.empty(most, np.int64), 0
    while found < most and max(prominence) > 0:
        b = greatest(prominence)
        noise = np.sqrt(smooth[b] / (2 * np.sqrt(np.pi) * sigma))
        if found == 0 or prominence[b] > max(4 * noise, 0.05 * smooth[b]):
            peaks[found], found = b, found + 1
        prominence[b] = 0
    return peaks[:found]


@kernel
def _peak_colours(binned: Array, clusters: int) -> tuple[Array, Array]:
    """Combinations of the channels' peaks, with the number of pixels nearest to each."""
    channels, most = len(binned), min(clusters + 1, MOST_PEAKS)
    cell = np.zeros(binned.shape[1], np.uint16)
    colours = np.zeros((most**channels, channels))
    for c in range(channels):
        peaks, place = _peaks(binned[c], most), most**c
        nearest = np.zeros(BINS, np.uint16)
        for b in range(BINS):
            best = 0
            for p in range(len(peaks)):
                best = p if abs(peaks[p] - b) < abs(peaks[best] - b) else best
            nearest[b] = best * place
        row = binned[c]
        for j in range(len(row)):
            cell[j] += nearest[row[j]]
        for k in range(len(colours)):
            colours[k, c] = peaks[min(k // place % most, len(peaks) - 1)] / (BINS - 1)
    population = np.zeros(len(colours))
    for combination in cell:
        population[combination] += 1

    # The fullest first, then each time the one that is worst served by those chosen.
    centres, sizes, found = np.empty((clusters, channels)), np.empty(clusters), 0
    need = population * channels
    while found < clusters and max(need) > 0:
        chosen = greatest(need)
        for c in range(channels):
            centres[found, c] = colours[chosen, c]
        sizes[found], found = population[chosen], found + 1
        for k in range(len(colours)):
            distance = 0.0
            for c in range(channels):
                distance += (colours[k, c] - colours[chosen, c]) ** 2
            need[k] = min(need[k], population[k] * distance)
    return centres[:found], sizes[:found]
