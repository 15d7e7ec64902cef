"""Product and backdrop: the configured algorithm splits the frame, and bands are read off it."""

from dataclasses import dataclass

import numpy as np

from algorithms import Algorithm, greatest, inlined, kernel, segment
from inspector.detection.framing import Framed
from inspector.detection.light import cell_noise, gradual_part
from inspector.detection.result import Array, Number
from inspector.detection.sampling import (
    Colour,
    cell,
    distance,
    sections,
    squared_distance,
    stations,
)
from inspector.detection.series import median, quantile, running_line, running_median

STATIONS = 32
MOST_ROWS = 256
PEDESTAL = 1 / 32  # Of the brightest part. Ratios of darker pixels than this mean little.
LEAST_PEDESTAL = 6.0  # Grey levels.
BACKDROP_STEP = 0.06  # As a ratio: the backdrop's light changes by less from place to place.
HALF_UNLIKE = 0.45  # The ratio to the backdrop that counts half as much as any could.
FAINT = 0.08  # Of the most unlike.
STEEPEST = 1.2  # A steeper cable is read the other way up.
SWERVE = 0.02  # The share of a match that bending the course by one row must gain.
OCCUPIED = 0.2  # Of the stations.
THINNEST_PX = 12


@dataclass(frozen=True)
class Band:
    """One cable of the silhouette. Places are rows of the frame, at each station."""

    edges: Array
    """2 x stations: where the product's class ends, above and below."""
    course: Array
    """The same, for a cable of one width that takes this one's path."""
    room: Array
    """How far the backdrop reaches beyond each edge, until half way to the next band."""
    present: Array
    width: float

    def joined(self, below: "Band") -> "Band":
        sides = zip(
            (self.edges, self.course, self.room),
            (below.edges, below.course, below.room),
            strict=True,
        )
        edges, course, room = (np.array([ours[0], theirs[1]]) for ours, theirs in sides)
        return Band(edges, course, room, self.present | below.present, course[1, 0] - course[0, 0])


@dataclass(frozen=True)
class Silhouette:
    framed: Framed
    along: Array
    step: float
    """Pixels from one row to the next."""
    pedestal: float
    bands: list[Band]


def is_upright(framed: Framed) -> bool:
    """Whether a cable is likelier to run along the columns than along the rows."""
    view = framed.facing(upright=False).view
    return _edge_length(view.swapaxes(0, 1)) > _edge_length(view)


