"""One camera's account of one reel."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from inspector.line.coverage import Coverage
from inspector.line.diameters import DiameterTrace
from inspector.line.geometry import Optics, Size, Span
from inspector.line.marks import Marks
from inspector.line.position import Fix
from inspector.line.record import CameraRecord, MissedStretch, ReelDefect
from inspector.line.tracker import News, Sighting, Track, Tracker
from inspector.messages import Result


def moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


@dataclass
class Sweep:
    reel: str
    camera: str
    origin: Fix
    coverage: Coverage
    tracker: Tracker
    marks: Marks = field(default_factory=Marks)
    diameters: DiameterTrace = field(default_factory=DiameterTrace)
    recipes: list[str] = field(default_factory=list)
    frames: int = 0
    defects: int = 0
    closed: bool = False

    def on_reel(self, odometer: float) -> float:
        return round(odometer - self.origin.metres, 4)

    def inspect(self, result: Result, optics: Optics, size: Size) -> News:
        """Take in an inspected frame, after the coverage has."""
        fix, view = self.coverage.fix, self.coverage.view
        sightings = []
        for region in result.regions:
            along, across = optics.place(region.box, size)
            sightings.append(
                Sighting(along.moved(fix.metres), across, region.score, region.shape, region)
            )
        sightings = self.marks.classify(sightings, view, self.tracker.tolerance_m)
        if result.region_count > len(result.regions):  # The unlisted ones may lie anywhere.
            breadth = optics.field(size)[1]
            sightings.append(Sighting(view, breadth, result.score or 1, "crowd", run="crowd"))
        if result.diameter_mm:
            self.diameters.add(self.on_reel(view.centre), result.diameter_mm)
            if (score := optics.diameter_score(result)) > 1:
                across = Span(0, result.diameter_mm / 1000)
                sightings.append(
                    Sighting(view, across, score, None, kind="diameter", run="diameter")
                )
        if result.recipe and result.recipe not in self.recipes:
            self.recipes.append(result.recipe)
        self.coverage.affect([view if each.run else each.along for each in sightings])
        news = self.tracker.see(sightings, view, result, guessed=fix.guessed)
        self.defects += len(news.begun)
        return news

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
