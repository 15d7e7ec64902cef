"""Print on a plain product: marks that keep coming back in the same ink, size and place.

A piece is described by how it is drawn, not by what it says, so a new number is still print.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from pydantic import model_validator

from inspector.detection.flatten import ZERO
from inspector.detection.marks import CELL, Marks
from inspector.detection.result import Array
from inspector.detection.scene import Scene
from inspector.detection.suspects import group_maxima, group_means
from inspector.detection.taught.stored import Numbers, Stored, require

# A piece's traits, each in units of how much two pieces of one print may differ.
HEIGHT, STUBBINESS, UNEVENNESS, CONTRAST, RED, GREEN, PLACE, LENGTH, POLARITY = range(TRAITS := 9)
TOLERANCES = np.array([0.25, 0.4, 0.18, 0.3, 0.3, 0.3, 0.15, 0.7, 0.1], np.float32)
NOTICED = 0.7  # Marks that score less need no excuse.
FEWEST_PIECES = 3  # Print has several; a defect in a teaching frame is mostly alone.
LETTER_GAP_PX = 6
LOWEST_PX = 4  # Anything lower is noise.
MOST_PIECES = 300
MOST_PROTOTYPES = 1000


@dataclass(frozen=True)
class Pieces:
    """The connected marks of one frame. Teaching keeps this much of it."""

    traits: Array
    spans: Array
    """The first and the last column."""
    cut_off: Array
    """Whether the piece touches an end of the frame."""
    scores: Array

    def beside(self, others: Array) -> Array:
        """Which pieces are no farther from one of the chosen others than letters of a word are."""
        first, last = self.spans.T
        gaps = np.maximum(first[:, None] - last[others], first[others] - last[:, None])
        return np.asarray((gaps <= LETTER_GAP_PX).any(axis=1))

    def exemplary(self) -> Array:
        """The traits of all but crumbs of words, which a pinhole might resemble."""
        heights, marked = np.exp(self.traits[:, HEIGHT] * TOLERANCES[HEIGHT]), self.scores >= 1
        tall = marked & (heights >= 0.6 * np.quantile(heights[marked], 0.8))
        apart = marked & ~self.beside(tall) & (heights > LOWEST_PX - 0.5)
        return self.traits.compress((tall | apart) & ~self.cut_off, 0)


class Print(Stored):
    prototypes: Numbers

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.prototypes.shape[1:] == (TRAITS,), "prototypes")
        return self

    def recognises(self, pieces: Pieces) -> Array:
        known = np.asarray(_alike(pieces, self.prototypes).any(axis=1))
        # Any letter may come loose from its word, which leaves it only the ink and the place.
        loose = pieces.beside(known) & ~known
        differences = pieces.traits[loose, None] - self.prototypes
        differences[:, :, [HEIGHT, LENGTH]] = differences[:, :, [HEIGHT, LENGTH]].clip(0)
        differences[:, :, STUBBINESS] = 0
        differences[:, :, [CONTRAST, UNEVENNESS, PLACE]] /= 1.7
        known[loose] = (np.abs(differences).max(axis=2) <= 1).any(axis=1)
        return np.asarray(known)

    def excused(self, scene: Scene, marks: Marks) -> Array | None:
        """The strip's pixels that known print explains."""
        if marks.scores.max() < NOTICED:
            return None
        pieces, labels, grey = find_pieces(scene, marks)
        known = self.recognises(pieces)
        excused = np.zeros(grey.shape, bool)
        for sign in (1, -1):
            inked = np.append(False, known & (sign * pieces.traits[:, POLARITY] > 0))
            if inked.any():
                # A mark of the opposite shade still shows right beside a letter.
                excused |= with_fringe(inked[labels]) & (sign * grey > -0.6 * marks.limit)
        return excused


def with_fringe(inked: Array) -> Array:
    return cv2.dilate(inked.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)