def find_silhouette(framed: Framed, algorithm: Algorithm) -> Silhouette:
    """`algorithm` must be set to two classes."""
    view = framed.view
    breadth, length = view.shape[:2]
    along, step = stations(length, min(STATIONS, length // 4)), max(breadth / MOST_ROWS, 2.0)
    rows, steps = int((breadth - 1) / step) + 1, np.full(len(along), step)
    cells = sections(view, along, np.zeros(len(along)), steps, rows, 1)
    unlike, pedestal = _unlike_backdrop(cells)
    course = _course(unlike, int(STEEPEST * length / len(along) / step) + 1)
    aligned = _aligned(unlike, course)
    classes = segment(aligned, algorithm)
    centres = classes.centres[:, 0]
    product = (centres > centres.min())[classes.labels]
    runs = _runs(product, aligned, centres.min(), centres.max())
    bands = []
    for n, (first, end) in enumerate(runs.tolist()):
        if end - first > 1:
            edges, parallel, room, present = _band(product, runs, n, course, step)
            bands.append(Band(edges, parallel, room, present, (end - first) * step))
    return Silhouette(framed, along, step, pedestal, bands)


@kernel
def _edge_length(view: Array) -> float:
    """How far edges run along the rows, weighted by their step beyond the noise."""
    breadth, length = view.shape[:2]
    count, rows = STATIONS // 4, min(MOST_ROWS // 2, breadth)
    along = (2 * np.arange(count) + 1) * length // (2 * count)
    cells = sections(view, along, np.zeros(count), np.full(count, breadth / rows), rows, 1)
    total, steps = 0.0, np.empty(rows - 3)
    for k in range(count):
        for r in range(len(steps)):
            steps[r] = distance(cell(cells, k, r), cell(cells, k, r + 3))
        # An edge shows in two steps running, and an impulse in one.
        total += max(max(np.minimum(steps[1:], steps[:-1])) - 4 * quantile(steps, 1 / 3), 0) ** 2
    return float(total * length)


@kernel
def _unlike_backdrop(cells: Array) -> tuple[Array, float]:
    """From 0 to 255 for each cell, and the pedestal of their ratios.

    The backdrop is what joins the two long borders gradually. Ratios tell black from black, and
    levelling them off keeps a highlight in one class with its cable.
    """
    count, rows = cells.shape[:2]
    brightest = quantile(cells.ravel()[:: cells.size // MOST_ROWS // 2 | 1], 1 - PEDESTAL / 4)
    pedestal = max(PEDESTAL * brightest + 3 * cell_noise(cells), LEAST_PEDESTAL)
    logarithm = np.log(np.arange(256) + pedestal).astype(np.float32)
    flat = cells.ravel().copy()
    for j in range(len(flat)):
        flat[j] = logarithm[np.uint8(flat[j])]
    ratios = flat.reshape(cells.shape)
    skip = (rows - 1) // STATIONS + 1
    coarse = ratios[:, ::skip].copy()
    start = np.empty(3, np.float32)
    for channel in range(3):
        start[channel] = median(ratios[:, :: rows - 1, channel].copy().ravel())
        coarse[:, :, channel] -= start[channel]
    usable = np.ones(coarse.shape[:2], np.bool_)
    light = gradual_part(coarse, usable, BACKDROP_STEP, count / 8, coarse.shape[1] / 8)
    for channel in range(3):
        light[:, :, channel] += start[channel]
    unlike = np.empty((count, rows), np.uint8)
    nearest = np.minimum((np.arange(rows) + skip // 2) // skip, light.shape[1] - 1)
    for k in range(count):
        for r in range(rows):
            unlike[k, r] = np.float32(255) * unlikeness(
                cell(ratios, k, r), cell(light, k, nearest[r])
            )
    # Glow and stains on the backdrop join its peak, rather than make one of their own.
    faint = np.uint8(
        FAINT * quantile(unlike.ravel()[:: unlike.size // MOST_ROWS // 2 | 1], 1 - PEDESTAL / 4)
    )
    return np.maximum(unlike, faint) - faint, pedestal


@inlined
def unlikeness(one: Colour, other: Colour) -> Number:
    """From 0 to 1, of two colours' logarithms. It is flat at both ends, so each class is a peak."""
    square = squared_distance(one, other)
    return square / (square + np.float32(HALF_UNLIKE**2))


@kernel
def _course(unlike: Array, reach: int) -> Array:
    """How many rows each section lies below a typical one, matched from that one outwards."""
    count, rows = unlike.shape
    # Capped, so that it follows the cable and not a bold stripe that twists round it.
    some = unlike.ravel()[:: unlike.size // MOST_ROWS // 2 | 1]
    usual = np.uint8(max(quantile(some[some > 2 * FAINT * max(some)], 1 / 2), 1))
    unlike = np.minimum(unlike, usual) * (unlike > usual // 3)
    mass = np.zeros(count)
    for k in range(count):
        for r in range(rows):
            mass[k] += float(unlike[k, r]) ** 2
    origin = greatest(-np.abs(mass - median(mass[mass >= quantile(mass, 1 - OCCUPIED / 3) / 4])))
    shifts, shown = np.zeros(count), np.ones(count, np.bool_)
    for way in (1, -1):
        template = unlike[origin].astype(np.float32)
        slope, expected, doubt = 0.0, 0.0, reach
        for k in range(origin + way, count if way > 0 else -1, way):
            expected += slope
            section, least, shifts[k] = unlike[k].astype(np.float32), 0.0, expected
            lowest, highest = max(int(expected) - doubt, 1 - rows), int(expected) + doubt
            for shift in range(lowest, min(highest + 1, rows)):
                ours = template[max(-shift, 0) : rows - max(shift, 0)]
                theirs, own, shared = section[max(shift, 0) :], np.float32(0), np.float32(0)
                for r in range(len(ours)):
                    own, shared = own + ours[r] ** 2, shared + ours[r] * theirs[r]
                cost = SWERVE * mass[origin] * abs(shift - expected) / doubt + own - 2 * shared
                if cost < least:
                    least, shifts[k] = cost, shift
            if least > -OCCUPIED / 2 * mass[origin]:  # Nothing here is like the product.
                shown[k], shifts[k] = False, expected
                slope, doubt = slope * (1 - OCCUPIED), doubt + 1
                continue
            slope, doubt = slope + (doubt == reach) * (shifts[k] - expected) / 3, reach
            expected, shift = shifts[k], int(shifts[k])
            for r in range(max(-shift, 0), min(rows, rows - shift)):
                template[r] += (section[r + shift] - template[r]) / 4
    # A gap is bridged. Past a broken end the course has levelled off, which a line would not.
    first, last = greatest(shown), count - greatest(shown[::-1].copy())
    shown[:first] = shown[last:] = True
    return running_line(shifts, shown, 0.5)


@kernel
def _aligned(unlike: Array, course: Array) -> Array:
    """Each section rolled so that the product runs level, and neighbours are truly neighbours."""
    aligned, rows = np.empty_like(unlike), unlike.shape[1]
    for k in range(len(unlike)):
        shift = int(np.rint(course[k])) % rows
        for r in range(rows):
            aligned[k, r] = unlike[k, r + shift - rows if r + shift >= rows else r + shift]
    return aligned


@kernel
def _runs(product: Array, unlike: Array, backdrop_centre: float, product_centre: float) -> Array:
    """The first row and the end of each band.

    A highlight may fall into the backdrop's class. Only rows that mostly match the backdrop
    closely part two cables.
    """
    count, rows = product.shape
    runs, found, plain = np.empty((rows, 2), np.int64), 0, 0
    occupied = np.zeros(rows, np.int64)
    for k in range(count):
        for r in range(rows):
            occupied[r] += product[k, r]
    fewest = max(OCCUPIED * max(occupied), 2)  # A stub has few stations.
    close = backdrop_centre + BACKDROP_STEP * (product_centre - backdrop_centre)
    for r in range(rows):
        votes = 0
        for k in range(count):
            if found and product[k, runs[found - 1, 1] - 1]:
                votes += 1 if unlike[k, r] <= close else -1
        if occupied[r] > fewest:
            if not found or 2 * plain > r - runs[found - 1, 1]:
                runs[found, 0], found = r, found + 1
            runs[found - 1, 1], plain = r + 1, 0
        else:
            plain += votes > 0
    return runs[:found]


@kernel
def _band(
    product: Array, runs: Array, n: int, course: Array, step: float
) -> tuple[Array, Array, Array, Array]:
    """The `edges`, `course`, `room` and `present` of run number `n`."""
    count, rows = product.shape
    first, end = runs[n, 0], runs[n, 1]
    room = np.full(2, float(rows))
    if n > 0:
        room[0] = (first - runs[n - 1, 1]) / 2
    if n + 1 < len(runs):
        room[1] = (runs[n + 1, 0] - end) / 2
    present = np.empty(count, np.bool_)
    for k in range(count):
        present[k] = sum(product[k, first:end]) > OCCUPIED * (end - first)
    edges, parallel = np.empty((2, count)), np.empty((2, count))
    for side in range(2):
        inward, outermost, moved = 1 - 2 * side, end - 1 if side else first, np.zeros(count)
        for k in range(count):
            r = outermost
            while present[k] and not product[k, r]:
                r += inward
            while (
                0 <= r - inward < rows
                and inward * (outermost - r) < room[side]
                and product[k, r - inward]
            ):
                r -= inward
            moved[k] = r - outermost
        moved = np.where(present, moved, median(moved[present]))
        parallel[side] = step * (course + outermost - inward / 2)
        edges[side] = parallel[side] + step * running_median(moved, 1)
    # Where the product reaches the border, its edge lies somewhere beyond.
    edges[0][edges[0] < 0.5 * step] = -THINNEST_PX
    edges[1][edges[1] > (rows - 1) * step] = rows * step + THINNEST_PX
    return edges, parallel, step * room, present
