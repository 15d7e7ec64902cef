"""The settings as a whole."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

import algorithms
from inspector.config.cameras import Camera, FolderCamera, GenicamCamera, VideoCamera
from inspector.config.commands import CommandSettings
from inspector.config.fields import (
    LocalPath,
    Table,
    camera_name,
    topic_level,
)
from inspector.config.line import LineSettings
from inspector.config.outputs import HttpSettings, MqttSettings
from inspector.config.storage import StorageSettings
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.detection.taught.recipe import Recipe
from inspector.system.errors import SettingsError
from inspector.system.files import as_text


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.from_bytes(path.read_bytes())
    except OSError as error:
        raise SettingsError(f"recipe {path}: {error.strerror}") from None
    except ValueError as error:
        raise SettingsError(f"recipe {path}: {error}") from None


class Settings(Table):
    station: Annotated[str, AfterValidator(topic_level)] = "line1"
    state_dir: LocalPath = Field(Path("state"), validate_default=True)
    recipe: LocalPath | None = Field(None, description="A file from `inspector teach`.")
    workers: PositiveInt | None = Field(None, le=256, description="Default: one per core.")
    hang_timeout_s: float = Field(120.0, ge=5, description="For one step of one thread.")
    cameras: dict[Annotated[str, AfterValidator(camera_name)], Camera] = Field(default_factory=dict)
    algorithm: algorithms.AnyAlgorithm = algorithms.configure("robust_fcm")
    detection: Limits = Limits()
    line: LineSettings | None = Field(None, validate_default=True)
    storage: StorageSettings = StorageSettings()
    mqtt: MqttSettings = MqttSettings()
    http: HttpSettings = HttpSettings()
    commands: CommandSettings = Field(default_factory=CommandSettings)

    @field_validator("line")
    @classmethod
    def _fits_cameras(cls, line: LineSettings | None, info: ValidationInfo) -> LineSettings | None:
        for name, camera in info.data.get("cameras", {}).items():
            line.check(name, camera) if line else camera.check_diameter(name)
        return line

    @property
    def worker_count(self) -> int:
        return self.workers or len(os.sched_getaffinity(0))

    def detector(self, camera: str | None = None) -> Detector:
        """The named camera's detector, with its recipe; with no name, one that guesses."""
        untaught, path = self.untaught_detector(camera), self.recipe_file(camera)
        return replace(untaught, recipe=read_recipe(path)) if path else untaught

    def untaught_detector(self, camera: str | None = None) -> Detector:
        if camera is None:
            return Detector(self.algorithm, self.detection, View(product="auto"))
        view = self.cameras[camera]
        mounting = self.line.mounting(view) if self.line else view
        return Detector(self.algorithm, self.detection, view, diameter=mounting.diameter_limits)

    def recipe_name(self, camera: str | None = None) -> str | None:
        path = self.recipe_file(camera)
        return as_text(path.name) if path else None

    def with_recipe(self, path: Path) -> Self:
        """These settings with one recipe for every camera."""
        update = {"recipe": path}
        cameras = {name: each.model_copy(update=update) for name, each in self.cameras.items()}
        return self.model_copy(update={**update, "cameras": cameras})

    def recipe_file(self, camera: str | None) -> Path | None:
        return (self.cameras[camera].recipe if camera else None) or self.recipe

    def require_runnable(self) -> None:
        """Check what only the daemon needs: a camera, and the files that the settings name."""
        if not self.cameras:
            raise SettingsError("cameras: none is set; add a [cameras.NAME] table")
        for name, camera in self.cameras.items():
            if camera.product == "auto":
                raise SettingsError(
                    f'cameras.{name}.product: the daemon does not guess; remove "auto" for a cable,'
                    ' or set "surface"'
                )
            if isinstance(camera, FolderCamera):
                self._require_apart(name, camera)
            if isinstance(camera, VideoCamera) and not (
                camera.is_live or Path(camera.path).is_file()
            ):
                raise SettingsError(f"cameras.{name}.path: no such file: {camera.path}")
            if isinstance(camera, GenicamCamera) and camera.obstacle:
                raise SettingsError(f"cameras.{name}.{camera.obstacle}")
            self.detector(name)  # Reads its recipe.
        self.http.read_token()
        for key, value in self.mqtt:
            if isinstance(value, Path) and not value.is_file():
                raise SettingsError(f"mqtt.{key}: no such file: {value}")

    def require_folders(self) -> None:
        """The daemon starts without them, because a share may be mounted later."""
        for name, camera in self.cameras.items():
            if isinstance(camera, FolderCamera) and not camera.path.is_dir():
                raise SettingsError(f"cameras.{name}.path: no such folder: {camera.path}")

    def _require_apart(self, name: str, camera: FolderCamera) -> None:
        """Pictures that the daemon writes must not come back to it as frames."""
        written = {"state_dir": self.state_dir}
        for other, each in self.cameras.items():
            if isinstance(each, FolderCamera) and each.move_to:
                written[f"cameras.{other}.move_to"] = each.move_to
        for key, path in written.items():
            if camera.watches(path):
                raise SettingsError(f"{key}: {path} is inside the folder that {name} watches")
