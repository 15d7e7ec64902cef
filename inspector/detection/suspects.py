"""The pixels round everything that scored over the limit, ready for a second clustering."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.flatten import ZERO
from inspector.detection.marks import CELL, CUT_OFF, Marks
from inspector.detection.result import Array
from inspector.detection.strip import Strip

JOINS = 0.5  # A cell with this score belongs to a defect that it touches.
ANCHORS = 0.8
HALO_CELLS = 21
HALO_SHARE = 0.35  # Of the nearest peak.


@dataclass(frozen=True)
class Suspects:
    """Pixels in groups, one group for each suspected defect."""

    x: Array
    y: Array
    likeness: Array
    """From 0, like the sound product, to 1, like the defect."""
    contrast: Array
    anchor: Array
    """Whether the pixel is in the part that raised the suspicion."""
    group: Array
    scores: Array
    """Per group."""
    bulges: Array
    """Per group: 1 for a lump, -1 for a neck, 0 for a mark on the surface."""

    @classmethod
    def joined(cls, parts: Sequence["Suspects"]) -> "Suspects":
        if len(parts) == 1:
            return parts[0]
        columns = {f.name: [getattr(part, f.name) for part in parts] for f in fields(cls)}
        firsts = np.cumsum([0, *(len(part.scores) for part in parts[:-1])])
        columns["group"] = [part.group + n for part, n in zip(parts, firsts, strict=True)]
        joined = cls(**{name: np.concatenate(arrays) for name, arrays in columns.items()})
        return joined._with_marks_in_their_bulges()

    def _with_marks_in_their_bulges(self) -> "Suspects":
        """A notch or a lump also marks the surface: one defect, named after its larger part."""
        count = len(self.scores)
        owner, sizes = np.arange(count), np.bincount(self.group, self.likeness, count)
        for bulge in np.flatnonzero(self.bulges):
            x, y = self.x[self.group == bulge], self.y[self.group == bulge]
            boxed = (self.x >= x.min()) & (self.x <= x.max())
            boxed &= (self.y >= y.min()) & (self.y <= y.max())
            boxed &= (self.group == bulge) | (self.bulges[self.group] == 0)
            members = np.unique(owner[self.group[boxed]])
            owner[np.isin(owner, members)] = members[sizes[members].argmax()]
        owners, renumbered = np.unique(owner, return_inverse=True)
        scores = group_maxima(self.scores, renumbered, len(owners))
        return replace(
            self, group=renumbered[self.group], scores=scores, bulges=self.bulges[owners]
        )


def group_maxima(values: Array, group: Array, count: int) -> Array:
    maxima = np.full(count, -np.inf, np.float32)
    np.maximum.at(maxima, group, values.astype(np.float32))
    return maxima


def group_means(values: Array, group: Array, count: int) -> Array:
    return np.bincount(group, values, count) / np.maximum(np.bincount(group, minlength=count), 1)


def marked_suspects(strip: Strip, residual: Array, marks: Marks) -> Suspects:
    if marks.textured:
        residual, marks = _without_texture(residual, marks)
    rows, columns, cell_group, scores = _grouped_cells(marks.scores)
    # Only the part that holds suspects is blurred.
    top, left = (max(CELL * int(cells.min()) - 4, 0) for cells in (rows, columns))
    bottom, right = (CELL * int(cells.max()) + 8 for cells in (rows, columns))
    around = np.atleast_3d(cv2.blur(residual[top:bottom, left:right], (5, 5)))
    anchored = marks.scores[rows, columns] > ANCHORS
    (r, c, cell), (departure, strength, contrast) = _departures(
        residual, around, top, left, rows, columns, anchored, strip.margin, strip.rim, marks.limit
    )
    if strip.hidden is not None:
        shown = ~strip.hidden[r, c]
        r, c, cell, departure, strength, contrast = (
            each[shown] for each in (r, c, cell, departure, strength, contrast)
        )
    group, anchor = cell_group.take(cell), anchored.take(cell)
    clear = (departure > 0.6 * marks.limit) & (strength > 0.4 * marks.limit)
    level = np.maximum(group_means(departure[clear], group[clear], len(scores)), 0.8 * marks.limit)
    return Suspects(
        *strip.to_frame(r, c),
        # Flat at both ends, or the centre of a thin defect slides down into the noise.
        likeness=(departure * (2 / level).astype(np.float32).take(group) - 0.5).clip(0, 1),
        contrast=contrast,
        anchor=anchor,
        group=group,
        # Scores level off with the residual's cut-off; contrast beyond it still ranks defects.
        scores=scores if marks.textured else scores * (level / CUT_OFF / marks.limit).clip(1),
        bulges=np.zeros(len(scores)),
    )


@kernel
def _departures(
    residual: Array,
    around: Array,
    top: int,
    left: int,
    rows: Array,
    columns: Array,
    anchored: Array,
    margin: int,
    rim: int,
    limit: float,
) -> tuple[Array, Array]:
    """Of the cells' pixels that may matter: row, column and cell; departure, strength, contrast.

    Departure is measured towards the colour of the surroundings, so half of the noise cancels.
    """
    height, length, channels = residual.shape
    places = np.empty((3, CELL * CELL * len(rows)), np.int64)
    faint = channels * (0.2 * limit) ** 2  # A fainter departure is wholly like sound product.
    values, count = np.empty(places.shape, np.float32), 0
    for cell in range(len(rows)):
        first, start = CELL * rows[cell], CELL * columns[cell]
        for r in range(max(first, margin), min(first + CELL, height - margin)):
            # The rim cannot be judged, so it follows the row next to it.
            source = min(max(r, rim), height - rim - 1)
            near = min(max(source - top, 0), len(around) - 1)
            for c in range(start, min(start + CELL, length)):
                power = agreement = total = 0.0
                for channel in range(channels):
                    own = float(residual[source, c, channel]) - ZERO
                    usual = float(around[near, c - left, channel]) - ZERO
                    power, agreement, total = power + usual**2, agreement + own * usual, total + own
                if anchored[cell] or agreement * abs(agreement) > power * faint:
                    strength = np.sqrt(power / channels)
                    departure = agreement / channels / max(strength, 1e-3)
                    places[0, count], places[1, count], places[2, count] = r, c, cell
                    values[0, count], values[1, count] = departure, strength
                    values[2, count], count = total / channels, count + 1
    return places[:, :count], values[:, :count]


def _without_texture(residual: Array, marks: Marks) -> tuple[Array, Marks]:
    """Blur the texture away, and cut off the halo that wide filters give a strong defect."""
    smooth: Array = np.atleast_3d(cv2.GaussianBlur(residual, (0, 0), 1.2))
    sample = smooth[:: len(smooth) // 40 + 1, :: smooth.shape[1] // 40 + 1].astype(np.float32)
    spread = 1.48 * float(np.median(np.abs(sample - ZERO)))
    peaks = cv2.dilate(marks.scores, np.ones((HALO_CELLS, HALO_CELLS), np.uint8))
    scores = np.where(marks.scores > HALO_SHARE * peaks, marks.scores, np.float32(0))
    return smooth, replace(marks, scores=scores, limit=max(4 * spread, 8.0))


def _grouped_cells(scores: Array) -> tuple[Array, Array, Array, Array]:
    """The rows, columns and groups of the cells round each defect, and each group's score."""
    near = cv2.dilate((scores > JOINS).view(np.uint8), np.ones((3, 3), np.uint8))
    count, labels = cv2.connectedComponents(near)
    rows, columns = np.divmod(np.flatnonzero(near.view(bool)), scores.shape[1])
    label = labels[rows, columns].astype(np.intp)
    best = group_maxima(scores[rows, columns], label, count)
    over = best >= 1
    kept = over[label]
    return rows[kept], columns[kept], (np.cumsum(over) - 1)[label[kept]], best[over]
