"""From evidence to regions: the configured algorithm clusters the pixels round each candidate."""

from typing import NamedTuple

import cv2
import numpy as np

from algorithms import Algorithm, kernel, segment
from inspector.detection.findings import Findings
from inspector.detection.flatten import Sound, beyond_slack, light_at
from inspector.detection.marks import CUT_OFF, FAINTEST
from inspector.detection.result import Array
from inspector.detection.scene import Scene
from inspector.detection.strip import CELL

SMALL_PX = 25  # The area at which a mark needs the contrast `FAINTEST`.
LARGE_PX = (80, 400)  # From this area to that, a mark may be ever fainter:
SIZE_GAIN = 0.2  # by this power of its area.
SIGNIFICANT = 8.0
JOINS = 0.75  # A cell with this much evidence of texture belongs to a defect that it touches.
ZERO = 128


class Candidates(NamedTuple):
    """Groups of cells, in a picture from which the stretches without any are left out."""

    groups: Array
    """Per cell of that picture, counted from 1."""
    seeds: Array
    """Whether the cell itself raised the suspicion, rather than its neighbour."""
    rows: Array
    columns: Array
    """The strip's cell for each row and column of that picture."""
    total: int


def candidates_of(seeds: Array, ring: tuple[int, int] = (1, 1)) -> Candidates:
    """With so many cells round each seed, along and across."""
    near = cv2.dilate(seeds.view(np.uint8), np.ones((2 * ring[1] + 1, 2 * ring[0] + 1), np.uint8))
    rows, columns = (_used(cv2.reduce(near, axis, cv2.REDUCE_MAX).ravel()) for axis in (1, 0))
    count, groups = cv2.connectedComponents(near.take(rows, 0).take(columns, 1))
    return Candidates(groups, seeds.take(rows, 0).take(columns, 1), rows, columns, count - 1)


def texture_seeds(evidence: Array, fine: Array) -> Array:
    """The cells over the limit, and the strong ones that join them.

    Wide filters give a sharp defect a halo, which would join it to its neighbours. So where fine
    filters show what set them off, that alone is taken.
    """
    if evidence.max() < 1:
        return np.zeros(evidence.shape, bool)
    count, labels = cv2.connectedComponents((evidence >= JOINS).view(np.uint8))
    pieces: Array = labels
    over, explained = np.zeros((2, count), bool)
    over[pieces[evidence >= 1]] = explained[pieces[fine >= 1]] = True
    seeds = over[pieces] & (~explained[pieces] | (fine >= JOINS))
    return np.asarray(seeds)


def residual_round(
    scene: Scene, found: Candidates, gain: float, excused: Array | None = None, *, rim: bool = False
) -> Array:
    """The colours less those of sound product, about `ZERO`, in the layout of `found`.

    The rim cannot be judged: it is left sound, or with `rim` follows the row next to it.
    """
    strip, nothing = scene.strip, np.zeros((0, 0), bool)
    hidden, excused = (nothing if each is None else each for each in (strip.hidden, excused))
    first, last = strip.face.start, strip.face.stop
    residual = _residual(
        strip.framed.view,
        strip.top,
        strip.step,
        scene.sound,
        found,
        first,
        last,
        gain,
        hidden,
        excused,
        rim,
    )
    return cv2.medianBlur(residual, 3) if strip.noise.salt else residual


