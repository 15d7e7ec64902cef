"""The JSON payloads of commands and of their replies."""

from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from inspector.detection.taught.teaching import DEFAULT_RATE, FEWEST_FRAMES, MOST_FRAMES
from inspector.messages import Moment
from inspector.system.text import is_plain

MAX_PAYLOAD_BYTES = 4096
RECIPE_SUFFIX = ".recipe"


def _printable(text: str) -> str:
    if not is_plain(text):
        raise ValueError("should be printable text")
    return text


def _recipe_file_name(name: str) -> str:
    if name.startswith(".") or set(name) & set("/\\"):
        raise ValueError("should be a file's name, with no folder and no leading dot")
    return name.removesuffix(RECIPE_SUFFIX) + RECIPE_SUFFIX


Text = Annotated[str, Field(min_length=1, max_length=128), AfterValidator(_printable)]
RecipeName = Annotated[Text, AfterValidator(_recipe_file_name)]


class Command(BaseModel):
    name: ClassVar[str]
    """The last level of its topic."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    id: Text | None = Field(None, description="Echoed in the reply. A repeat is not obeyed again.")
    at: AwareDatetime | None = Field(None, description="When it holds from. Default: on arrival.")


class StartReel(Command):
    """End the running reel, and start another."""

    name: ClassVar[str] = "reel_start"

    reel: Text


class EndReel(Command):
    """End the running reel."""

    name: ClassVar[str] = "reel_end"


class CameraCommand(Command):
    camera: Text | None = Field(None, description="Default: every camera.")


class SwitchRecipe(CameraCommand):
    """Judge with another recipe."""

    name: ClassVar[str] = "recipe"

    recipe: RecipeName | None = Field(description="In the recipe folder. Null: the settings' own.")


class Teach(CameraCommand):
    """Learn a recipe from one camera's next frames."""

    name: ClassVar[str] = "teach"

    camera: Text | None = Field(None, description="Required if there are several.")
    recipe: RecipeName = Field(description="The file to write in the recipe folder.")
    frames: int = Field(50, ge=FEWEST_FRAMES, le=MOST_FRAMES)
    false_alarm_rate: float = Field(DEFAULT_RATE, gt=0, lt=0.5)
    overwrite: bool = False
    timeout_s: float = Field(600, gt=0, le=86400, description="How long to wait for the frames.")


class Pause(CameraCommand):
    """Report frames as `not_inspected`."""

    name: ClassVar[str] = "pause"


class Resume(CameraCommand):
    """End a pause."""

    name: ClassVar[str] = "resume"


COMMANDS: dict[str, type[Command]] = {
    kind.name: kind for kind in (StartReel, EndReel, SwitchRecipe, Teach, Pause, Resume)
}

Status = Literal["done", "started", "refused", "failed"]


class Reply(BaseModel):
    """What became of a command."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")
    station: str
    command: str
    id: str | None = Field(description="The command's own.")
    ok: bool
    status: Status = Field(description="After `started` comes `done` or `failed`.")
    message: str = Field(description="What was done, or why not.")
    at: Moment = Field(description="When the command holds from, or when it arrived.")


class _Identified(BaseModel):
    id: Text | None = None


def id_in(payload: bytes) -> str | None:
    """Also of a command that is otherwise invalid, so that its sender finds the refusal."""
    try:
        return _Identified.model_validate_json(payload[:MAX_PAYLOAD_BYTES]).id
    except ValidationError:
        return None


def parse(name: str, payload: bytes) -> Command:
    """Raises `ValueError`, which names the cause."""
    if name not in COMMANDS:
        raise ValueError(f"no such command; there are {', '.join(COMMANDS)}")
    if not payload:  # This is also how the clearing of a retained command arrives.
        raise ValueError("the payload is empty; send a JSON object, at least {}")
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"the payload is longer than {MAX_PAYLOAD_BYTES} bytes")
    try:
        return COMMANDS[name].model_validate_json(payload)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, each['loc'])) or 'payload'}: "
            + each["msg"].removeprefix("Value error, ")
            for each in error.errors()
        )
        raise ValueError("; ".join(problems)) from None