def find_pieces(scene: Scene, marks: Marks) -> tuple[Pieces, Array, Array]:
    """The pieces, each pixel's piece counted from 1, and the blurred grey residual."""
    residual = scene.residual
    height, length, channels = residual.shape
    raw = cv2.cvtColor(residual, cv2.COLOR_BGR2GRAY) if channels == 3 else residual[:, :, 0]
    ring = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
    raw = raw.clip(cv2.erode(raw, ring), cv2.dilate(raw, ring))  # Lone impulses go; strokes stay.
    grey = cv2.GaussianBlur(raw, (5, 5), 0).astype(np.int16) - ZERO
    labels, count = np.zeros(raw.shape, np.int32), 1
    for sign in (1, -1):
        inked = sign * grey > 0.5 * marks.limit
        found, numbers = cv2.connectedComponents(inked.view(np.uint8))
        np.add(numbers, count - 1, out=labels, where=inked)
        count += found - 1
    y, x = np.divmod(np.flatnonzero(labels), length)
    piece = labels[y, x] - 1
    scores = group_maxima(marks.scores[y // CELL, x // CELL], piece, count - 1)
    kept = np.argsort(-scores)[: min(np.count_nonzero(scores >= NOTICED), MOST_PIECES)]
    renumbered = np.zeros(count, np.int32)
    renumbered[kept + 1] = np.arange(1, len(kept) + 1)
    labels[y, x] = piece = renumbered[piece + 1]
    y, x, piece, count = y[piece > 0], x[piece > 0], piece[piece > 0] - 1, len(kept)

    left, right, top, bottom = (
        s * group_maxima(s * v, piece, count) for v in (x, y) for s in (-1, 1)
    )
    high, long = bottom - top + 1, right - left + 1
    own = raw[y, x] - np.float32(ZERO)
    mean, power = group_means(own, piece, count), np.sqrt(group_means(own**2, piece, count) + 1)
    blue, green, red = (group_means(residual[y, x, c % channels], piece, count) for c in range(3))
    traits = np.empty((count, TRAITS), np.float32)
    traits[:, HEIGHT], traits[:, LENGTH] = np.log(high), np.log(long)
    traits[:, STUBBINESS] = np.log(np.minimum(long / high, 2))
    traits[:, UNEVENNESS] = np.sqrt(np.maximum(1 - (mean / power) ** 2, 0))
    traits[:, CONTRAST], traits[:, POLARITY] = np.log(power), np.sign(mean)
    traits[:, RED], traits[:, GREEN] = (
        (red - blue) / 2 / power,
        (2 * green - red - blue) / 4 / power,
    )
    margin = scene.strip.margin
    traits[:, PLACE] = (
        ((top + bottom + 1) / 2 - margin) / (height - 2 * margin) if scene.strip.cable else 0
    )
    cut_off = (left < 3) | (right >= length - 3)
    return (
        Pieces(traits / TOLERANCES, np.column_stack([left, right]), cut_off, scores[kept]),
        labels,
        grey,
    )


def learn_print(frames: list[Pieces]) -> Print | None:
    """Keep the pieces that several frames share, so that no one defect teaches itself."""
    marked = [pieces for pieces in frames if (pieces.scores >= 1).any()]
    if 2 * len(marked) < len(frames):
        marked = [pieces for pieces in marked if (pieces.scores >= 1).sum() >= FEWEST_PIECES]
    if not marked:
        return None
    whole = np.concatenate([pieces.exemplary() for pieces in marked])
    _, distinct = np.unique((2 * whole).round(), axis=0, return_index=True)
    candidates = whole[distinct[:: len(distinct) // MOST_PROTOTYPES + 1]]
    support = sum(_alike(pieces, candidates).any(axis=0).astype(int) for pieces in marked)
    shared = candidates[support >= max(2 if len(frames) < 20 else 3, len(marked) // 10)]
    return Print(prototypes=shared) if len(shared) else None


def _alike(pieces: Pieces, prototypes: Array) -> Array:
    """Pieces x prototypes."""
    gaps = pieces.traits[:, None] - prototypes
    gaps[:, :, LENGTH].clip(0, None, out=gaps[:, :, LENGTH])
    # The end of the frame may have cut away any part of a letter.
    for trait in (HEIGHT, CONTRAST):
        gaps[pieces.cut_off, :, trait] = gaps[pieces.cut_off, :, trait].clip(0)
    for trait in (STUBBINESS, UNEVENNESS):
        gaps[pieces.cut_off, :, trait] = 0
    return np.asarray(np.abs(gaps).max(axis=2) <= 1)
