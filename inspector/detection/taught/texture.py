"""A textured surface is sound where no filter answers more strongly than on the good frames."""

from functools import reduce
from typing import Self

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from algorithms import kernel
from inspector.detection.result import Array
from inspector.detection.strip import CELL, Strip
from inspector.detection.taught.filter_bank import FILTERS, LEVELS, WEIGHTS, answers_of, cell_px
from inspector.detection.taught.stored import Numbers, Stored, require
from inspector.detection.taught.tails import rare_score

# Each filter has four norms: for a cell and for the mean of 3 x 3, anywhere and inside the border.
# A product's own edges lie in the border, so the middle can be held to more.
ZONE_WEIGHTS = np.array([0.75, 1, 0.75, 1], np.float32)
BORDER_PX = 16
PEDESTAL = 0.12  # Of the mean level.
BESIDE = 0.15  # Of a cable's diameter: loose strands count this far out,
SURROUNDINGS = 0.5  # and the widest filters need to see this much more.
STRONG = 0.975  # The quantile of the good frames' strongest answers that is the norm.
LEAST_SPREAD = 0.006
AGREEING = 3  # A defect sets off several filters, and chance only one.
LOWEST_LIMIT = 4.0
MOST_ODD = 0.15  # If more frames than this look defective, that is how the product looks.
ODD = 3.0  # Times the limit of the best frames alone.
FAINT = 0.25
FINE_LEVELS = sum(cell_px(level) == CELL for level in range(LEVELS))


