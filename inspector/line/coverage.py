"""Which metres of one reel one camera inspected, and which it missed."""

from dataclasses import dataclass

from inspector.line.geometry import Span, length_beyond
from inspector.line.position import Fix
from inspector.messages import GapCause

LEAST_HOLE_M = 0.0001
LATE_FACTOR = 3
"""A frame this many usual intervals after the last is late, and the line's speed not to blame."""


@dataclass
class Hole:
    cause: GapCause
    since: float
    until: float
    span: Span | None = None
    """On the odometer. None, like `length`, when unknown."""
    length: float | None = None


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
    trouble: GapCause | None = None
    """What has kept product from being inspected since the last inspected frame."""
    inspected_m: float = 0.0
    missed_m: float = 0.0
    affected_m: float = 0.0
    stretch: Hole | None = None
    """The latest run of holes."""
    stretches: int = 0
    unmeasured: int = 0

    @classmethod
    def begun(cls, start: Fix, at: float, first: Fix, view: Span) -> "Coverage":
        """What was in view as the reel began is no miss, unless the first frame was late."""
        lead_m = first.distance_from(start)
        on_time = lead_m is not None and lead_m <= view.length
        frontier = view.start + (first if on_time else start).metres
        trouble = None if on_time or first.guessed else GapCause.NO_FRAMES
        return cls(start, at, view.moved(start.metres), frontier, frontier, trouble=trouble)

    def restart_at(self, fix: Fix, view: Span) -> None:
        self.fix, self.view, self.frontier, self.affected_to = fix, view, view.start, view.start

    def advance(
        self, fix: Fix, at: float, view: Span, trouble: GapCause | None, *, inspected: bool
    ) -> Hole | None:
        """Take in a frame. Gives what was missed just before it."""
        self.trouble = trouble or self.trouble
        hole = self._miss_until(fix, at, view.start)
        if inspected and not fix.guessed:
            fresh, self.frontier = length_beyond([view], self.frontier)
            self.inspected_m += fresh
        self.trouble = None if inspected else GapCause.NOT_INSPECTED
        self.interval_s = at - self.at or None
        self.fix, self.at, self.view = fix, at, view
        return hole

    def affect(self, spans: list[Span]) -> None:
        if not self.fix.guessed:
            fresh, self.affected_to = length_beyond(spans, self.affected_to)
            self.affected_m += fresh

    def finish(
        self, fix: Fix, at: float, outage: GapCause | None, otherwise: GapCause | None
    ) -> Hole | None:
        """At the reel's end."""
        metres = self.view.start + fix.metres - self.fix.metres
        if self.trouble is GapCause.NOT_INSPECTED:
            metres = max(metres, self.view.end)
        self.trouble = outage or self.trouble or otherwise
        return self._miss_until(fix, at, metres)

    def _miss_until(self, fix: Fix, at: float, metres: float) -> Hole | None:
        if fix.distance_from(self.fix) is None:
            hole = Hole(self.trouble or GapCause.POSITION_UNKNOWN, self.at, at)
            self.frontier = self.affected_to = metres
        elif metres - self.frontier > LEAST_HOLE_M:
            span = Span(self.frontier, metres)
            hole = Hole(self.trouble or self._blame(at), self.at, at, span, span.length)
            self.missed_m += span.length
            self.frontier = metres
        else:
            return None
        self._add_to_stretch(hole)
        return hole

    def _blame(self, at: float) -> GapCause:
        on_time = at - self.at <= LATE_FACTOR * (self.interval_s or 1.0)
        return GapCause.TOO_FAST if on_time else GapCause.NO_FRAMES

    def _add_to_stretch(self, hole: Hole) -> None:
        """A line that is too fast leaves a hole at every frame, and they make one stretch."""
        last = self.stretch
        if last and last.cause == hole.cause:
            if last.span and hole.span and hole.span.overlap(last.span) > -2 * self.view.length:
                last.until, last.span = hole.until, last.span.joined(hole.span)
                last.length = (last.length or 0) + hole.span.length
                return
            if not (last.span or hole.span) and last.until == hole.since:
                last.until = hole.until
                return
        self.stretch = Hole(**vars(hole))
        self.stretches += 1
        self.unmeasured += hole.span is None
