"""Draws one frame, and the truth about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.camera import expose
from inspector.simulator.flaws import Flaw, Mark, Swelling
from inspector.simulator.legend import Legend
from inspector.simulator.look import Floats, grey_of
from inspector.simulator.stage import Stage

Pixels = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Rows and columns."""


@dataclass(frozen=True)
class Defect:
    kind: str
    box: tuple[int, int, int, int]
    """x, y, width, height of the part in view."""


@dataclass(frozen=True, eq=False)
class Sample:
    image: NDArray[np.uint8]
    """Blue, green, red."""
    mask: NDArray[np.uint8]
    """255 on the defects. For a lump or a neck: between the sound outline and the real one."""
    defects: tuple[Defect, ...]


def render(
    rng: Generator,
    stage: Stage,
    flaws: Sequence[Flaw],
    legends: Sequence[Legend],
    *,
    offset: int = 0,
    dimming: float = 0,
) -> Sample:
    """The product from `offset` on, with the share `dimming` of the look's light drift."""
    canvas = _Canvas(stage, offset, 1 - stage.look.light_drift * dimming)
    swellings = [flaw for flaw in flaws if isinstance(flaw, Swelling)]
    canvas.draw_product(swellings)
    for legend in legends:
        canvas.print(legend)
    truths = [
        canvas.paint(flaw) if isinstance(flaw, Mark) else canvas.moved_outline(flaw)
        for flaw in flaws
    ]

    planes = canvas.planes
    if stage.look.upright:
        planes = np.stack([cv2.rotate(plane, cv2.ROTATE_90_CLOCKWISE) for plane in planes])
        truths = [(columns, stage.breadth - 1 - rows) for rows, columns in truths]
    mask = np.zeros(planes.shape[1:], np.uint8)
    defects = []
    for flaw, (rows, columns) in zip(flaws, truths, strict=True):
        if rows.size:
            mask[rows, columns] = 255
            x, y, width, height = cv2.boundingRect(np.column_stack([columns, rows]).astype("i4"))
            defects.append(Defect(flaw.kind, (x, y, width, height)))
    return Sample(expose(rng, stage.look, planes), mask, tuple(defects))


class _Canvas:
    """The noiseless picture, with the product running along its rows."""

    def __init__(self, stage: Stage, offset: int, lamp: float) -> None:
        self._stage, self._offset, self._lamp = stage, offset, np.float32(lamp)
        self._along = offset + np.arange(stage.length)
        self._axis = stage.axis + np.float32(stage.wander_px) * stage.wander.at(self._along)
        self._edges = self._outline([])
        self.planes = stage.background * self._lamp

    def draw_product(self, swellings: Sequence[Swelling]) -> None:
        stage, look = self._stage, self._stage.look
        if not stage.is_cable:
            self.planes += stage.grain_at(np.arange(stage.breadth), self._along)
            return
        upper, lower = self._edges = self._outline(swellings)
        first = max(0, int(upper.min() - look.edge_blur_px))
        last = min(stage.breadth, int(lower.max() + look.edge_blur_px) + 1)
        rows = np.arange(first, last)
        radius = (lower - upper) / 2
        from_axis = rows.astype(np.float32)[:, None] + 0.5 - (upper + radius)
        body = look.cross_section(from_axis / radius, 0.85 + 0.15 * stage.gloss.at(self._along))
        body *= stage.light[first:last] * self._lamp
        body += stage.grain_at(rows, self._along)
        band = self.planes[:, first:last]
        body -= band
        body *= np.clip(0.5 + (radius - np.abs(from_axis)) / look.edge_blur_px, 0, 1)
        band += body

    def print(self, legend: Legend) -> None:
        top = -len(legend.opacity) // 2
        (rows, columns), opacity = self._on_product(legend.opacity, legend.start, top)
        ink = 235 if grey_of(self._stage.look.jacket) < 140 else 20
        lit_ink = ink * self._stage.light[rows, columns] * self._lamp
        under = self.planes[:, rows, columns]
        self.planes[:, rows, columns] = under + (lit_ink - under) * opacity

    def paint(self, mark: Mark) -> Pixels:
        """Blend towards black or white, so that luma changes by the contrast and nothing clips."""
        (rows, columns), opacity = self._on_product(mark.opacity, mark.start, mark.top)
        under = self.planes[:, rows, columns].clip(0, 255)
        grey, contrast = grey_of(under), abs(mark.contrast)
        can_darken, can_lighten = grey >= contrast, 255 - grey >= contrast
        if can_darken.all() != can_lighten.all():
            darken = can_darken if can_darken.all() else ~can_lighten
        else:
            darken = can_darken if mark.contrast < 0 else ~can_lighten
        target = np.where(darken, np.float32(0), np.float32(255))
        share = opacity * contrast / np.abs(target - grey)
        self.planes[:, rows, columns] = under + (target - under) * share
        return rows[opacity >= 0.5], columns[opacity >= 0.5]

    def moved_outline(self, swelling: Swelling) -> Pixels:
        rows, columns = np.arange(self._stage.breadth)[:, None], np.arange(self._stage.length)
        sound, swollen = self._outline([]), self._outline([swelling])
        moved_rows, moved_columns = np.nonzero(
            _between(sound, rows, columns) ^ _between(swollen, rows, columns)
        )
        return moved_rows, moved_columns

    def _outline(self, swellings: Sequence[Swelling]) -> Floats:
        """The rows of the upper and the lower edge, in each column."""
        radii = np.full((2, self._stage.length), self._stage.product_width / 2, np.float32)
        for swelling in swellings:
            index = self._along - swelling.start
            seen = (index >= 0) & (index < swelling.length)
            radii[:, seen] += swelling.outward_px[:, index[seen]]
        return np.stack([self._axis - radii[0], self._axis + radii[1]])

    def _on_product(self, stencil: Floats, start: int, top: int) -> tuple[Pixels, Floats]:
        """The pixels that a stencil covers once bent along the axis, and its opacity there."""
        across, along = np.nonzero(stencil)
        columns = along + (start - self._offset)
        seen = (columns >= 0) & (columns < self._stage.length)
        opacity, columns = stencil[across[seen], along[seen]], columns[seen]
        rows = across[seen] + top + np.rint(self._axis[columns]).astype(np.int64)
        seen = _between(self._edges, rows, columns) & (rows >= 0) & (rows < self._stage.breadth)
        return (rows[seen], columns[seen]), opacity[seen]


def _between(
    edges: Floats, rows: NDArray[np.int64], columns: NDArray[np.int64]
) -> NDArray[np.bool_]:
    middles = rows + 0.5
    return np.asarray((middles >= edges[0, columns]) & (middles < edges[1, columns]))
