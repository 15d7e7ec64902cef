"""The product as one rectangle, whose rows run along it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from inspector.detection.cable import SEARCH, Cable
from inspector.detection.framing import Framed
from inspector.detection.noise import Noise, noise_of
from inspector.detection.result import Array
from inspector.detection.sampling import straightened
from inspector.detection.series import median, resampled, running_line

CELL = 4  # Evidence is gathered in squares of this many pixels.


@dataclass(frozen=True)
class Strip:
    """Row r of column x is row `top[x] + r * step[x]` of the frame's view."""

    framed: Framed
    top: Array
    step: Array
    rows: int
    rims: tuple[int, int] = (0, 0)
    """Rows on each side that hold too much backdrop to be judged."""
    cable: Cable | None = None

    @classmethod
    def of_surface(cls, framed: Framed) -> "Strip":
        rows, length = framed.view.shape[:2]
        return cls(framed, np.zeros(length), np.ones(length), rows)

    @classmethod
    def of_cable(cls, framed: Framed, cable: Cable) -> "Strip":
        """From edge to edge in equal steps, so that one row holds one part of the shading."""
        columns = np.arange(framed.view.shape[1])
        upper, lower = (resampled(columns, cable.along, edge) for edge in cable.edges)
        rows = int(median(cable.edges[1] - cable.edges[0])) + 1
        step = np.maximum(lower - upper, 1) / rows
        first, last = (min(int(look.width / 2) + 2, rows // 3) for look in cable.looks)
        return cls(framed, upper + step / 2, step, rows, (first, last), cable)

    @property
    def length(self) -> int:
        return len(self.top)

    @property
    def face(self) -> slice:
        return slice(self.rims[0], self.rows - self.rims[1])

    @cached_property
    def grey(self) -> Array:
        """Rows x length, 8-bit."""
        pixels, first = self._surroundings(self.framed.pixels)
        colour = pixels.shape[2] == 3
        return self._straightened(
            cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if colour else pixels[:, :, 0], first
        )

    @cached_property
    def noise(self) -> Noise:
        return noise_of(self.grey[self.face])

    def colours(self) -> Array:
        """Rows x length x the frame's own channels."""
        if self.cable is None:
            return self.framed.pixels
        pixels, first = self._surroundings(self.framed.pixels)
        return np.atleast_3d(
            cv2.merge([self._straightened(each, first) for each in cv2.split(pixels)])
        )

    @cached_property
    def hidden(self) -> Array | None:
        """Rows x length: True where a pixel is outside the frame, ignored, or in a gross fault."""
        hidden = None
        if self.framed.ignored is not None:
            hidden = self._straightened(*self._surroundings(self.framed.ignored.view(np.uint8))) > 0
        if (cable := self.cable) is None:
            return hidden
        gross = cable.broken | (np.abs(cable.diameters - cable.diameter) > SEARCH * cable.diameter)
        if (cable.in_view & ~gross).all():
            return hidden
        # Without either edge nothing says where the cable is.
        gross |= (
            ~cable.in_view & (cable.edges[0] > 1) & (cable.edges[1] < len(self.framed.view) - 2)
        )
        across = self.top + np.arange(self.rows)[:, None] * self.step
        missing = (across < 0) | (across > len(self.framed.view) - 1)
        missing[:, gross[np.arange(self.length) * len(gross) // self.length]] = True
        return missing if hidden is None else hidden | missing

    def widened(self, margin: int) -> "Strip":
        """With `margin` rows of backdrop on each side, and unstretched where the cable narrows."""
        centre = self.top + self.step * (self.rows - 1) / 2
        steady = running_line(centre, np.ones(self.length, bool), float(self.rows))
        top = steady - (self.rows - 1) / 2 - margin
        return replace(self, top=top, step=np.ones(self.length), rows=self.rows + 2 * margin)

    def alone(self) -> "Strip":
        """Without the rest of the frame, for keeping. Its places in the frame are lost."""
        framed = self.framed
        around = self.widened(self.rows) if self.cable else self
        pixels, first = around._surroundings(framed.pixels)
        ignored = None if framed.ignored is None else around._surroundings(framed.ignored)[0]
        cable = self.cable and replace(self.cable, edges=self.cable.edges - first)
        return replace(
            self,
            framed=replace(framed, pixels=pixels, ignored=ignored),
            top=self.top - first,
            cable=cable,
        )

    def corners(self) -> tuple[int, int, int, int]:
        """The least x and y of its pixels in the frame, and the greatest."""
        breadth = len(self.framed.view)
        first, last = (
            max(int(self.top.min()), 0),
            min(int((self.top + (self.rows - 1) * self.step).max()), breadth - 1),
        )
        return (*self.framed.to_frame(0, first), *self.framed.to_frame(self.length - 1, last))

    def to_frame(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The x and y that these pixels came from."""
        across = (self.top[columns] + rows * self.step[columns] + 0.5).astype(np.int64)
        return self.framed.to_frame(columns, across.clip(0, len(self.framed.view) - 1))

    def _surroundings(self, picture: Array) -> tuple[Array, int]:
        """The part of a picture that the product passes through, and its first row in the view."""
        if self.cable is None:
            return picture, 0
        turned = self.framed.turned
        first, last = max(int(self.top.min()), 0), int((self.top + self.rows * self.step).max()) + 1
        return turned(turned(picture)[first : max(last, first + 1)]), first

    def _straightened(self, plane: Array, first: int) -> Array:
        level = cv2.transpose(plane) if self.framed.upright else np.ascontiguousarray(plane)
        return straightened(level, self.top - first, self.step, self.rows) if self.cable else level
