"""Joining what overlapping frames show into physical defects."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from inspector.config.line import LineSettings
from inspector.detection.result import Box, Region
from inspector.line.geometry import Span, is_same_place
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
    box: Box | None = None
    """In the latest frame, if that showed it."""
    is_rough: bool = False
    """Whether it was placed so roughly that another defect may turn up at its place."""


class Doubt(NamedTuple):
    """How little a frame's position can be trusted."""

    slack_m: float = 0.0
    """How far it may be off from that of the frame before."""
    is_guessed: bool = False
    is_stuck: bool = False
    is_rough: bool = False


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
        doubt: Doubt,
    ) -> News:
        """Take in one inspected frame. With a rough position, only the last frame counts."""
        news, tolerance_m, guessed = News(), line.tolerance_mm / 1000, doubt.is_guessed
        is_rough = guessed or doubt.is_rough
        known = [each for each in self.tracks if not (guessed and each.ended_as)]
        matches = self._match(sightings, known, tolerance_m, doubt)
        seen = {}
        for number, sighting in enumerate(sightings):
            track = matches.get(number)
            if track and not track.run and _is_shifted(track, sighting, view, doubt):
                track.along = track.along.moved(sighting.along.centre - track.along.centre)
            if track is None or not self._extend(track, sighting, news, tolerance_m, line.repeat_m):
                track = _begin(sighting, result, number)
                self.tracks.append(track)
                news.begun.append((track, sighting))
                news.changed.append(track)
            track.is_rough = is_rough
            if is_rough and track.quality == "measured" and not track.ended_as:
                track.quality = "estimated"
            seen[track.id] = sighting.region.box if sighting.region else None
        runs = {sighting.run for sighting in sightings if sighting.run}
        for track in self.tracks:
            track.box = seen.get(track.id)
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

    def is_open(self, track_id: str) -> bool:
        return any(track.id == track_id and not track.ended_as for track in self.tracks)

    def successor(self) -> "Tracker":
        """For the next reel, whose first frame overlaps the last of this one."""
        kept = (track for track in self.tracks if not track.run)
        return Tracker([replace(track, inherited=True, ended_as=track.along) for track in kept])

    def split(self, since: datetime) -> tuple["Tracker", News]:
        """Hand on the defects first seen from then on. The others end."""
        later = [track for track in self.tracks if track.captured_at >= since]
        self.tracks = [track for track in self.tracks if track.captured_at < since]
        news = self.end_all()
        return Tracker(self.successor().tracks + later), news

    def _match(
        self, sightings: list[Sighting], tracks: list[Track], tolerance_m: float, doubt: Doubt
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
                elif doubt.is_guessed and _stays_put(track, sighting):
                    pairs.append((max(fit, 0), number, track))
                elif doubt.is_stuck or _is_chance(track, sighting, tolerance_m, doubt):
                    continue
                elif fit >= -tolerance_m or (
                    # What the last frame showed is looked for a little further along.
                    track.box
                    and track.across.overlap(sighting.across) > 0
                    and along >= -tolerance_m - doubt.slack_m
                ):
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


def _is_chance(track: Track, sighting: Sighting, tolerance_m: float, doubt: Doubt) -> bool:
    """With a rough position, a defect that was out of sight must come back exactly as it was."""
    if track.box or not (track.is_rough or doubt.is_rough or doubt.is_guessed):
        return False
    ends = zip((*track.along, *track.across), (*sighting.along, *sighting.across), strict=True)
    return any(abs(one - other) > tolerance_m for one, other in ends)


def _stays_put(track: Track, sighting: Sighting) -> bool:
    return bool(track.box and sighting.region and is_same_place(track.box, sighting.region.box))


def _is_shifted(track: Track, sighting: Sighting, view: Span, doubt: Doubt) -> bool:
    """Whether this is the whole of the same defect, elsewhere only by the position's error."""
    is_whole = view.start < sighting.along.start and sighting.along.end < view.end
    return doubt.slack_m > 0 and is_whole and track.along.length < 1.5 * sighting.along.length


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
