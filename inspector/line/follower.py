"""Following the product: each frame to its reel and its metre."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from inspector.config.line import LineSettings
from inspector.detection.result import Verdict
from inspector.line.coverage import Coverage, Hole
from inspector.line.geometry import Size, Span
from inspector.line.ledger import Ledger
from inspector.line.odometer import quality_on_reel
from inspector.line.position import Fix
from inspector.line.reels import Reel
from inspector.line.sweep import Sweep
from inspector.line.tracker import Sighting, Track, Tracker
from inspector.messages import Alert, GapCause, Result


class Metres(NamedTuple):
    inspected: float
    missed: float
    affected: float


class Review(NamedTuple):
    result: Result
    """With its reel and position."""
    alerts: list[Alert]


class Miss(NamedTuple):
    camera: str
    reel: str
    hole: Hole
    """With its span in the reel's metres."""


class Follower:
    """For one thread at a time, which shows it each camera's frames in order."""

    def __init__(
        self,
        line: LineSettings,
        ledger: Ledger,
        live_cameras: Collection[str],
        is_known_reel: Callable[[str], bool],
        now: float,
    ) -> None:
        self.ledger = ledger
        self._line = line
        self._live_cameras = live_cameras
        self._is_known_reel = is_known_reel
        self._heard_at = dict.fromkeys(ledger.optics, now)
        self._misses: list[Miss] = []
        self.totals = dict.fromkeys(ledger.optics, Metres(0, 0, 0))
        """Since this object was made."""

    def start_reel(self, reel_id: str, at: float) -> None:
        for reel in self.ledger.book.start(reel_id, at, self._is_known_reel):
            self.ledger.touch_reel(reel)

    def end_reel(self, at: float) -> None:
        self.ledger.touch_reel(self.ledger.book.end(at))

    def reel_at(self, at: float) -> Reel:
        return self.ledger.book.at(at, self._is_known_reel)

    def note_outage(self, camera: str, cause: GapCause, since: float) -> None:
        outages = self.ledger.odometers[camera].outages
        if not outages or outages[-1][1] != cause:
            outages.append((since, cause))

    def take_misses(self) -> list[Miss]:
        misses, self._misses = self._misses, []
        return misses

    def review(self, result: Result, size: Size | None, lost_before: int, now: float) -> Review:
        """`size` is None for a frame that could not be decoded."""
        camera, at = result.camera, result.captured_at.timestamp()
        odometer, optics = self.ledger.odometers[camera], self.ledger.optics[camera]
        self._heard_at[camera] = now
        reel = self.reel_at(at)
        odometer.size = size or odometer.size
        if odometer.reel != reel.id:
            self._cross_over(camera, reel, at)
        outage = odometer.take_outage(self._line, at, live=camera in self._live_cameras)
        sweep = self._sweep(reel, camera, at)
        odometer.frames += lost_before
        fix = self._fix(camera, at)
        odometer.frames += 1
        odometer.at, odometer.reel = at, reel.id
        reel.complete = sweep.closed = False  # A late file brings a new summary.

        coverage, before = sweep.coverage, _metres(sweep)
        dropped = GapCause.FRAMES_DROPPED if lost_before else None
        coverage.trouble = outage or dropped or coverage.trouble
        view = optics.field(odometer.size)[0].moved(fix.metres)
        inspected = result.verdict is not Verdict.NOT_INSPECTED
        self._note_hole(sweep, coverage.advance(fix, at, view, inspected=inspected))
        sweep.frames += 1
        result = self._placed(result, sweep)
        news = sweep.inspect(result, optics, odometer.size) if inspected else None
        self._account(reel, sweep, before, view.end)
        self.ledger.touch(sweep, news)
        begun = news.begun if news else []
        return Review(result, [self._alert(result, sweep, *each) for each in begun])

    def settle(self, now: float, busy: Collection[str] = (), *, closing: bool = False) -> None:
        """End what no frame will add to. `busy` cameras have frames in the queue."""
        wait_s = self._line.summary_wait_s
        self._heard_at |= dict.fromkeys(busy, now)
        silent = {camera for camera, at in self._heard_at.items() if now - at > wait_s}
        for sweep in self.ledger.sweeps.values():
            if (closing or sweep.camera in silent) and (news := sweep.tracker.end_all()).ended:
                self.ledger.touch(sweep, news)
        for reel in list(self.ledger.book.reels):
            if reel.ended_at is None or reel.complete:
                continue
            given_up = silent if now - reel.ended_at > wait_s else set()
            odometers = self.ledger.odometers.items()
            done = [
                name for name, each in odometers if each.at >= reel.ended_at or name in given_up
            ]
            for camera in done:
                self._close(reel, camera, reel.ended_at)
            if len(done) == len(odometers):
                self.ledger.summarise(reel, reel.ended_at)

    def _cross_over(self, camera: str, reel: Reel, at: float) -> None:
        """An outage that spans a reel change must show on both reels."""
        for earlier in self.ledger.book.reels:
            if earlier.ended_at is not None and earlier.ended_at <= at and not earlier.complete:
                self._close(earlier, camera, earlier.ended_at)
        if reel.started_at < at:
            self._sweep(reel, camera, at)

    def _fix(self, camera: str, at: float) -> Fix:
        return self.ledger.odometers[camera].fix(self._line, self.ledger.log, at)

    def _sweep(self, reel: Reel, camera: str, at: float) -> Sweep:
        """The camera's sweep of the reel, begun with a frame at this time if it is new."""
        odometer = self.ledger.odometers[camera]
        if sweep := self.ledger.sweeps.get((reel.id, camera)):
            if not sweep.frames and self._line.advance_mm:  # Its first frame is still 0.
                first = self._fix(camera, at)._replace(breaks=sweep.origin.breaks)
                sweep.origin = sweep.coverage.fix = first
            return sweep
        first, start = self._fix(camera, at), self._fix(camera, reel.started_at)
        reel.origin = reel.origin or first
        # Counted frames tell nothing of another camera's.
        origin = first if self._line.advance_mm else reel.origin
        if not self._line.topic:
            origin = origin._replace(breaks=first.breaks)
        view = self.ledger.optics[camera].field(odometer.size)[0]
        # What was in view as the reel began is no miss, unless the first frame was late.
        lead_m = first.distance_from(start)
        on_time = lead_m is not None and lead_m <= view.length
        frontier = view.start + (first if on_time else start).metres
        coverage = Coverage(start, reel.started_at, view.moved(start.metres), frontier, frontier)
        coverage.trouble = None if on_time or first.guessed else GapCause.NO_FRAMES
        tracker = Tracker(self._line.tolerance_mm / 1000, self._line.repeat_m)
        sweep = self.ledger.sweeps[reel.id, camera] = Sweep(
            reel.id, camera, origin, coverage, tracker
        )
        if earlier := self.ledger.sweeps.get((odometer.reel or "", camera)):
            tracker.tracks = earlier.tracker.inheritance()
            sweep.marks = replace(
                earlier.marks, spots=[replace(each) for each in earlier.marks.spots]
            )
        return sweep

    def _close(self, reel: Reel, camera: str, ended_at: float) -> None:
        sweep = self.ledger.sweeps.get((reel.id, camera)) or self._sweep(
            reel, camera, reel.started_at
        )
        if sweep.closed:
            return
        sweep.closed = True
        coverage, before = sweep.coverage, _metres(sweep)
        outages = [
            cause for since, cause in self.ledger.odometers[camera].outages if since < ended_at
        ]
        fix = self._fix(camera, ended_at)
        if self._line.advance_mm:
            unseen = not sweep.frames or (bool(outages) and camera in self._live_cameras)
            fix = coverage.fix._replace(guessed=unseen)
        reach = coverage.view.start + fix.metres - coverage.fix.metres
        if coverage.trouble is GapCause.NOT_INSPECTED:
            reach = max(reach, coverage.view.end)
        absent = None if sweep.frames else GapCause.NO_FRAMES
        coverage.trouble = outages[0] if outages else coverage.trouble or absent
        self._note_hole(sweep, coverage.miss_until(fix, ended_at, reach))
        self._account(reel, sweep, before, reach)
        self.ledger.touch(sweep, sweep.tracker.end_all())

    def _note_hole(self, sweep: Sweep, hole: Hole | None) -> None:
        if hole:
            span = Span(*map(sweep.on_reel, hole.span)) if hole.span else None
            self._misses.append(Miss(sweep.camera, sweep.reel, replace(hole, span=span)))

    def _account(self, reel: Reel, sweep: Sweep, before: Metres, reach: float) -> None:
        steps = zip(self.totals[sweep.camera], _metres(sweep), before, strict=True)
        self.totals[sweep.camera] = Metres(*(total + (new - old) for total, new, old in steps))
        reel.length_m = max(reel.length_m, sweep.on_reel(reach))
        self.ledger.touch_reel(reel)

    def _placed(self, result: Result, sweep: Sweep) -> Result:
        optics, coverage = self.ledger.optics[result.camera], sweep.coverage
        update: dict[str, object] = {
            "reel": sweep.reel,
            "position_m": sweep.on_reel(coverage.view.centre),
            "position_quality": quality_on_reel(self._line, coverage.fix, sweep.origin),
        }
        if result.diameter_px:
            update["diameter_mm"] = round(result.diameter_px * optics.mm_per_px, 3)
        if (score := optics.diameter_score(result)) > 1:
            update |= {"verdict": Verdict.DEFECT, "score": max(score, result.score or 0)}
        return result.model_copy(update=update)

    def _alert(self, result: Result, sweep: Sweep, track: Track, sighting: Sighting) -> Alert:
        own = {"id", "kind", "score", "position_m", "length_mm", "width_mm"}
        update = sweep.defect(track).model_dump(include=own)
        if region := sighting.region:
            area = region.area_px * self.ledger.optics[result.camera].mm_per_px ** 2
            update |= {"regions": (region,), "area_mm2": round(area, 3)}
        return Alert.about(result).model_copy(update=update)


def _metres(sweep: Sweep) -> Metres:
    return Metres(sweep.coverage.inspected_m, sweep.coverage.missed_m, sweep.coverage.affected_m)
