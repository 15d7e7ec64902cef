"""The kinds of value that the tables of settings share."""

from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
)

from inspector.system.errors import SettingsError

# BaseSettings takes no validation context, so the file's folder reaches the validators this way.
settings_folder: ContextVar[Path] = ContextVar("settings_folder")


def _not_empty(path: object) -> object:
    if path == "":
        raise ValueError("should not be empty")
    return path


def anchored(path: Path) -> Path:
    return (settings_folder.get(Path()) / path).absolute()


def topic_level(name: str) -> str:
    if not 0 < len(name) <= 64 or not name.isprintable() or set(name) & set("/+#"):
        raise ValueError("a name is 1 to 64 printable characters, without / + or #")
    return name


def camera_name(name: str) -> str:
    if name == "command":
        raise ValueError("this name is reserved in the MQTT topics")
    return topic_level(name)


LocalPath = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(anchored)]
Host = Annotated[str, Field(pattern=r"^[A-Za-z0-9_:%-]{1,63}(\.[A-Za-z0-9_:%-]{1,63})*\.?$")]
Port = Annotated[int, Field(ge=1, le=65535)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None
