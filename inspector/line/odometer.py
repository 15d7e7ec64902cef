"""Where one camera's frames lie, whatever tells the line's travel."""

import math
from dataclasses import dataclass

from inspector.config.line import LineSettings
from inspector.detection.result import Box
from inspector.line.geometry import Size
from inspector.line.position import Fix, allowed_error
from inspector.messages import PositionQuality

STILL_M = 1e-4
CATCH_UP = 0.1
"""Of each frame's advance: how fast a position may close in on a coarse counter."""


@dataclass
class Odometer:
    frames: int = 0
    breaks: int = 0
    """Outages of its own, which matter where no PLC counts meanwhile."""
    stalls: int = 0
    """How often the PLC's count proved wrong."""
    stuck_at: float | None = None
    """The metres that the PLC kept to while the pictures moved."""
    at: float = 0.0
    metres: float = 0.0
    size: Size = (0, 0)
    area: Box | None = None
    reel: str | None = None
    """Like the four above, that of the latest frame."""

    def own_fix(self, line: LineSettings, common: Fix) -> Fix:
        """From the fix that all cameras share."""
        if line.advance_mm:
            return Fix(self.frames * line.advance_mm / 1000, "measured", self.breaks)
        fix = common._replace(breaks=common.breaks + (self.stalls if line.topic else self.breaks))
        return fix._replace(quality="unknown", guessed=True) if self.is_stuck(fix) else fix

    def is_stuck(self, fix: Fix) -> bool:
        return self.stuck_at is not None and abs(fix.metres - self.stuck_at) < STILL_M

    def lose_track(self) -> None:
        self.breaks += 1

    def distrust(self, metres: float | None) -> None:
        self.stalls, self.stuck_at = self.stalls + 1, metres

    def skip(self, frames: int) -> None:
        self.frames += frames

    def smoothed(self, fix: Fix, at: float, step_m: float) -> Fix | None:
        """Without the jerks of a coarse counter. None if it is too far off to catch up."""
        advance = fix.speed * (at - self.at)
        off, most = fix.metres - self.metres - advance, CATCH_UP * abs(advance)
        if abs(off) > 2 * step_m:
            return None
        return fix._replace(metres=self.metres + advance + math.copysign(min(abs(off), most), off))

    def count_frame(self, fix: Fix, at: float, reel: str) -> None:
        self.frames, self.at, self.metres, self.reel = self.frames + 1, at, fix.metres, reel

    def note_view(self, size: Size | None, area: Box | None) -> None:
        self.size, self.area = size or self.size, area or self.area

    def move_to(self, reel: str) -> None:
        self.reel = reel


def quality_on_reel(line: LineSettings, fix: Fix, origin: Fix) -> PositionQuality:
    """Once track was lost, the rest of the reel is in doubt."""
    if "unknown" in (fix.quality, origin.quality):
        return "unknown"
    if fix.breaks != origin.breaks or origin.guessed:
        return "estimated" if line.topic else "unknown"
    is_sure = all(each.error <= allowed_error(line, each.speed) for each in (fix, origin))
    return fix.quality if is_sure else "estimated"
