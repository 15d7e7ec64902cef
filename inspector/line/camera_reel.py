"""One camera's account of one reel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from inspector.config.line import LineSettings
from inspector.detection.result import Box, Verdict
from inspector.line.coverage import LEAST_HOLE_M, NO_FRAMES, Coverage, Hole, Trouble
from inspector.line.diameters import DiameterTrace
from inspector.line.dividing import divided
from inspector.line.geometry import Optics, Size, Span, length_beyond
from inspector.line.odometer import quality_on_reel
from inspector.line.position import Fix, allowed_error
from inspector.line.record import (
    CameraRecord,
    Metres,
    MissedStretch,
    ReelDefect,
    ReelPart,
    SettingChange,
)
from inspector.line.stationary import StationaryMarks
from inspector.line.tracker import Doubt, News, Sighting, Track, Tracker
from inspector.messages import Alert, Result, moment


class Look(NamedTuple):
    """Where a frame was taken, and which part of it was judged."""

    fix: Fix
    size: Size
    area: Box | None
    is_stuck: bool = False


@dataclass
class CameraReel:
    reel: str
    camera: str
    origin: Fix
    coverage: Coverage
    tracker: Tracker = field(default_factory=Tracker)
    marks: StationaryMarks = field(default_factory=StationaryMarks)
    diameters: DiameterTrace = field(default_factory=DiameterTrace)
    recipes: list[str] = field(default_factory=list)
    frames: int = 0
    defects: int = 0
    closed: bool = False
    setting: tuple[str | None, float | None] | None = None
    """The latest frame's recipe and sensitivity."""

    @property
    def metres(self) -> Metres:
        return Metres(self.coverage.inspected_m, self.coverage.missed_m, self.coverage.affected_m)

    @property
    def length_m(self) -> float:
        return self.on_reel(self.coverage.frontier)

    @property
    def travel_m(self) -> float:
        return self.on_reel(self.coverage.fix.metres)

    def on_reel(self, odometer: float) -> float:
        return round(odometer - self.origin.metres, 4)

    def follow(self, earlier: Self) -> None:
        """The first frame of this reel overlaps the last of the one before."""
        self.tracker, self.marks = earlier.tracker.successor(), earlier.marks.successor()

    def check_origin(self, revised: Fix) -> None:
        """Later readings may show that it was right after all, or how far it was off."""
        if not revised.guessed:
            error = abs(revised.metres - self.origin.metres) + revised.error
            self.origin = self.origin._replace(error=error)

    def add_frame(
        self,
        result: Result,
        look: Look,
        trouble: Trouble | None,
        optics: Optics,
        line: LineSettings,
    ) -> tuple[Result, Hole | None, News]:
        """Gives the result with its place, what was missed just before it, and its defects."""
        fix, at = look.fix, result.captured_at.timestamp()
        last, last_at = self.coverage.fix, self.coverage.at
        view = optics.field(look.size, look.area)[0].moved(fix.metres)
        if not self.frames and line.advance_mm:  # However late, the first frame is 0.
            self.origin = fix._replace(breaks=self.origin.breaks)
            self.coverage.restart_at(self.origin, view)
        inspected = result.verdict is not Verdict.NOT_INSPECTED
        hole = self.coverage.advance(
            fix, at, view, trouble, None if inspected else str(result.reason)
        )
        self.frames, self.closed = self.frames + 1, False  # A late file brings a new summary.
        place = {
            "reel": self.reel,
            "position_m": self.on_reel(view.centre),
            "position_quality": quality_on_reel(line, fix, self.origin),
            "diameter_mm": result.diameter_px and round(result.diameter_px * optics.mm_per_px, 3),
        }
        result = result.model_copy(update=place)
        advance = last.speed * (at - last_at)
        slack_m = min(
            fix.error + last.error, abs(advance) / 2 + abs(fix.metres - last.metres - advance)
        )
        is_rough = fix.error > allowed_error(line, fix.speed)
        doubt = Doubt(
            slack_m if slack_m > LEAST_HOLE_M else 0, fix.guessed, look.is_stuck, is_rough
        )
        return result, hole, self._see(result, look, doubt, optics, line) if inspected else News()

    def setting_change(self, result: Result) -> SettingChange | None:
        before, self.setting = self.setting, (result.recipe, result.sensitivity)
        if before == self.setting:
            return None
        return SettingChange(
            camera=self.camera,
            at=result.captured_at,
            position_m=self.on_reel(self.coverage.view.start),
            recipe=result.recipe,
            sensitivity=result.sensitivity,
        )

    def close(self, fix: Fix, at: float, outage: Trouble | None) -> tuple[Hole | None, News]:
        self.closed = True
        absent = None if self.frames else NO_FRAMES
        return self.coverage.finish(fix, at, outage or absent), self.tracker.end_all()

    def make_up(self, travel_m: float, at: float) -> Hole | None:
        """Another camera counted frames as far as `travel_m`."""
        end = self.coverage.view.end + travel_m - self.travel_m
        start = self.coverage.frontier
        return self.coverage.miss(Span(start, end), at) if end - start > LEAST_HOLE_M else None

    def draft(self) -> "CameraReel":
        """To see what closing would give."""
        coverage = replace(self.coverage, stretch=None)
        return replace(self, coverage=coverage, tracker=Tracker())

    def split(
        self, reel: str, origin: Fix, at: float, frames: int, parts: Mapping[str, ReelPart]
    ) -> tuple["CameraReel", dict[tuple[str, str], ReelPart | None], News]:
        """Hand all from `at` on to a reel that began then, at `origin`, and close.

        Gives the new account, the changes to this camera's `parts`, and the defects that end.
        """
        cut = self.coverage.view.start - self.coverage.fix.metres + origin.metres
        shift, cut_m = self.on_reel(origin.metres), self.on_reel(cut)
        kept, moved = divided(parts, moment(at), cut_m, shift)
        stretches = [each for each in moved.values() if isinstance(each, MissedStretch)]
        defects = [each for each in moved.values() if isinstance(each, ReelDefect)]
        unknown = [each.extent for each in stretches if each.length_m is None]
        coverage = self.coverage.split(
            cut,
            sum(each.length_m or 0 for each in stretches),
            sum(each.length for each in unknown if each),
            length_beyond((Span(each.start_m, each.end_m) for each in defects), -math.inf)[0],
        )
        coverage.recount(len(unknown))
        self.coverage.recount(
            sum(isinstance(p, MissedStretch) and p.length_m is None for p in kept.values())
        )
        tracker, news = self.tracker.split(moment(at))
        later = CameraReel(
            reel,
            self.camera,
            origin,
            coverage,
            tracker,
            self.marks.successor(),
            self.diameters.split(cut_m, shift),
            self.recipes[-1:],
            frames,
            len(defects),
        )
        self.frames, self.defects, self.closed = (
            self.frames - frames,
            self.defects - len(defects),
            True,
        )
        changed: dict[tuple[str, str], ReelPart | None]
        changed = {(self.reel, key): kept.get(key) for key in moved}
        return later, changed | {(reel, key): part for key, part in moved.items()}, news

    def end_defects(self) -> News:
        return self.tracker.end_all()

    def _see(
        self, result: Result, look: Look, doubt: Doubt, optics: Optics, line: LineSettings
    ) -> News:
        fix, view, sightings = self.coverage.fix, self.coverage.view, []
        for region in result.regions:
            along, across = optics.place(region.box, look.size)
            sightings.append(
                Sighting(along.moved(fix.metres), across, region.score, region.shape, region)
            )
        sightings = self.marks.classify(sightings, view, line.tolerance_mm / 1000)
        if result.region_count > len(result.regions):  # The unlisted ones may lie anywhere.
            breadth = optics.field(look.size, look.area)[1]
            sightings.append(Sighting(view, breadth, result.score or 1, "crowd", run="crowd"))
        if result.diameter_mm:
            self.diameters.add(self.on_reel(view.centre), result.diameter_mm)
            if (score := optics.mounting.diameter_limits.score(result.diameters_px)) > 1:
                across = Span(0, result.diameter_mm / 1000)
                sightings.append(Sighting(view, across, score, None, None, "diameter", "diameter"))
        if result.recipe and result.recipe not in self.recipes:
            self.recipes.append(result.recipe)
        self.coverage.affect([view if each.run else each.along for each in sightings])
        news = self.tracker.see(sightings, view, result, line, doubt)
        self.defects += len(news.begun)
        return news

    def alert(self, result: Result, track: Track, sighting: Sighting, optics: Optics) -> Alert:
        own = {"id", "kind", "score", "position_m", "length_mm", "width_mm"}
        update = self.defect(track).model_dump(include=own)
        if region := sighting.region:
            area = region.area_px * optics.mm_per_px**2
            update |= {"regions": (region,), "area_mm2": round(area, 3)}
        return Alert.about(result).model_copy(update=update)

    def defect(self, track: Track) -> ReelDefect:
        return ReelDefect(
            id=track.id,
            camera=self.camera,
            kind=track.kind,
            shape=track.shape,
            frame=track.frame,
            captured_at=track.captured_at,
            position_m=self.on_reel(track.along.centre),
            start_m=self.on_reel(track.along.start),
            end_m=self.on_reel(track.along.end),
            length_mm=round(track.along.length * 1000, 2),
            width_mm=round(track.width_m * 1000, 2),
            score=round(track.score, 3),
            position_quality=track.quality,
        )

    def latest_stretch(self) -> MissedStretch | None:
        if (hole := self.coverage.stretch) is None:
            return None
        return MissedStretch(
            camera=self.camera,
            cause=hole.cause,
            started_at=moment(hole.since),
            ended_at=moment(hole.until),
            start_m=self.on_reel(hole.span.start) if hole.span else None,
            end_m=self.on_reel(hole.span.end) if hole.span else None,
            length_m=round(hole.length, 4) if hole.length else None,
            reason=hole.reason,
            about_m=hole.about and (self.on_reel(hole.about.start), self.on_reel(hole.about.end)),
        )

    def record(self, optics: Optics) -> CameraRecord:
        return CameraRecord(
            camera=self.camera,
            inspected_m=round(self.coverage.inspected_m, 4),
            missed_m=round(self.coverage.missed_m, 4),
            affected_m=round(self.coverage.affected_m, 4),
            unmeasured_gaps=self.coverage.unmeasured,
            frames=self.frames,
            recipes=tuple(self.recipes),
            min_diameter_mm=optics.mounting.min_diameter_mm,
            max_diameter_mm=optics.mounting.max_diameter_mm,
            diameters=self.diameters.points(),
        )
