"""A textured surface is sound where no filter answers more strongly than on the good frames."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from pydantic import PositiveFloat, model_validator

from algorithms import kernel
from inspector.detection.marks import CELL
from inspector.detection.result import Array
from inspector.detection.strip import Strip
from inspector.detection.taught.filter_bank import FILTERS, LEVELS, WEIGHTS, answers_of, cell_px
from inspector.detection.taught.stored import Numbers, Stored, require
from inspector.detection.taught.tails import rare_score

BORDER_PX = 16  # A product's own edges lie here, so the middle gets stricter norms of its own.
LEAST_SPREAD = 0.015
LEAST_TONE_SPREAD = np.array([0.08, 0.03, 0.03], np.float32)
LOWEST_LIMIT = 6.0
MOST_ODD = 0.15  # If more frames than this look defective, that is how the product looks.
ODD = 1.5  # Times the limit of the best frames alone.
FAINT = 0.25


@dataclass(frozen=True)
class Peaks:
    """All that teaching keeps of a frame's texture."""

    highest: Array
    """Levels x filters x 2: the strongest answer anywhere, and inside the border."""
    tone: Array


class Texture(Stored):
    usual: Numbers
    """The prototype of a sound frame: its `Peaks.highest`."""
    spread: Numbers
    tone: Numbers
    tone_spread: Numbers
    limit: PositiveFloat

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.usual.shape == self.spread.shape == (LEVELS, FILTERS, 2), "usual or spread")
        require(self.tone.shape == self.tone_spread.shape == (3,), "tone")
        require(min(self.spread.min(), self.tone_spread.min()) > 0, "a spread")
        return self

    @property
    def _gain(self) -> Array:
        return np.asarray(WEIGHTS[:, :, None] / self.spread)

    def scores(self, strip: Strip) -> Array:
        """One for each cell of the strip; 1 is the limit."""
        pixels, hidden, top = _face(strip)
        answers = answers_of(pixels, hidden)
        deviations = np.full(answers.levels[0].shape[1:], -np.inf, np.float32)
        for level, cells in enumerate(answers.levels):
            found = _deviations(cells, self.usual[level], self._gain[level], _border(cells, level))
            if (factor := cell_px(level) // CELL) > 1:
                found = _enlarged(found, factor, deviations.shape)
            np.maximum(deviations, found, out=deviations)
        scores = deviations / np.float32(self.limit)
        # A frame of quite another tone is another product, all over.
        if (off_tone := self._off_tone(answers.tone) / self.limit) >= 1:
            np.maximum(scores, off_tone, out=scores)
        # Well below the limit scores only need to keep their order, above zero.
        scores = np.maximum(scores, FAINT * np.exp(np.minimum(scores, FAINT) / FAINT - 1))
        rows = -(-len(strip.pixels) // CELL)
        return np.pad(scores, ((top, rows - top - len(scores)), (0, 0))) if top else scores

    def deviation(self, peaks: Peaks) -> float:
        """A frame's score times the limit."""
        highest = (peaks.highest - self.usual) * self._gain
        return max(float(highest.max()), self._off_tone(peaks.tone))

    def _off_tone(self, tone: Array) -> float:
        return float((np.abs(tone - self.tone) / self.tone_spread).max())


def peaks_of(strip: Strip) -> Peaks:
    answers = answers_of(*_face(strip)[:2])
    highest = []
    for level, cells in enumerate(answers.levels):
        rows, columns = _border(cells, level)
        inner = cells[:, rows : cells.shape[1] - rows, columns : cells.shape[2] - columns]
        highest.append(np.column_stack([cells.max(axis=(1, 2)), inner.max(axis=(1, 2))]))
    return Peaks(np.array(highest), answers.tone)


def learn_texture(frames: list[Peaks], rate: float) -> tuple[Texture, dict[int, float]]:
    """The norms, and the scores of the frames that were left out of them as defective."""
    odd = _odd_frames(frames)
    sound = [peaks for n, peaks in enumerate(frames) if n not in odd]
    held_out = [_fit(sound[:n] + sound[n + 1 :]).deviation(sound[n]) for n in range(len(sound))]
    texture = _fit(sound, max(rare_score(np.array(held_out), rate), LOWEST_LIMIT))
    return texture, {n: texture.deviation(frames[n]) / texture.limit for n in odd}


def _fit(frames: list[Peaks], limit: float = 1.0) -> Texture:
    highest = np.array([peaks.highest for peaks in frames])
    tones = np.array([peaks.tone for peaks in frames])
    usual = np.median(highest, axis=0)
    return Texture(
        usual=usual,
        spread=highest.std(axis=0) + LEAST_SPREAD * usual + 1e-6,
        tone=np.median(tones, axis=0),
        tone_spread=tones.std(axis=0) + LEAST_TONE_SPREAD,
        limit=limit,
    )


def _odd_frames(frames: list[Peaks]) -> list[int]:
    """Frames far beyond norms fitted without the doubtful ones, which could hide each other."""
    highest = np.array([peaks.highest for peaks in frames])
    low, usual, high = np.quantile(highest, [0.25, 0.5, 0.75], axis=0)
    doubt = ((highest - usual) / (high - low + 0.05 * usual + 1e-6)).max(axis=(1, 2, 3))
    ranked = np.argsort(doubt)[::-1].tolist()
    most = max(int(MOST_ODD * len(frames)), 2)
    core = [frames[n] for n in ranked[most + 1 :]]
    held_out = [_fit(core[:n] + core[n + 1 :]).deviation(core[n]) for n in range(len(core))]
    bar = ODD * max(rare_score(np.array(held_out), 0.01), LOWEST_LIMIT)
    strict = _fit(core)
    odd = [n for n, peaks in enumerate(frames) if strict.deviation(peaks) > bar]
    return odd if len(odd) <= most else []


def _face(strip: Strip) -> tuple[Array, Array | None, int]:
    """The strip without its rim, and the number of cells that this takes from the top."""
    top = -(-strip.rim // CELL)
    rows = slice(top * CELL, max(len(strip.pixels) - strip.rim, (top + 1) * CELL))
    return strip.pixels[rows], None if strip.hidden is None else strip.hidden[rows], top


def _border(cells: Array, level: int) -> tuple[int, int]:
    depth = BORDER_PX // cell_px(level)
    return min(depth, (cells.shape[1] - 1) // 2), min(depth, (cells.shape[2] - 1) // 2)


def _enlarged(cells: Array, factor: int, shape: tuple[int, ...]) -> Array:
    """Smoothly, but keeping each peak's height."""
    smooth = cv2.resize(cells, None, fx=factor, fy=factor)
    smooth[::factor, ::factor] = np.maximum(smooth[::factor, ::factor], cells)
    return smooth[: shape[0], : shape[1]]


@kernel
def _deviations(cells: Array, usual: Array, gains: Array, border: tuple[int, int]) -> Array:
    """Per cell, by how many spreads its most unusual filter exceeds a sound frame's strongest."""
    filters, rows, columns = cells.shape
    worst = np.full((rows, columns), -1e6, np.float32)
    for f in range(filters):
        for zone in range(2):
            top, left = border[0] * zone, border[1] * zone
            origin, gain = usual[f, zone], gains[f, zone]
            for r in range(top, rows - top):
                answers, out = cells[f, r, left:], worst[r, left:]
                for k in range(columns - 2 * left):
                    out[k] = max(out[k], (answers[k] - origin) * gain)
    return worst
