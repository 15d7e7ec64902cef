"""All that is known of one reel. Metres count from the leading edge of its first frame."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field

from inspector.line.geometry import Span
from inspector.line.position import Point
from inspector.messages import DefectKind, Moment, PositionQuality


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class ReelDefect(_Part):
    id: str = Field(description="That of its alert.")
    camera: str
    kind: DefectKind
    shape: str | None = Field(description="Null for a diameter out of limits.")
    frame: str = Field(description="The first that showed it.")
    captured_at: Moment
    position_m: float
    start_m: float
    end_m: float
    length_mm: float = Field(description="Along the line.")
    width_mm: float = Field(description="Across it; for a diameter out of limits, the diameter.")
    score: float
    position_quality: PositionQuality
    thumbnail: bytes | None = Field(None, description="A JPEG.")


class MissedStretch(_Part):
    camera: str
    cause: str = Field(description="As in a gap message.")
    started_at: Moment
    ended_at: Moment
    start_m: float | None = Field(description="Null, like the next two, when it is unknown.")
    end_m: float | None
    length_m: float | None = Field(description="Less than the extent if parts of it were seen.")
    reason: str = Field("", description="The cause in words.")
    about_m: tuple[float, float] | None = Field(
        None, description="Where one of unknown length lies."
    )

    @property
    def extent(self) -> Span | None:
        if self.start_m is None or self.end_m is None:
            return self.about_m and Span(*self.about_m)
        return Span(self.start_m, self.end_m)

    @property
    def missed_share(self) -> float:
        """Of its extent."""
        span = self.extent
        return (
            min(self.length_m / span.length, 1) if self.length_m and span and span.length else 1.0
        )


class SettingChange(_Part):
    """How a camera judged, from its first frame on the reel or from a change on."""

    camera: str
    at: Moment
    position_m: float
    recipe: str | None
    sensitivity: float | None


class DiameterPoint(_Part):
    """The frames of one stretch."""

    position_m: float
    min_mm: float
    mean_mm: float
    max_mm: float


class CameraRecord(_Part):
    camera: str
    inspected_m: float = 0.0
    missed_m: float = Field(0.0, description="Without the stretches of unknown length.")
    affected_m: float = Field(0.0, description="Inspected, and within a defect or under a mark.")
    unmeasured_gaps: int = Field(0, description="Missed stretches of unknown length.")
    frames: int = 0
    recipes: tuple[str, ...] = ()
    min_diameter_mm: float | None = Field(None, description="The limit, as is the next.")
    max_diameter_mm: float | None = None
    diameters: tuple[DiameterPoint, ...] = Field((), description="At most 200.")


class ReelRecord(_Part):
    reel: str
    station: str
    started_at: Moment
    ended_at: Moment | None = Field(None, description="Null while the reel runs.")
    complete: bool = Field(False, description="Ended, and its summary is published.")
    length_m: float = 0.0
    cameras: tuple[CameraRecord, ...] = ()
    defects: tuple[ReelDefect, ...] = Field((), description="In order of position.")
    missed: tuple[MissedStretch, ...] = Field((), description="In order of time.")
    changes: tuple[SettingChange, ...] = Field((), description="In order of time.")
    settings: dict[str, Any] = Field({}, description="As at the reel's start; no secrets.")

    @computed_field(description="The length that every camera inspected.")  # type: ignore[prop-decorator]
    @property
    def inspected_m(self) -> float:
        edges = []
        for stretch in self.missed:
            if span := stretch.extent:
                start, end = (min(max(each, 0), self.length_m) for each in span)
                edges += [(start, stretch.missed_share), (end, -stretch.missed_share)]
        # Where several cameras missed a part each, at worst those parts add up.
        unseen = share = last = 0.0
        for metres, change in sorted(edges):
            unseen, share, last = unseen + min(share, 1) * (metres - last), share + change, metres
        least = min((each.inspected_m for each in self.cameras), default=0.0)
        return round(max(min(self.length_m - unseen, least), 0), 4)

    def with_parts(self, parts: Iterable["ReelPart"]) -> Self:
        parts = list(parts)
        cameras = [part for part in parts if isinstance(part, CameraRecord)]
        defects = [part for part in parts if isinstance(part, ReelDefect)]
        missed = [part for part in parts if isinstance(part, MissedStretch)]
        changes = [part for part in parts if isinstance(part, SettingChange)]
        update = {
            "changes": tuple(sorted(changes, key=lambda each: each.at)),
            "cameras": tuple(sorted(cameras, key=lambda each: each.camera)),
            "defects": tuple(sorted(defects, key=lambda each: each.position_m)),
            "missed": tuple(sorted(missed, key=lambda each: each.started_at)),
        }
        return self.model_copy(update=update)


ReelPart = CameraRecord | ReelDefect | MissedStretch | SettingChange


class Metres(NamedTuple):
    inspected: float = 0.0
    missed: float = 0.0
    affected: float = 0.0


class Move(NamedTuple):
    """Results and alerts of one camera that a late command puts on another reel."""

    camera: str
    since: float
    old_reel: str
    new_reel: str
    shift_m: float
    alerts: list[str]


@dataclass
class Changes:
    """What the line hands to the store, for the transaction of the frames that caused it."""

    state: dict[str, str | None] = field(default_factory=dict)
    """JSON to resume from, by key. None deletes."""
    points: list[Point] = field(default_factory=list)
    reels: dict[str, ReelRecord] = field(default_factory=dict)
    """Without their parts."""
    parts: dict[tuple[str, str], ReelPart | None] = field(default_factory=dict)
    """By reel and key. None deletes."""
    moves: list[Move] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.state or self.points or self.reels or self.parts)

    def extend(self, later: Self) -> None:
        self.state |= later.state
        if later.points:
            self.points = [p for p in self.points if p.at < later.points[0].at] + later.points
        self.moves += later.moves
        self.reels |= later.reels
        self.parts |= later.parts