class Texture(Stored):
    usual: Numbers
    """Levels x filters x zones: a sound frame's strongest answers."""
    gain: Numbers
    """What an answer beyond that is multiplied by."""
    limit: PositiveFloat = 1
    pedestal: PositiveFloat = PEDESTAL
    surroundings: NonNegativeFloat = Field(SURROUNDINGS, le=1)
    agreeing: int = Field(AGREEING, ge=1, le=FILTERS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(
            self.usual.shape == self.gain.shape == (LEVELS, FILTERS, len(ZONE_WEIGHTS)),
            "usual or gain",
        )
        require(self.gain.min() > 0, "a gain")
        return self

    def evidence(self, strip: Strip) -> tuple[Array, Array]:
        """Per cell of the strip, 1 being the limit: from all filters, and from the fine ones."""
        levels, top = _answers(strip, self.pedestal, self.surroundings)
        peaks, maps, shape = [], [], levels[0].shape[1:]
        for level, cells in enumerate(levels):
            border, factor = _border(cells, level), cell_px(level) // CELL
            highest, found = _deviations(cells, self.usual[level], self.gain[level], border)
            peaks.append(highest)
            maps.append(_enlarged(found, factor, shape) if factor > 1 else found)
        fine = reduce(np.maximum, maps[:FINE_LEVELS])
        whole, strongest = (
            reduce(np.maximum, maps[FINE_LEVELS:], fine),
            self._strongest(np.array(peaks)),
        )
        whole, fine = (
            _on_strip(_scores(each, strongest, self.limit), top, strip) for each in (whole, fine)
        )
        return whole, fine

    def deviation(self, peaks: Array) -> float:
        """A frame's score times the limit."""
        return float(self._strongest(peaks).mean())

    def _strongest(self, peaks: Array) -> Array:
        return np.sort(((peaks - self.usual) * self.gain).max(axis=2), None)[-self.agreeing :]


def peaks_of(strip: Strip) -> Array:
    """Levels x filters x zones: all that teaching keeps of a frame's texture."""
    ones = np.ones((FILTERS, len(ZONE_WEIGHTS)), np.float32)
    levels = enumerate(_answers(strip, PEDESTAL, SURROUNDINGS)[0])
    return np.array([_deviations(cells, ones, ones, _border(cells, n))[0] for n, cells in levels])


def learn_texture(frames: Array, rate: float) -> tuple[Texture, dict[int, float]]:
    """From frames' peaks: the norms, and the scores of those left out of them as defective."""
    odd = _odd_frames(frames)
    sound = np.delete(frames, odd, 0)
    texture = _fit(sound, _limit(sound, rate))
    return texture, {n: texture.deviation(frames[n]) / texture.limit for n in odd}


def _fit(frames: Array, limit: float = 1.0) -> Texture:
    usual = np.quantile(frames, STRONG, axis=0)
    spread = frames.std(axis=0) + LEAST_SPREAD * usual + 1e-6
    # A filter that never answered, such as tint on grey, must not put a floor under the score.
    usual += LOWEST_LIMIT * spread * (np.ptp(frames, axis=0) == 0)
    return Texture(usual=usual, gain=WEIGHTS[:, :, None] * ZONE_WEIGHTS / spread, limit=limit)


def _limit(frames: Array, rate: float) -> float:
    held_out = [_fit(np.delete(frames, n, 0)).deviation(peaks) for n, peaks in enumerate(frames)]
    return max(rare_score(np.array(held_out), rate), LOWEST_LIMIT)


def _odd_frames(frames: Array) -> list[int]:
    """Frames far beyond norms fitted without the doubtful ones, which could hide each other."""
    low, usual, high = np.quantile(frames, [0.25, 0.5, 0.75], axis=0)
    doubt = ((frames - usual) / (high - low + FAINT**2 * usual + 1e-6)).max(axis=(1, 2, 3))
    most = max(int(MOST_ODD * len(frames)), 2)
    core = frames[np.argsort(doubt)[: -most - 1]]
    strict, bar = _fit(core), ODD * _limit(core, 0.01)
    odd = [n for n, peaks in enumerate(frames) if strict.deviation(peaks) > bar]
    return odd if len(odd) <= most else []


def _answers(strip: Strip, pedestal: float, surroundings: float) -> tuple[list[Array], int]:
    """And the cell of the strip in which their first row lies, which may be above the strip."""
    if strip.cable and surroundings:
        # The outer part is only looked at, since dust on the backdrop is no defect.
        coarsest, cells = cell_px(LEVELS - 1), round(BESIDE * strip.rows / CELL)
        outer = coarsest * round(surroundings * strip.rows / coarsest)
        wide = strip.widened(CELL * cells + outer)
        levels = answers_of(wide.colours(), wide.hidden, pedestal)
        cuts = (outer // cell_px(level) for level in range(LEVELS))
        return [
            each[:, cut : each.shape[1] - cut].copy()
            for each, cut in zip(levels, cuts, strict=True)
        ], -cells
    top = -(-strip.rims[0] // CELL)
    rows = slice(top * CELL, max(strip.face.stop, (top + 1) * CELL))
    return answers_of(
        strip.colours()[rows], None if strip.hidden is None else strip.hidden[rows], pedestal
    ), top


@kernel
def _scores(deviations: Array, strongest: Array, limit: float) -> Array:
    scores, gain = np.zeros(deviations.size, np.float32), np.float32(1 / (len(strongest) * limit))
    for peak in strongest:
        # Capped by the cell's own, so a defect elsewhere can add to a score and never take away.
        for j, deviation in enumerate(deviations.ravel()):
            scores[j] += gain * min(deviation, peak)
    faint = np.float32(FAINT)
    for j, score in enumerate(scores):  # Well below the limit they only keep their order, above 0.
        scores[j] = max(score, faint * faint / (2 * faint - min(score, faint)))
    return scores.reshape(deviations.shape)


def _on_strip(scores: Array, top: int, strip: Strip) -> Array:
    """What lies beside a cable counts for its rim."""
    rows = -(-strip.rows // CELL)
    if top >= 0:
        return (
            np.pad(scores, ((top, rows - top - len(scores)), (0, 0)))
            if rows > len(scores)
            else scores
        )
    inner = scores[-top : rows - top].copy()
    inner[0], inner[-1] = scores[: 1 - top].max(axis=0), scores[rows - top - 1 :].max(axis=0)
    return inner


def _border(cells: Array, level: int) -> tuple[int, int]:
    depth = BORDER_PX // cell_px(level)
    return min(depth, (cells.shape[1] - 1) // 2), min(depth, (cells.shape[2] - 1) // 2)


def _enlarged(cells: Array, factor: int, shape: tuple[int, ...]) -> Array:
    """Smoothly, but keeping each peak's height."""
    smooth = cv2.resize(cells, None, fx=factor, fy=factor)
    smooth[::factor, ::factor] = np.maximum(smooth[::factor, ::factor], cells)
    return smooth[: shape[0], : shape[1]]


@kernel
def _deviations(
    cells: Array, usual: Array, gains: Array, border: tuple[int, int]
) -> tuple[Array, Array]:
    """The strongest answers; and per cell, by how much its most unusual one exceeds the norm."""
    filters, rows, columns = cells.shape
    highest, worst = np.zeros_like(usual), np.full((rows, columns), -1e6, np.float32)
    column, means = np.empty(columns + 2, np.float32), np.empty(columns, np.float32)
    tallest = np.empty((4, columns), np.float32)  # Down each column, for each zone.
    first, last, left, right = border[0], rows - border[0], border[1], columns - border[1]
    inside = np.full(columns, -1e6, np.float32)
    inside[left:right] = 0
    for f in range(filters):
        tallest[:] = 0
        u0, u1, u2, u3 = usual[f, 0], usual[f, 1], usual[f, 2], usual[f, 3]
        g0, g1, g2, g3 = gains[f, 0], gains[f, 1], gains[f, 2], gains[f, 3]
        for r in range(rows):
            above, below = abs(r - 1) % rows, r + 1 if r + 1 < rows else max(r - 1, 0)
            for k in range(columns):
                column[k + 1] = cells[f, above, k] + cells[f, r, k] + cells[f, below, k]
            column[0], column[-1] = column[min(2, columns)], column[max(columns - 1, 1)]
            for k in range(columns):
                means[k] = (column[k] + column[k + 1] + column[k + 2]) * np.float32(1 / 9)
            for k in range(columns):
                worst[r, k] = max(worst[r, k], (cells[f, r, k] - u0) * g0, (means[k] - u2) * g2)
            for k in range(columns):
                tallest[0, k], tallest[2, k] = (
                    max(tallest[0, k], cells[f, r, k]),
                    max(tallest[2, k], means[k]),
                )
            if first <= r < last:
                for k in range(columns):
                    worst[r, k] = max(
                        worst[r, k],
                        inside[k] + max((cells[f, r, k] - u1) * g1, (means[k] - u3) * g3),
                    )
                for k in range(columns):
                    tallest[1, k], tallest[3, k] = (
                        max(tallest[1, k], cells[f, r, k]),
                        max(tallest[3, k], means[k]),
                    )
        for zone in range(4):
            highest[f, zone] = max(tallest[zone, left:right] if zone % 2 else tallest[zone])
    return highest, worst
