"""The JSON payloads that subscribers and `inspect --json` receive."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal, Self
from uuid import NAMESPACE_OID, uuid4, uuid5

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, PlainSerializer

from inspector.detection.result import Inspection, Region, Verdict


def topic_of(station: str, *levels: str) -> str:
    return "/".join(("inspector", station, *levels))


def new_id() -> str:
    return str(uuid4())


def id_from(*facts: object) -> str:
    """The same id whenever the facts are the same."""
    return str(uuid5(NAMESPACE_OID, ascii(facts)))


def moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


def _in_milliseconds(at: datetime) -> str:
    return at.isoformat(timespec="milliseconds").replace("+00:00", "Z")


Moment = Annotated[AwareDatetime, PlainSerializer(_in_milliseconds, when_used="json")]
PositionQuality = Literal["measured", "estimated", "unknown"]
DefectKind = Literal["defect", "stationary_mark", "diameter"]


def _findings(inspection: Inspection) -> dict[str, Any]:
    judged = "verdict", "reason", "score", "regions", "region_count"
    measured = "product", "diameter_px", "diameters_px", "brightness", "sharpness"
    return {name: getattr(inspection, name) for name in judged + measured}


class Message(BaseModel):
    """Something said about the station."""

    last_level: ClassVar[str]

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")
    id: str = Field(default_factory=new_id, description="Kept when sent again.")
    station: str

    @property
    def topic(self) -> str:
        return topic_of(self.station, self.last_level)

    @property
    def payload(self) -> str:
        return self.model_dump_json()


class CameraMessage(Message):
    """Something said about one camera."""

    camera: str

    @property
    def topic(self) -> str:
        return topic_of(self.station, self.camera, self.last_level)


class Result(CameraMessage):
    """The verdict on one frame."""

    last_level: ClassVar[str] = "result"

    frame: str = Field(description="A file's path below its folder, or a frame number.")
    captured_at: Moment
    verdict: Verdict
    reason: str | None = Field(description="Why the frame was not inspected.")
    score: float | None = Field(description="1 is the limit.")
    regions: tuple[Region, ...]
    region_count: int = Field(description="All that were found; `regions` holds the worst.")
    product: str | None
    diameter_px: float | None = Field(description="Of the thickest cable in view.")
    diameters_px: tuple[float, ...] = Field(default=(), description="Of each, from top or left.")
    brightness: float | None = Field(default=None, description="Of the product; 1 is full scale.")
    sharpness: float | None = Field(default=None, description="1 is as sharp as pixels can be.")
    warning: str | None = Field(default=None, description="That light or focus is drifting.")
    algorithm: str
    recipe: str | None = Field(default=None, description="The name of the recipe's file.")
    sensitivity: float | None = None
    reel: str | None = None
    position_m: float | None = Field(default=None, description="Of the view's or defect's centre.")
    position_quality: PositionQuality | None = None
    diameter_mm: float | None = None
    latency_ms: float = Field(description="From the frame's arrival to its verdict.")

    @classmethod
    def of(
        cls,
        inspection: Inspection,
        *,
        station: str,
        camera: str,
        frame: str,
        captured_at: float,
        algorithm: str,
        latency_s: float,
        recipe: str | None = None,
        sensitivity: float | None = None,
    ) -> Self:
        """`captured_at` is in seconds since the epoch."""
        return cls(
            station=station,
            camera=camera,
            frame=frame,
            captured_at=moment(captured_at),
            algorithm=algorithm,
            recipe=recipe,
            sensitivity=sensitivity,
            latency_ms=round(latency_s * 1000, 1),
            **_findings(inspection),
        )

    def revised(self, inspection: Inspection, warning: str | None) -> Self:
        """The same frame, with what earlier frames add to it."""
        return self.model_copy(update=_findings(inspection) | {"warning": warning})


class Alert(Result):
    """A defect. Delivered at least once."""

    last_level: ClassVar[str] = "defect"

    result_id: str
    kind: DefectKind = "defect"
    length_mm: float | None = Field(default=None, description="Along the line, as seen so far.")
    width_mm: float | None = None
    area_mm2: float | None = None
    image: str | None = Field(default=None, description="The frame, below the state folder.")
    overlay: str | None = Field(default=None, description="The same with its defects outlined.")
    shortened: bool = Field(default=False, description="Regions were cut to fit the broker.")

    @classmethod
    def about(cls, result: Result) -> Self:
        shared = {key: value for key, value in result if key != "id"}
        kind: DefectKind = "diameter" if result.diameter_px and not result.regions else "defect"
        return cls(**shared, id=id_from(result.id), result_id=result.id, kind=kind)


class DefectEnd(CameraMessage):
    """The full extent of an alert's defect. Delivered at least once."""

    last_level: ClassVar[str] = "defect_end"

    alert_id: str
    reel: str
    kind: DefectKind
    shape: str | None
    position_m: float
    start_m: float
    end_m: float
    length_mm: float
    width_mm: float
    score: float
    position_quality: PositionQuality


class CameraTotals(BaseModel):
    frames: int
    defects: int
    inspected_m: float
    missed_m: float
    affected_m: float
    unmeasured_gaps: int = Field(description="Stretches of unknown length, not in `missed_m`.")


class ReelSummary(Message):
    """A reel whose last frame is inspected. Delivered at least once."""

    last_level: ClassVar[str] = "reel"

    reel: str
    started_at: Moment
    ended_at: Moment
    length_m: float
    inspected_m: float | None = Field(default=None, description="By every camera.")
    defects: int
    cameras: dict[str, CameraTotals]


class GapCause(StrEnum):
    CAMERA_DOWN = "camera_down"
    DAEMON_DOWN = "daemon_down"
    FRAMES_DROPPED = "frames_dropped"
    NOT_INSPECTED = "not_inspected"
    TOO_FAST = "too_fast"
    NO_FRAMES = "no_frames"
    POSITION_UNKNOWN = "position_unknown"


class Gap(CameraMessage):
    """The start or the end of a stretch that was not fully inspected. Delivered at least once."""

    last_level: ClassVar[str] = "gap"

    gap_id: str = Field(default_factory=new_id, description="Shared by the start and the end.")
    event: Literal["start", "end"] = "start"
    cause: GapCause
    reason: str = Field(description="The first problem of the stretch, in words.")
    started_at: Moment
    ended_at: Moment | None = None
    frames: int = Field(default=0, description="Those known to be dropped or not inspected.")
    reel: str | None = None
    start_m: float | None = None
    end_m: float | None = None
    missed_m: float | None = Field(default=None, description="Null when no length is known.")


class CameraStatus(CameraMessage):
    """Whether a camera is delivering."""

    last_level: ClassVar[str] = "status"

    up: bool
    reason: str | None = Field(description="Why it is not.")
