"""Where one camera's frames lie, whatever tells the line's travel."""

from dataclasses import dataclass

from inspector.config.line import LineSettings
from inspector.line.geometry import Size
from inspector.line.position import Fix, PositionLog
from inspector.messages import PositionQuality


@dataclass
class Odometer:
    frames: int = 0
    breaks: int = 0
    at: float = 0.0
    size: Size = (0, 0)
    reel: str | None = None
    """Like `at` and `size`, that of the latest frame."""

    def fix(self, line: LineSettings, log: PositionLog, at: float) -> Fix:
        if line.advance_mm:
            return Fix(self.frames * line.advance_mm / 1000, "measured", self.breaks)
        if line.speed_m_min:
            return Fix(at * line.speed_m_min / 60, "estimated", self.breaks)
        return log.fix(at)

    def lose_track(self) -> None:
        self.breaks += 1

    def count_frame(
        self, line: LineSettings, log: PositionLog, at: float, lost: int, reel: str, size: Size
    ) -> Fix:
        self.frames += lost
        fix = self.fix(line, log, at)
        self.frames, self.at, self.reel, self.size = self.frames + 1, at, reel, size
        return fix


def quality_on_reel(line: LineSettings, fix: Fix, origin: Fix) -> PositionQuality:
    """Once track was lost, the rest of the reel is in doubt."""
    if "unknown" in (fix.quality, origin.quality):
        return "unknown"
    if fix.breaks != origin.breaks or origin.guessed:
        return "estimated" if line.topic else "unknown"
    return fix.quality
