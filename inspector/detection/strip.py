"""The product's pixels as one rectangle, whose rows run along it."""

from dataclasses import dataclass

import numpy as np

from inspector.detection.cable import Cable
from inspector.detection.result import Array
from inspector.detection.sampling import Axes


@dataclass(frozen=True)
class Strip:
    pixels: Array
    """Rows x length x channels, 8-bit."""
    hidden: Array | None
    """Rows x length: True where a pixel is outside the frame or to be ignored."""
    cable: Cable | None = None
    margin: int = 0
    """Rows of backdrop on each side of a cable."""

    @classmethod
    def of_cable(cls, cable: Cable, ignored: Array | None) -> "Strip":
        """From edge to edge in equal steps, so that one row holds one part of the shading."""
        upper, lower = cable.edges_per_pixel
        width = lower - upper
        inner = int(min(width.max(), 1.5 * np.median(width))) + 1
        margin = 3 + inner // 100
        step = width / inner
        top, rows = upper + (0.5 - margin) * step, inner + 2 * margin
        hidden = None
        if upper.min() < 0 or lower.max() > cable.axes.breadth - 1:
            across = top + np.arange(rows)[:, None] * step
            hidden = (across < -0.5) | (across >= cable.axes.breadth - 0.5)
        if ignored is not None:
            marked = Axes(ignored.view(np.uint8)[:, :, None], cable.axes.upright)
            covered = marked.straightened(top, step, rows)[:, :, 0] > 0
            hidden = covered if hidden is None else hidden | covered
        return cls(cable.axes.straightened(top, step, rows), hidden, cable, margin)

    @property
    def rim(self) -> int:
        """Rows on each side that hold backdrop, or too much of it to be judged."""
        return self.margin + 2 if self.cable else 0

    def to_frame(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The x and y that these pixels came from."""
        if self.cable is None:
            return columns, rows
        upper, lower = self.cable.edges_per_pixel[:, columns]
        share = (rows + 0.5 - self.margin) / (len(self.pixels) - 2 * self.margin)
        across = (upper + share * (lower - upper) + 0.5).astype(np.int64)
        return self.cable.axes.to_frame(columns, across.clip(0, self.cable.axes.breadth - 1))
