"""One camera's account of one reel."""

from dataclasses import dataclass, field
from typing import Self

from inspector.config.line import LineSettings
from inspector.detection.result import Verdict
from inspector.line.coverage import Coverage, Hole
from inspector.line.diameters import DiameterTrace
from inspector.line.geometry import Optics, Size, Span
from inspector.line.odometer import quality_on_reel
from inspector.line.position import Fix
from inspector.line.record import CameraRecord, Metres, MissedStretch, ReelDefect
from inspector.line.stationary import StationaryMarks
from inspector.line.tracker import News, Sighting, Track, Tracker
from inspector.messages import Alert, GapCause, Result, moment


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

    @property
    def metres(self) -> Metres:
        return Metres(self.coverage.inspected_m, self.coverage.missed_m, self.coverage.affected_m)

    @property
    def length_m(self) -> float:
        return self.on_reel(self.coverage.frontier if self.closed else self.coverage.view.end)

    def on_reel(self, odometer: float) -> float:
        return round(odometer - self.origin.metres, 4)

    def follow(self, earlier: Self) -> None:
        """The first frame of this reel overlaps the last of the one before."""
        self.tracker, self.marks = earlier.tracker.successor(), earlier.marks.successor()

    def add_frame(
        self,
        result: Result,
        fix: Fix,
        size: Size,
        trouble: GapCause | None,
        optics: Optics,
        line: LineSettings,
    ) -> tuple[Result, Hole | None, News]:
        """Gives the result with its place, what was missed just before it, and its defects."""
        if not self.frames and line.advance_mm:  # However late, the first frame is 0.
            self.origin = fix._replace(breaks=self.origin.breaks)
            self.coverage.restart_at(self.origin, optics.field(size)[0].moved(fix.metres))
        view, at = optics.field(size)[0].moved(fix.metres), result.captured_at.timestamp()
        inspected = result.verdict is not Verdict.NOT_INSPECTED
        hole = self.coverage.advance(fix, at, view, trouble, inspected=inspected)
        self.frames, self.closed = self.frames + 1, False  # A late file brings a new summary.
        place = {
            "reel": self.reel,
            "position_m": self.on_reel(view.centre),
            "position_quality": quality_on_reel(line, fix, self.origin),
            "diameter_mm": result.diameter_px and round(result.diameter_px * optics.mm_per_px, 3),
        }
        result = result.model_copy(update=place)
        return result, hole, self._see(result, size, optics, line) if inspected else News()

    def close(self, fix: Fix, at: float, outage: GapCause | None) -> tuple[Hole | None, News]:
        self.closed = True
        absent = None if self.frames else GapCause.NO_FRAMES
        return self.coverage.finish(fix, at, outage, absent), self.tracker.end_all()

    def end_defects(self) -> News:
        return self.tracker.end_all()

    def _see(self, result: Result, size: Size, optics: Optics, line: LineSettings) -> News:
        fix, view, sightings = self.coverage.fix, self.coverage.view, []
        for region in result.regions:
            along, across = optics.place(region.box, size)
            sightings.append(
                Sighting(along.moved(fix.metres), across, region.score, region.shape, region)
            )
        sightings = self.marks.classify(sightings, view, line.tolerance_mm / 1000)
        if result.region_count > len(result.regions):  # The unlisted ones may lie anywhere.
            breadth = optics.field(size)[1]
            sightings.append(Sighting(view, breadth, result.score or 1, "crowd", run="crowd"))
        if result.diameter_mm:
            self.diameters.add(self.on_reel(view.centre), result.diameter_mm)
            if (score := optics.mounting.diameter_limits.score(result.diameters_px)) > 1:
                across = Span(0, result.diameter_mm / 1000)
                sightings.append(Sighting(view, across, score, None, None, "diameter", "diameter"))
        if result.recipe and result.recipe not in self.recipes:
            self.recipes.append(result.recipe)
        self.coverage.affect([view if each.run else each.along for each in sightings])
        news = self.tracker.see(sightings, view, result, line, guessed=fix.guessed)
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
