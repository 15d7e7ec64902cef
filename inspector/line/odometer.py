"""Where one camera's frames lie, whatever tells the line's travel."""

from dataclasses import dataclass, field

from inspector.config.line import LineSettings
from inspector.line.geometry import Size
from inspector.line.position import Fix, PositionLog
from inspector.messages import GapCause, PositionQuality


@dataclass
class Odometer:
    frames: int = 0
    breaks: int = 0
    at: float = 0.0
    size: Size = (0, 0)
    reel: str | None = None
    """Like `at` and `size`, that of the latest frame."""
    outages: list[tuple[float, GapCause]] = field(default_factory=list)
    """Those that no frame has followed yet."""

    def fix(self, line: LineSettings, log: PositionLog, at: float) -> Fix:
        if line.advance_mm:
            return Fix(self.frames * line.advance_mm / 1000, "measured", self.breaks)
        if line.speed_m_min:
            return Fix(at * line.speed_m_min / 60, "estimated", self.breaks)
        return log.fix(at)

    def take_outage(self, line: LineSettings, before: float, *, live: bool) -> GapCause | None:
        """The first outage since the last frame. News of one overtakes the frames in the queue."""
        causes = [cause for since, cause in self.outages if since < before - 1e-5]
        self.outages = self.outages[len(causes) :]
        if live and causes and (line.advance_mm or GapCause.DAEMON_DOWN in causes):
            self.breaks += 1
        return causes[0] if causes else None


def quality_on_reel(line: LineSettings, fix: Fix, origin: Fix) -> PositionQuality:
    """Once track was lost, the rest of the reel is in doubt."""
    if "unknown" in (fix.quality, origin.quality):
        return "unknown"
    if fix.breaks != origin.breaks or origin.guessed:
        return "estimated" if line.topic else "unknown"
    return fix.quality
