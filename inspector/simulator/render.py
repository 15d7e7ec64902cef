"""Draws one frame, and the truth about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.camera import expose
from inspector.simulator.flaws import Flaw, Growth, Mark, Swelling
from inspector.simulator.jacket import draw_water, jacket_colours, strand_relief
from inspector.simulator.legend import Legend
from inspector.simulator.look import Floats, as_planes, grey_of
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
    """255 on the defects. For the outline: between the sound one and the real one."""
    defects: tuple[Defect, ...]
    pattern: NDArray[np.uint8]
    """255 on print, stripe and water, which are sound."""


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
    canvas.draw_product(swellings, legends)
    if stage.look.water:
        draw_water(rng, stage.look.water, canvas.planes, canvas.pattern, canvas.edges)
    truths = [canvas.add(flaw) for flaw in flaws]

    planes, pattern = canvas.planes, canvas.pattern
    if stage.look.upright:
        pattern = np.ascontiguousarray(np.rot90(pattern, -1))
        planes = np.stack([cv2.rotate(plane, cv2.ROTATE_90_CLOCKWISE) for plane in planes])
        truths = [(columns, stage.breadth - 1 - rows) for rows, columns in truths]
    mask = np.zeros(planes.shape[1:], np.uint8)
    defects = []
    for flaw, (rows, columns) in zip(flaws, truths, strict=True):
        if rows.size:
            mask[rows, columns] = 255
            x, y, width, height = cv2.boundingRect(np.column_stack([columns, rows]).astype("i4"))
            defects.append(Defect(flaw.kind, (x, y, width, height)))
    return Sample(expose(rng, stage.look, planes), mask, tuple(defects), pattern)


class _Canvas:
    """The noiseless picture, with the product running along its rows."""

    def __init__(self, stage: Stage, offset: int, lamp: float) -> None:
        self._stage, self._offset, self._lamp = stage, offset, np.float32(lamp)
        self._along = offset + np.arange(stage.length)
        self._axis = stage.axis + np.float32(stage.wander_px) * stage.wander.at(self._along)
        # Of two cables the upper one has the flaws.
        self._axis -= np.float32(stage.look.span_px - stage.look.diameter_px) / 2
        self.edges = self._outline([])
        self.planes = stage.background * self._lamp
        self.pattern = np.zeros(self.planes.shape[1:], np.uint8)

    def draw_product(self, swellings: Sequence[Swelling], legends: Sequence[Legend]) -> None:
        stage, look = self._stage, self._stage.look
        if not stage.is_cable:
            self.planes += stage.grain_at(np.arange(stage.breadth), self._along)
            return
        self.edges = self._outline(swellings)
        cables = [self.edges]
        if look.twin_gap_px is not None:
            overlap = 0 if look.twin_gap_px else look.edge_blur_px
            cables.append(self._outline([]) + np.float32(look.span_px - look.diameter_px - overlap))
        if look.shadow:
            upper, lower = cables[-1]
            below = np.arange(stage.breadth, dtype=np.float32)[:, None] - lower
            depth = (1 - np.abs(below) / (0.3 * look.diameter_px)).clip(0) * (lower > upper)
            self.planes *= 1 - look.shadow * depth
        for edges in reversed(cables):
            self._draw_cable(edges, legends)

    def add(self, flaw: Flaw) -> Pixels:
        if isinstance(flaw, Mark):
            return self._paint(flaw)
        return self._grow(flaw) if isinstance(flaw, Growth) else self._moved_outline(flaw)

    def _draw_cable(self, edges: Floats, legends: Sequence[Legend]) -> None:
        stage, look, along = self._stage, self._stage.look, self._along
        upper, lower = edges
        first = max(0, int(upper.min() - look.edge_blur_px))
        last = min(stage.breadth, int(lower.max() + look.edge_blur_px) + 1)
        rows = np.arange(first, last)
        radius = np.maximum((lower - upper) / 2, 1e-3)
        from_axis = rows.astype(np.float32)[:, None] + 0.5 - (upper + radius)
        across = np.clip(from_axis / radius, -1, 1)
        colours, patterned = jacket_colours(look, across, along, stage.roll, legends)
        fading = 1 - look.gloss * (1 + stage.sheen.at(along)) / 2
        gloss = (0.85 + 0.15 * stage.gloss.at(along)) * fading
        body = look.lit(colours, across, gloss, look.gloss * stage.sway.at(along))
        inside = radius - np.abs(from_axis)
        if look.strands:
            relief = strand_relief(look, across, along, stage.roll)
            body *= 0.35 + 0.65 * relief
            inside -= 0.1 * radius * (1 - relief)
        body *= stage.light[first:last] * self._lamp
        body += stage.grain_at(rows, along)
        cover = np.clip(0.5 + inside / look.edge_blur_px, 0, 1) * (lower > upper)
        if look.soft_edge:
            fade = 0.3 + (radius - from_axis) / (look.soft_edge * look.diameter_px)
            dark = as_planes(look.backdrop) * stage.light[first:last] * self._lamp
            dark *= 1 - look.shadow
            body = dark + (body - dark) * np.clip(fade, 0, 1)
        band = self.planes[:, first:last]
        body -= band
        body *= cover
        band += body
        self.pattern[first:last][patterned & (cover > 0)] = 255

    def _grow(self, growth: Growth) -> Pixels:
        (rows, columns), opacity = self._placed(growth.opacity, growth.start, growth.top)
        colour = as_planes(self._stage.look.jacket, 1) * self._stage.light[rows, columns]
        shaded = colour * self._lamp * (1 - self._stage.look.shading / 4)
        under = self.planes[:, rows, columns]
        self.planes[:, rows, columns] = under + (shaded - under) * opacity
        grown = (opacity >= 0.5) & ~_between(self.edges, rows, columns)
        return rows[grown], columns[grown]

    def _paint(self, mark: Mark) -> Pixels:
        """Blend towards black or white, so that luma changes by the contrast and nothing clips."""
        (rows, columns), opacity = self._placed(mark.opacity, mark.start, mark.top)
        on_product = _between(self.edges, rows, columns)
        rows, columns, opacity = rows[on_product], columns[on_product], opacity[on_product]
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

    def _moved_outline(self, swelling: Swelling) -> Pixels:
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

    def _placed(self, stencil: Floats, start: int, top: int) -> tuple[Pixels, Floats]:
        """The pixels that a stencil covers once bent along the axis, and its opacity there."""
        across, along = np.nonzero(stencil)
        columns = along + (start - self._offset)
        seen = (columns >= 0) & (columns < self._stage.length)
        opacity, columns = stencil[across[seen], along[seen]], columns[seen]
        rows = across[seen] + top + np.rint(self._axis[columns]).astype(np.int64)
        seen = (rows >= 0) & (rows < self._stage.breadth)
        return (rows[seen], columns[seen]), opacity[seen]


def _between(
    edges: Floats, rows: NDArray[np.int64], columns: NDArray[np.int64]
) -> NDArray[np.bool_]:
    middles = rows + 0.5
    return np.asarray((middles >= edges[0, columns]) & (middles < edges[1, columns]))