def draw_regions(
    scene: Scene,
    seeds: Array,
    excused: Array | None,
    texture: Array | None,
    weight: float,
    algorithm: Algorithm,
) -> Findings:
    """One finding for each group of seeds.

    Its score is `weight` times what its size and contrast make it, or its `texture` evidence.
    """
    strip, unit, found = scene.strip, scene.sound.unit, candidates_of(seeds)
    residual, noise = (
        residual_round(scene, found, 1.0, excused, rim=True),
        CELL * scene.marks.variation,
    )
    likeness, departures = _against_own_level(
        residual, cv2.blur(residual, (3, 3)), unit, found, noise
    )
    classes = segment(likeness, algorithm)
    centres = classes.centres[:, 0]
    defective = np.zeros(256, np.uint8)
    defective[: len(centres)] = centres > centres.min()
    count, pieces = cv2.connectedComponents(cv2.LUT(classes.labels, defective))
    rows, columns, group, contrasts, scores = _members(
        pieces,
        count,
        residual,
        departures,
        unit,
        found,
        strip.length,
        strip.face.start,
        strip.face.stop,
        noise,
    )
    scores *= weight
    if texture is not None:
        peaks = np.zeros(found.total + 1)
        np.maximum.at(
            peaks,
            found.groups[found.seeds],
            texture[np.ix_(found.rows, found.columns)][found.seeds],
        )
        scores = np.maximum(scores, peaks[1:])
        # A change of texture need not have a contrast to outline: then its cells stand for it.
        bare = np.append(
            False, (np.bincount(group, minlength=found.total) < SMALL_PX / 2) & (peaks[1:] >= 1)
        )
        y, x = np.nonzero((bare[found.groups] & found.seeds).repeat(CELL, 0).repeat(CELL, 1))
        rows = np.append(rows, np.minimum(CELL * found.rows[y // CELL] + y % CELL, strip.rows - 1))
        columns = np.append(
            columns, np.minimum(CELL * found.columns[x // CELL] + x % CELL, strip.length - 1)
        )
        group = np.append(group, found.groups[y // CELL, x // CELL] - 1)
    return Findings(
        *strip.to_frame(rows, columns), group, scores, contrasts, np.full(found.total, "", object)
    )


def _used(lines: Array) -> Array:
    """With the line after each stretch, which keeps the stretches apart."""
    used = lines > 0
    used[1:] |= lines[:-1] > 0
    return np.flatnonzero(used)


@kernel
def _residual(
    view: Array,
    top: Array,
    step: Array,
    sound: Sound,
    found: Candidates,
    first: int,
    last: int,
    gain: float,
    hidden: Array,
    excused: Array,
    rim: bool,
) -> Array:
    """The candidates' colours less the sound product's, about `ZERO`."""
    breadth, length = view.shape[:2]
    residual = np.full((CELL * len(found.rows), CELL * len(found.columns), 3), ZERO, np.uint8)
    light = np.empty(3, np.float32)
    for n, cell_row in enumerate(found.rows):
        for k, cell_column in enumerate(found.columns):
            if not found.groups[n, k] or (excused.size and excused[cell_row, cell_column]):
                continue
            light_at(sound, CELL * cell_row + 1.5, CELL * cell_column + 1.5, length, light)
            for down in range(min(CELL, len(sound.unit) - CELL * cell_row)):
                r = min(max(CELL * cell_row + down, first), last - 1)
                if not rim and r != CELL * cell_row + down:
                    continue
                darker, lighter, unit = sound.slack[r, 0], sound.slack[r, 1], sound.unit[r]
                for right in range(min(CELL, length - CELL * cell_column)):
                    x = CELL * cell_column + right
                    if hidden.size and hidden[r, x]:
                        continue
                    y = np.uint64(min(max(int(top[x] + r * step[x] + 0.5), 0), breadth - 1))
                    for c in range(3):
                        over = view[y, np.uint64(x), c] - sound.profile[r, c] - unit * light[c]
                        level = gain * beyond_slack(over, darker, lighter) + (ZERO + 0.5)
                        residual[CELL * n + down, CELL * k + right, c] = min(max(level, 0), 255)
    return residual


@kernel
def _against_own_level(
    residual: Array, around: Array, unit: Array, found: Candidates, noise: float
) -> tuple[Array, Array]:
    """From 0, sound, to 255, as strong as its group's heart; and each departure in grey levels.

    A departure is measured towards the colour of its surroundings, so that half of the noise
    cancels, and a group may be part dark and part light.
    """
    departures = np.zeros(residual.shape[:2], np.float32)
    sums, weights = np.zeros(found.total + 1), np.zeros(found.total + 1)
    for n, cell_row in enumerate(found.rows):
        limit = max(FAINTEST * unit[min(CELL * cell_row + 1, len(unit) - 1)], 2 * noise)
        for k, group in enumerate(found.groups[n]):
            for y in range(CELL * n, CELL * n + CELL * (group > 0)):
                for x in range(CELL * k, CELL * k + CELL):
                    power = agreement = np.float32(0)
                    for c in range(3):
                        usual = np.float32(around[y, x, c]) - np.float32(ZERO)
                        power += usual * usual
                        agreement += usual * (np.float32(residual[y, x, c]) - np.float32(ZERO))
                    strength = np.sqrt(power / np.float32(3))
                    # No pixel counts for much more than its surroundings: it may be an impulse.
                    departure = min(
                        agreement / np.float32(3) / max(strength, np.float32(1)),
                        np.float32(2) * strength,
                    )
                    departures[y, x] = departure
                    weight = min(strength, limit) ** 4 * found.seeds[n, k]
                    sums[group] += weight * min(departure, CUT_OFF * 1.5 * limit)
                    weights[group] += weight
    likeness = np.zeros(departures.shape, np.uint8)
    for y in range(len(likeness)):
        for k, group in enumerate(found.groups[y // CELL]):
            if group and sums[group] > 0:
                gain = np.float32(2 * 255 * weights[group] / sums[group])
                for x in range(CELL * k, CELL * k + CELL):
                    # Flat at both ends, or the centre of a thin defect slides into the noise.
                    likeness[y, x] = min(max(gain * departures[y, x] - np.float32(ZERO), 0), 255)
    return likeness, departures


@kernel
def _members(
    pieces: Array,
    count: int,
    residual: Array,
    departures: Array,
    unit: Array,
    found: Candidates,
    length: int,
    first: int,
    last: int,
    noise: float,
) -> tuple[Array, Array, Array, Array, Array]:
    """Of the pieces that hold a seed: each pixel's row and column in the strip, and its group.

    Then each group's signed contrast, and its score.
    """
    owners, total = np.zeros(count, np.int64), 0
    seeded, signs, levels, shares, capped, areas = np.zeros((6, count))
    for y in range(len(pieces)):
        row = min(CELL * found.rows[y // CELL] + y % CELL, len(unit) - 1)
        for x, piece in enumerate(pieces[y]):
            total += piece > 0
            if piece and first <= row < last:
                share = departures[y, x] / (FAINTEST * unit[row])
                owners[piece] = max(owners[piece], found.groups[y // CELL, x // CELL])
                seeded[piece] += found.seeds[y // CELL, x // CELL]
                signs[piece] += (
                    float(residual[y, x, 0]) + residual[y, x, 1] + residual[y, x, 2] - 3 * ZERO
                )
                levels[piece] += departures[y, x]
                shares[piece] += share
                capped[piece] += min(share, CUT_OFF)
                areas[piece] += 1
    contrasts, scores = np.zeros(found.total), np.zeros(found.total)
    largest = np.zeros(found.total)
    for n, area in enumerate(areas):
        if seeded[n] >= CELL and shares[n] > 0:
            group = owners[n] - 1
            score = _score(
                area, shares[n] / area, capped[n] / area, levels[n] / area / max(noise, 1e-3)
            )
            scores[group] = max(scores[group], score)
            if area > largest[group]:
                largest[group], contrasts[group] = area, np.sign(signs[n] + 0.5) * levels[n] / area
    places, total = np.empty((3, total), np.int64), 0
    for y in range(len(pieces)):
        row = CELL * found.rows[y // CELL] + y % CELL
        for x, piece in enumerate(pieces[y]):
            if seeded[piece] >= CELL and shares[piece] > 0:
                column = CELL * found.columns[x // CELL] + x % CELL
                if row < len(unit) and column < length:
                    places[0, total], places[1, total], places[2, total] = (
                        row,
                        column,
                        owners[piece] - 1,
                    )
                    total += 1
    return places[0, :total], places[1, :total], places[2, :total], contrasts, scores


@kernel
def _score(area: float, contrast: float, capped: float, sigmas: float) -> float:
    """A piece must be plain to see, and beyond what noise could make of so many pixels.

    Its mean contrast is given in limits, in limits with each pixel cut off, and in noise.
    """
    size = min(area, LARGE_PX[1]) / SMALL_PX
    visible = contrast * max(size * SMALL_PX / LARGE_PX[0], 1) ** SIZE_GAIN
    if size < 1:  # A few impulses do not make up for their size by being bright.
        visible = capped * size if capped * size < 1 else contrast * size
    # Grain and compression tie neighbouring pixels together, so a large area counts for less.
    return float(
        min(visible, sigmas * np.sqrt(SMALL_PX) * min(size**0.5, size**SIZE_GAIN) / SIGNIFICANT)
    )
