"""One endless cable that moves past the camera."""

from dataclasses import dataclass, replace

import numpy as np

from inspector.simulator.flaws import Flaw, random_flaw
from inspector.simulator.legend import FRAMES_PER_LEGEND, Legend, print_legend
from inspector.simulator.look import Look, Size
from inspector.simulator.render import Sample, render
from inspector.simulator.stage import Stage, Wave

_KINDS = ("pinhole", "scratch", "cut", "scuff", "stain", "lump", "neck")
_CONTRASTS = (60, 100)


@dataclass(frozen=True)
class PlantedDefect:
    """A defect and the stretch of cable that holds it, from the first frame's left edge."""

    kind: str
    start_px: int
    end_px: int


class Reel:
    """A horizontal cable moving left, with one clear defect in every `defect_every_px` of it.

    The cable's bends, texture, print and defects travel with it, so overlapping frames agree.
    Its tilt, the dust and the pattern of the light stay with the camera.
    """

    def __init__(
        self,
        seed: int = 0,
        size: Size = (640, 480),
        advance_px: float = 480,
        defect_every_px: int | None = 6000,
        look: Look | None = None,
    ) -> None:
        if advance_px < 0:
            raise ValueError(f"advance_px must not be negative, not {advance_px}")
        if defect_every_px is not None and defect_every_px < 1:
            raise ValueError(f"defect_every_px must be at least 1 or None, not {defect_every_px}")
        self.seed, self.size = seed, size
        self.advance_px, self.defect_every_px = advance_px, defect_every_px
        self.look = replace(look, upright=False) if look else Look(diameter_px=size[1] / 4)
        rng = np.random.default_rng(seed)
        self._stage = Stage.random(rng, self.look, size, is_cable=True)
        self._lamp = Wave.random(rng, shortest=50 * size[0])

    def frame(self, index: int) -> Sample:
        return self.at(index * self.advance_px)

    def at(self, offset_px: float) -> Sample:
        """The frame whose left edge is this far along the cable, to the nearest pixel."""
        if offset_px < 0:
            raise ValueError(f"offset_px must not be negative, not {offset_px}")
        start = round(offset_px)
        end = start + self.size[0]
        return render(
            np.random.default_rng([self.seed, start, *b"frame"]),
            self._stage,
            self._flaws(start, end),
            self._legends(start, end),
            offset=start,
            dimming=(1 + self._lamp.at(np.array([start])).item()) / 2,
        )

    def defects(self, start_px: int, end_px: int) -> list[PlantedDefect]:
        """The defects that reach into this stretch of cable, in the order they were planted."""
        return [
            PlantedDefect(flaw.kind, flaw.start, flaw.start + flaw.length)
            for flaw in self._flaws(start_px, end_px)
        ]

    def _flaws(self, start: int, end: int) -> list[Flaw]:
        spacing = self.defect_every_px
        if spacing is None:
            return []
        flaws = []
        longest = max(self.size) * 2
        for slot in range(max(0, start - longest) // spacing, end // spacing + 1):
            rng = np.random.default_rng([self.seed, slot, *b"flaw"])
            position = round((slot + rng.uniform(0.25, 0.75)) * spacing)
            if start - longest < position < end:
                kind, contrast = str(rng.choice(_KINDS)), rng.uniform(*_CONTRASTS)
                flaw = random_flaw(rng, kind, contrast, self.look.diameter_px, self.size[0])
                if position + flaw.length > start:
                    flaws.append(replace(flaw, start=position))
        return flaws

    def _legends(self, start: int, end: int) -> list[Legend]:
        if not self.look.legend:
            return []
        spacing = FRAMES_PER_LEGEND * self.size[0]
        return [
            replace(print_legend(self.look, count, self.size[0]), start=count * spacing)
            for count in range(start // spacing, end // spacing + 1)
        ]
