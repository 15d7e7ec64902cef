"""Describing a suspect cell by the nearest crest of its mark, in terms that spell no letter."""

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.regions import ZERO, Candidates, candidates_of, residual_round
from inspector.detection.result import Array, Number
from inspector.detection.scene import Scene
from inspector.detection.strip import CELL

# The colour is in grey levels under the light of teaching, and the rest are shares.
BLUE, GREEN, RED = range(3)
CORE, BODY, OPPOSITE, RING, RUN, COMPANY, ROW, PLACE, END = range(3, TRAITS := 12)
BODY_PX = 4  # How far a body reaches round its middle; a core reaches half as far.
RUN_PX = 24  # How far a straight run is followed, and other marks are sought.
CONTRAST = 0.5  # Pictures are kept at this, so that white on black fits into a byte.

_RAYS = np.exp(2j * np.pi * np.arange(2 * RUN_PX) / (2 * RUN_PX))[:, None] * np.arange(
    3, RUN_PX + 1, 3
)
RAYS = np.rint([_RAYS.imag, _RAYS.real]).astype(np.int64)


def surroundings(scene: Scene, seeds: Array, gain: float) -> tuple[Array, Candidates]:
    """The residual as far round the seeds as their traits reach. `gain` is the light's."""
    found = candidates_of(seeds, (2 * RUN_PX // CELL, RUN_PX // CELL + 1))
    return residual_round(scene, found, CONTRAST / gain), found


def traits_of(scene: Scene, residual: Array, found: Candidates) -> Array:
    """Seeds x `TRAITS`."""
    margin, strip = 3 * RUN_PX, scene.strip
    smooth = cv2.GaussianBlur(residual, (3, 3), 0)
    padded = np.pad(smooth, ((margin, margin), (margin, margin), (0, 0)), constant_values=ZERO)
    traits = _traits(padded, margin, found, strip.length, RAYS)
    traits[:, :CORE] /= CONTRAST
    traits[:, PLACE] *= bool(strip.cable) / strip.rows
    return traits


@kernel
def _traits(picture: Array, margin: int, found: Candidates, length: int, rays: Array) -> Array:
    seeds, side = found.seeds, 4 * BODY_PX + 1
    traits, count = np.zeros((sum(seeds.ravel()), TRAITS), np.float32), 0
    crest, sums = np.empty(3, np.float32), np.zeros((side + 1, side + 1), np.float32)
    for n in range(len(seeds)):
        for k in range(seeds.shape[1]):
            if not seeds[n, k]:
                continue
            y, x = _strongest(picture, margin + CELL * n, margin + CELL * k, CELL)
            for _ in range(2):
                y, x = _strongest(picture, y - 1, x - 1, 3)
            own, count = traits[count], count + 1
            for c in range(3):
                own[c] = np.float32(picture[y, x, c]) - ZERO
            for c in range(3):
                crest[c] = own[c] / (own[0] ** 2 + own[1] ** 2 + own[2] ** 2 + np.float32(1))
            for j in range(side):
                line = np.float32(0)
                for i in range(side):
                    alike = _alike(picture, y + j - side // 2, x + i - side // 2, crest)
                    line, own[OPPOSITE] = line + alike, min(own[OPPOSITE], alike)
                    if (
                        BODY_PX**2
                        < (j - side // 2) ** 2 + (i - side // 2) ** 2
                        < (2 * BODY_PX) ** 2
                    ):
                        own[RING] += min(alike, np.float32(0.1)) / side
                    sums[j + 1, i + 1] = sums[j, i + 1] + line
            own[CORE], own[BODY] = _fullest(sums, BODY_PX // 2), _fullest(sums, BODY_PX)
            for ray in range(rays.shape[1]):
                total = np.float32(0)
                for step in range(rays.shape[2]):
                    total += _alike(picture, y + rays[0, ray, step], x + rays[1, ray, step], crest)
                own[RUN] = max(own[RUN], total / rays.shape[2])
            own[COMPANY] = _share_marked(picture, y, x, 2 * BODY_PX, RUN_PX // 2, crest)
            own[ROW] = _share_marked(picture, y, x, 2 * BODY_PX, 2 * RUN_PX, crest)
            own[PLACE] = CELL * (found.rows[n] - n) + y - margin
            column = CELL * (found.columns[k] - k) + x - margin
            own[END] = min(int(column), length - 1 - int(column), RUN_PX) / RUN_PX
    return traits


@kernel
def _alike(picture: Array, y: int, x: int, crest: Array) -> Number:
    """1 for a pixel of the crest's colour or beyond it, and -1 for its opposite."""
    row, column, total = np.uint64(y), np.uint64(x), np.float32(0)
    for c in range(3):
        total += crest[c] * (np.float32(picture[row, column, c]) - np.float32(ZERO))
    return min(max(total, np.float32(-1)), np.float32(1))


@kernel
def _fullest(sums: Array, reach: int) -> float:
    """The highest mean of a square near the middle: a crest may lie at the rim of a blot."""
    wide, best = 2 * reach + 1, np.float32(0)
    for j in range(BODY_PX - reach + 1, 3 * BODY_PX - reach):
        for i in range(BODY_PX - reach + 1, 3 * BODY_PX - reach):
            best = max(
                best, sums[j + wide, i + wide] - sums[j, i + wide] - sums[j + wide, i] + sums[j, i]
            )
    return float(best / wide**2)


@kernel
def _share_marked(picture: Array, y: int, x: int, across: int, along: int, crest: Array) -> float:
    total, places = np.float32(0), 0
    for j in range(-across, across + 1, 2):
        for i in range(-along, along + 1, along // 6):
            total, places = (
                total + _alike(picture, y + j, x + i + j // 2 % 2, crest) ** 2,
                places + 1,
            )
    return float(np.sqrt(total / places))


@kernel
def _strongest(picture: Array, top: int, left: int, side: int) -> tuple[int, int]:
    best, record = (top, left), -1
    for y in range(top, top + side):
        for x in range(left, left + side):
            power = 0
            for c in range(3):
                power += int(np.int64(picture[y, x, c]) - ZERO) ** 2
            if power > record:
                best, record = (y, x), power
    return best
