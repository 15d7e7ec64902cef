"""Which metres of one reel one camera inspected, and which it missed."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from inspector.line.geometry import Span, length_beyond
from inspector.line.position import Fix
from inspector.messages import GapCause

LEAST_HOLE_M = 0.0001
SAME_REASON = 20
"""Characters. What follows may be a figure that varies."""


class Trouble(NamedTuple):
    cause: GapCause
    reason: str


TOO_FAST = Trouble(GapCause.TOO_FAST, "the line moves further between frames than the camera sees")
NO_FRAMES = Trouble(GapCause.NO_FRAMES, "the line moved on, and no frame came")
NO_READING = Trouble(GapCause.POSITION_UNKNOWN, "no usable reading of the line's speed or length")
STUCK = Trouble(
    GapCause.POSITION_UNKNOWN, "the PLC says that the line stands, but the pictures move"
)


@dataclass
class Hole:
    cause: GapCause
    since: float
    until: float
    span: Span | None = None
    """On the odometer. None, like `length`, when unknown."""
    length: float | None = None
    reason: str = ""
    about: Span | None = None
    """For an unknown one: from the last metre that was seen to the next, as far as was counted."""


@dataclass
class Coverage:
    fix: Fix
    """At the latest frame, as are `at` and `view`."""
    at: float
    view: Span
    frontier: float
    """All before it is accounted for."""
    affected_to: float
    interval_s: float | None = None
    """The usual one between frames."""
    trouble: GapCause | None = None
    reason: str = ""
    """What has kept product from being inspected since the last inspected frame."""
    inspected_m: float = 0.0
    missed_m: float = 0.0
    affected_m: float = 0.0
    stretch: Hole | None = None
    """The latest run of holes."""
    stretches: int = 0
    unmeasured: int = 0

    @classmethod
    def begun(cls, start: Fix, at: float, origin: Fix, view: Span, trouble: Trouble | None) -> Self:
        frontier = view.start + origin.metres
        coverage = cls(start, at, view.moved(start.metres), frontier, frontier)
        coverage._note(trouble)
        return coverage

    def restart_at(self, fix: Fix, view: Span) -> None:
        self.fix, self.view, self.frontier, self.affected_to = fix, view, view.start, view.start

    def advance(
        self, fix: Fix, at: float, view: Span, trouble: Trouble | None, refusal: str | None
    ) -> Hole | None:
        """Take in a frame, with why it was not inspected. Gives what was missed just before it."""
        had_frames = bool(self.inspected_m)
        self._note(trouble)
        # Frames that overlap at the line's speed miss nothing, however their positions jerk.
        error = fix.error + self.fix.error
        speed = min(abs(fix.speed), abs(self.fix.speed)) if error > view.length else abs(fix.speed)
        overlaps = speed * (at - self.at) <= view.length and not self.trouble
        hole = self._miss_until(fix, at, view.start, error if overlaps else 0)
        if refusal is None and not fix.guessed:
            self.inspected_m += max(view.end - self.frontier, 0)
            self.frontier = max(self.frontier, view.end)
        self.trouble, self.reason = (GapCause.NOT_INSPECTED, refusal) if refusal else (None, "")
        if (interval := at - self.at) > 0 and had_frames:
            usual = self.interval_s or interval
            self.interval_s = min(max(interval, usual / 1.2), usual * 1.2)
        self.fix, self.at, self.view = fix, at, view
        return hole

    def affect(self, spans: list[Span]) -> None:
        if not self.fix.guessed:
            fresh, self.affected_to = length_beyond(spans, self.affected_to)
            self.affected_m += fresh

    def finish(self, fix: Fix, at: float, outage: Trouble | None) -> Hole | None:
        """At the reel's end."""
        metres = self.view.start + fix.metres - self.fix.metres
        if self.trouble is GapCause.NOT_INSPECTED:
            metres = max(metres, self.view.end)
        self._note(outage)
        return self._miss_until(fix, at, metres, 0 if self.trouble else fix.error + self.fix.error)

    def miss(self, span: Span, at: float) -> Hole:
        """What other cameras counted beyond this one's last frame."""
        cause, reason = (self.trouble, self.reason) if self.trouble else NO_FRAMES
        self.missed_m, self.frontier = self.missed_m + span.length, span.end
        return self._add_to_stretch(Hole(cause, self.at, at, span, span.length, reason))

    def split(self, cut: float, missed_m: float, unknown_m: float, affected_m: float) -> Self:
        """Give up all from `cut` on, of which so much was missed, unknown and affected."""
        seen = min(max(self.frontier - cut - missed_m - unknown_m, 0), self.inspected_m)
        later = replace(self, inspected_m=seen, missed_m=missed_m, affected_m=affected_m)
        later.frontier, later.stretch, self.stretch = max(self.frontier, cut), None, None
        self.inspected_m -= seen
        self.missed_m, self.affected_m = (
            max(self.missed_m - missed_m, 0),
            max(self.affected_m - affected_m, 0),
        )
        self.frontier, back = min(self.frontier, cut), min(cut - self.view.start, 0)
        self.fix, self.view = (
            self.fix._replace(metres=self.fix.metres + back),
            self.view.moved(back),
        )
        return later

    def recount(self, unmeasured: int) -> None:
        self.unmeasured = unmeasured

    def _note(self, trouble: Trouble | None) -> None:
        if trouble:
            self.trouble, self.reason = trouble

    def _miss_until(self, fix: Fix, at: float, metres: float, slack: float) -> Hole | None:
        known = Trouble(self.trouble, self.reason) if self.trouble else None
        span = Span(self.frontier, max(metres, self.frontier))
        if fix.distance_from(self.fix) is None:
            cause, reason = known or NO_READING
            hole = Hole(cause, self.at, at, None, None, reason, span)
            if not fix.guessed:
                self.frontier = self.affected_to = span.end
        elif span.length > LEAST_HOLE_M + slack:
            cause, reason = known or self._blame(fix, at)
            hole = Hole(cause, self.at, at, span, span.length, reason)
            self.missed_m, self.frontier = self.missed_m + span.length, span.end
        else:
            return None
        return self._add_to_stretch(hole)

    def _blame(self, fix: Fix, at: float) -> Trouble:
        """The line is too fast only if frames at their usual rate would not have kept up."""
        if not (fix.speed or self.fix.speed or fix.error):  # The frames are counted, not timed.
            return TOO_FAST
        seconds = max(at - self.at, 1e-6)
        usual_s = self.interval_s or min(seconds, 1.0)
        usual_m = (fix.metres - self.fix.metres) * usual_s / seconds
        return NO_FRAMES if seconds > 3 * usual_s or usual_m < 0.9 * self.view.length else TOO_FAST

    def _add_to_stretch(self, hole: Hole) -> Hole:
        """A line that is too fast leaves a hole at every frame, and they make one stretch."""
        last = self.stretch
        if last and (last.cause, last.reason[:SAME_REASON]) == (
            hole.cause,
            hole.reason[:SAME_REASON],
        ):
            if last.span and hole.span and hole.span.overlap(last.span) > -2 * self.view.length:
                last.until, last.span = hole.until, last.span.joined(hole.span)
                last.length = (last.length or 0) + hole.span.length
                return hole
            if not (last.span or hole.span) and last.until == hole.since:
                last.until, last.about = hole.until, hole.about
                return hole
        self.stretch = replace(hole)
        self.stretches += 1
        self.unmeasured += hole.span is None
        return hole
