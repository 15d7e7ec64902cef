"""The settings: a TOML file, overridden by `INSPECTOR_*` variables."""

import os
import re
import tomllib
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as VariableError

import algorithms
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.detection.taught.recipe import Recipe
from inspector.errors import SettingsError
from inspector.sources.images import as_text

__all__ = [
    "Camera",
    "FolderCamera",
    "HttpSettings",
    "MqttSettings",
    "Settings",
    "SettingsError",
    "SimulatorCamera",
    "VideoCamera",
    "load_settings",
]

# BaseSettings takes no validation context, so the file's folder reaches the validators this way.
_settings_folder: ContextVar[Path] = ContextVar("settings_folder")


def _not_empty(path: object) -> object:
    if path == "":
        raise ValueError("should not be empty")
    return path


def _anchored(path: Path) -> Path:
    return (_settings_folder.get(Path()) / path).absolute()


def _topic_level(name: str) -> str:
    if not 0 < len(name) <= 64 or not name.isprintable() or set(name) & set("/+#"):
        raise ValueError("a name is 1 to 64 printable characters, without / + or #")
    return name


def _camera_name(name: str) -> str:
    if name == "command":
        raise ValueError("this name is reserved in the MQTT topics")
    return _topic_level(name)


LocalPath = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(_anchored)]
Host = Annotated[str, Field(pattern=r"^[A-Za-z0-9_:%-]{1,63}(\.[A-Za-z0-9_:%-]{1,63})*\.?$")]
Port = Annotated[int, Field(ge=1, le=65535)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class _Camera(View):
    recipe: LocalPath | None = Field(None, description="Wins over the station's.")


class FolderCamera(_Camera):
    """Picture files that another program puts into a folder."""

    kind: Literal["folder"] = "folder"
    path: LocalPath
    settle_s: float = Field(2.0, gt=0, description="A file unchanged this long is complete.")


class VideoCamera(_Camera):
    """What OpenCV can open: a device, an RTSP or HTTP URL, or a video file."""

    kind: Literal["video"] = "video"
    path: str = Field(min_length=1, repr=False)
    timeout_s: float = Field(4.0, gt=0, le=600, description="For opening and reading a URL.")

    @field_validator("path")
    @classmethod
    def _anchor_files(cls, path: str) -> str:
        return path if "://" in path else str(_anchored(Path(path)))

    @field_serializer("path")
    def _hide_secrets(self, _: str) -> str:
        return self.public_path

    @property
    def is_url(self) -> bool:
        return "://" in self.path

    @property
    def is_live(self) -> bool:
        return self.is_url or self.path.startswith(("/dev/video", "/dev/v4l/"))

    @property
    def public_path(self) -> str:
        """The path without the places where cameras take a password."""
        if not self.is_url:
            return self.path
        scheme, rest = self.path.split("://", 1)
        login, at, location = rest.rpartition("@")
        if re.search("[?=;]", login):  # The @ may be inside a password in the query.
            return f"{scheme}://***"
        return f"{scheme}://{'***@' if at else ''}" + re.sub(r"([?=;]).*", r"\1***", location)


class SimulatorCamera(_Camera):
    """A drawn cable that moves past, with known defects."""

    kind: Literal["simulator"] = "simulator"
    seed: NonNegativeInt = 0
    fps: float = Field(10.0, gt=0, le=1000)
    defect_every_px: NonNegativeInt = Field(6000, description="0 gives a clean cable.")


Camera = Annotated[FolderCamera | VideoCamera | SimulatorCamera, Field(discriminator="kind")]


class MqttSettings(_Table):
    host: Host = "127.0.0.1"
    port: Port = 1883
    protocol: Literal["5", "3.1.1"] = "5"
    keepalive_s: int = Field(15, ge=1, le=65535)
    username: str | None = None
    password: SecretStr | None = None
    password_file: LocalPath | None = None
    tls: bool = False
    ca_file: LocalPath | None = None
    cert_file: LocalPath | None = None
    key_file: LocalPath | None = None

    @field_validator("protocol", mode="before")
    @classmethod
    def _as_text(cls, protocol: object) -> str:
        return str(protocol)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.password and self.password_file:
            raise ValueError("give password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("ca_file and cert_file need tls = true")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self

    def read_password(self) -> str | None:
        if self.password_file:
            return _read_text(self.password_file).rstrip("\n")
        return self.password.get_secret_value() if self.password else None


class HttpSettings(_Table):
    host: Host = "127.0.0.1"
    port: int = Field(9464, ge=0, le=65535, description="0 takes any free port.")


class Settings(_Table):
    station: Annotated[str, AfterValidator(_topic_level)] = "line1"
    state_dir: LocalPath = Field(Path("state"), validate_default=True)
    recipe: LocalPath | None = Field(None, description="A file from `inspector teach`.")
    workers: PositiveInt | None = Field(None, le=256, description="Default: one per core.")
    cameras: dict[Annotated[str, AfterValidator(_camera_name)], Camera] = {}
    algorithm: algorithms.AnyAlgorithm = algorithms.configure("robust_fcm")
    detection: Limits = Limits()
    mqtt: MqttSettings = MqttSettings()
    http: HttpSettings = HttpSettings()

    @property
    def worker_count(self) -> int:
        return self.workers or len(os.sched_getaffinity(0))

    def detector(self, camera: str | None = None) -> Detector:
        """The named camera's detector, with its recipe; with no name, one for the default view."""
        untaught, path = self.untaught_detector(camera), self._recipe_file(camera)
        if path is None:
            return untaught
        try:
            return replace(untaught, recipe=Recipe.from_bytes(path.read_bytes()))
        except OSError as error:
            raise SettingsError(f"recipe {path}: {error.strerror}") from None
        except ValueError as error:
            raise SettingsError(f"recipe {path}: {error}") from None

    def untaught_detector(self, camera: str | None = None) -> Detector:
        view = View() if camera is None else self.cameras[camera]
        return Detector(self.algorithm, self.detection, view)

    def recipe_name(self, camera: str | None = None) -> str | None:
        path = self._recipe_file(camera)
        return as_text(path.name) if path else None

    def with_recipe(self, path: Path) -> Self:
        """These settings with one recipe for every camera."""
        update = {"recipe": path}
        cameras = {name: each.model_copy(update=update) for name, each in self.cameras.items()}
        return self.model_copy(update={**update, "cameras": cameras})

    def _recipe_file(self, camera: str | None) -> Path | None:
        return (self.cameras[camera].recipe if camera else None) or self.recipe

    def require_runnable(self) -> None:
        """Check what only the daemon needs: a camera, and the files that the settings name."""
        if not self.cameras:
            raise SettingsError("cameras: none is set; add a [cameras.NAME] table")
        for name, camera in self.cameras.items():
            if isinstance(camera, FolderCamera) and not camera.path.is_dir():
                raise SettingsError(f"cameras.{name}.path: no such folder: {camera.path}")
            if isinstance(camera, VideoCamera) and not (
                camera.is_live or Path(camera.path).is_file()
            ):
                raise SettingsError(f"cameras.{name}.path: no such file: {camera.path}")
            self.detector(name)  # Reads its recipe.
        for key, value in self.mqtt:
            if isinstance(value, Path) and not value.is_file():
                raise SettingsError(f"mqtt.{key}: no such file: {value}")


class _OverriddenSettings(Settings, BaseSettings):
    """Apart from `Settings`, so that settings built in code ignore the environment."""

    model_config = SettingsConfigDict(env_prefix="INSPECTOR_", env_nested_delimiter="__")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(path: Path | None) -> Settings:
    """Read the file, if any, and the environment. Raises `SettingsError`."""
    origin = path or "settings"
    token = _settings_folder.set(path.parent if path else Path())
    try:
        tables: dict[str, Any] = tomllib.loads(_read_text(path)) if path else {}
        for key in tables:
            if key.startswith("_"):  # BaseSettings would take it for an option of its own.
                raise SettingsError(f"{origin}: {key}: unknown key")
        return _OverriddenSettings(**tables)
    except ValidationError as error:
        raise SettingsError(f"{origin}: {'; '.join(map(_describe, error.errors()))}") from None
    except (tomllib.TOMLDecodeError, VariableError) as error:
        raise SettingsError(f"{origin}: {error}") from None
    finally:
        _settings_folder.reset(token)


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _describe(error: ErrorDetails) -> str:
    """Name the key as the file spells it. The value is left out: it may be a secret."""
    keys = [str(key) if str(key).isprintable() else repr(key) for key in error["loc"]]
    # Pydantic puts the chosen member of a union into the location.
    if keys[:1] == ["cameras"]:
        del keys[2:3]
    elif keys[:1] == ["algorithm"]:
        keys = [key for key in keys if key not in algorithms.available()]
    if error["type"] == "union_tag_invalid":
        choice = error["ctx"]
        keys.append("kind" if keys[0] == "cameras" else "name")
        return f"{'.'.join(keys)}: {choice['tag']!r} is not one of {choice['expected_tags']}"
    problem = {
        "extra_forbidden": "unknown key",
        "missing": "is required",
        "union_tag_not_found": "needs a kind: folder, video or simulator",
        "string_pattern_mismatch": "should be a host name or an address, with no scheme",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{'.'.join(keys)}: {problem}"
