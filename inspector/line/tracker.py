"""Joining what overlapping frames show into physical defects."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from inspector.config.line import LineSettings
from inspector.detection.result import Region
from inspector.line.geometry import Span
from inspector.messages import DefectKind, PositionQuality, Result, id_from

REMEMBERED = 64
"""Ended defects, which a line that runs backwards shows again."""


@dataclass(frozen=True)
class Sighting:
    """Spans are in metres; `along` is on the odometer."""

    along: Span
    across: Span
    score: float
    shape: str | None
    region: Region | None = None
    kind: DefectKind = "defect"
    run: str | None = None
    """Names a lasting condition, whose sightings belong together wherever they lie."""


@dataclass
class Track:
    id: str
    kind: DefectKind
    shape: str | None
    run: str | None
    frame: str
    captured_at: datetime
    quality: PositionQuality
    along: Span
    across: Span
    """At the latest sighting, because a long scratch wanders."""
    width_m: float
    score: float
    ended_as: Span | None = None
    """Its extent when its end was announced."""
    inherited: bool = False
    """It belongs to the reel before."""


@dataclass
class News:
    begun: list[tuple[Track, Sighting]] = field(default_factory=list)
    changed: list[Track] = field(default_factory=list)
    ended: list[Track] = field(default_factory=list)


@dataclass
class Tracker:
    tracks: list[Track] = field(default_factory=list)

    def see(
        self,
        sightings: list[Sighting],
        view: Span,
        result: Result,
        line: LineSettings,
        *,
        guessed: bool,
    ) -> News:
        """Take in one inspected frame. With a `guessed` position, only the last frame counts."""
        news, tolerance_m = News(), line.tolerance_mm / 1000
        known = [each for each in self.tracks if not (guessed and each.ended_as)]
        matches = self._match(sightings, known, tolerance_m)
        seen = set()
        for number, sighting in enumerate(sightings):
            track = matches.get(number)
            if track is None or not self._extend(track, sighting, news, tolerance_m, line.repeat_m):
                track = _begin(sighting, result, number)
                self.tracks.append(track)
                news.begun.append((track, sighting))
                news.changed.append(track)
            seen.add(track.id)
        runs = {sighting.run for sighting in sightings if sighting.run}
        for track in self.tracks:
            left_view = track.along.overlap(view) < -tolerance_m
            if track.id not in seen and (guessed or left_view or track.run in runs):
                _end(track, news)
        self._forget(view)
        return news

    def end_all(self) -> News:
        news = News()
        for track in self.tracks:
            _end(track, news)
        return news

    def successor(self) -> "Tracker":
        """For the next reel, whose first frame overlaps the last of this one."""
        kept = (track for track in self.tracks if not track.run)
        return Tracker([replace(track, inherited=True, ended_as=track.along) for track in kept])

    def _match(
        self, sightings: list[Sighting], tracks: list[Track], tolerance_m: float
    ) -> dict[int, Track]:
        pairs = []
        for number, sighting in enumerate(sightings):
            for track in tracks:
                if track.run != sighting.run:
                    continue
                along = track.along.overlap(sighting.along)
                fit = min(along, track.across.overlap(sighting.across))
                if track.run:  # Its latest track goes on.
                    pairs.append((track.along.end, number, track))
                elif fit >= -tolerance_m:
                    pairs.append((fit, number, track))
        matches: dict[int, Track] = {}
        claimed = set()
        for fit, number, track in sorted(pairs, key=lambda pair: -pair[0]):
            # A second region that merely lies near a defect is its neighbour, not a part of it.
            if number not in matches and (track.id not in claimed or fit > 0):
                matches[number] = track
                claimed.add(track.id)
        return matches

    def _extend(
        self, track: Track, sighting: Sighting, news: News, tolerance_m: float, repeat_m: float
    ) -> bool:
        """False if the sighting needs an alert of its own after all."""
        along = track.along.joined(sighting.along)
        if track.run and along.length > repeat_m + sighting.along.length:
            return False
        if track.ended_as:
            if along.length <= track.ended_as.length + tolerance_m:
                return True
            resumes = track.kind == "stationary_mark" or (
                track.along.overlap(sighting.along) >= -tolerance_m
            )
            if track.inherited or not resumes:
                return False
            track.ended_as = None
        track.along, track.across = along, sighting.across
        track.width_m = max(track.width_m, sighting.across.length)
        if sighting.score > track.score:
            track.score, track.shape = sighting.score, sighting.shape
        news.changed.append(track)
        return True

    def _forget(self, view: Span) -> None:
        gone = [each for each in self.tracks if each.ended_as and each.along.overlap(view) < 0]
        # On a guessed position ended tracks pile up within the view as well.
        surplus = (
            gone[:-REMEMBERED] + [each for each in self.tracks if each.ended_as][: -8 * REMEMBERED]
        )
        if forgotten := {track.id for track in surplus}:
            self.tracks = [track for track in self.tracks if track.id not in forgotten]


def _begin(sighting: Sighting, result: Result, number: int) -> Track:
    return Track(
        id=id_from(result.id, number),
        kind=sighting.kind,
        shape=sighting.shape,
        run=sighting.run,
        frame=result.frame,
        captured_at=result.captured_at,
        quality=result.position_quality or "unknown",
        along=sighting.along,
        across=sighting.across,
        width_m=sighting.across.length,
        score=sighting.score,
    )


def _end(track: Track, news: News) -> None:
    if track.ended_as is None:
        track.ended_as = track.along
        news.ended.append(track)
