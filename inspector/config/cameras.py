"""The `[cameras.NAME]` tables."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    field_serializer,
    field_validator,
    model_validator,
)

from inspector.config.fields import (
    LocalPath,
    anchored,
)
from inspector.config.line import Mounting
from inspector.detection.settings import View
from inspector.system.files import MAX_MEGAPIXELS


class _Camera(View, Mounting):
    recipe: LocalPath | None = Field(None, description="Wins over the station's.")


class FolderCamera(_Camera):
    """Picture files that another program puts into a folder."""

    kind: Literal["folder"] = "folder"
    path: LocalPath
    settle_s: float = Field(2.0, gt=0, description="A file unchanged this long is complete.")
    expect_frame_s: float | None = Field(None, gt=0, description="Longer silence is a fault.")
    max_megapixels: float = Field(MAX_MEGAPIXELS, gt=0, le=1000)
    after: Literal["keep", "delete", "move"] = Field("keep", description="For inspected files.")
    move_to: LocalPath | None = None

    @model_validator(mode="after")
    def _check_move(self) -> Self:
        if (self.after == "move") != (self.move_to is not None):
            raise ValueError('after = "move" and move_to go together')
        return self

    def watches(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.path.resolve())


class VideoCamera(_Camera):
    """What FFmpeg can open: a device, an RTSP or HTTP URL, or a video file."""

    kind: Literal["video"] = "video"
    path: str = Field(min_length=1, repr=False)
    timeout_s: float = Field(4.0, gt=0, le=600, description="For opening and reading a URL.")
    frozen_s: float = Field(3.0, ge=0, description="One picture this long is a fault; 0: never.")
    options: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(
        {}, exclude=True, repr=False, description="FFmpeg's, such as a device's video_size."
    )

    @field_validator("path")
    @classmethod
    def _anchor_files(cls, path: str) -> str:
        return path if "://" in path else str(anchored(Path(path)))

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


FeatureValue = bool | int | float | str


class GenicamCamera(_Camera):
    """A GigE Vision or USB3 Vision camera, through its vendor's GenTL producer."""

    kind: Literal["genicam"] = "genicam"
    producer: LocalPath = Field(description="The vendor's .cti file.")
    serial: str | None = Field(None, min_length=1, coerce_numbers_to_str=True)
    features: dict[str, FeatureValue] = Field({}, description="Set in order, then read back.")
    timeout_s: float = Field(4.0, gt=0, le=600, description="Longer silence is a fault.")
    triggered: bool = Field(False, description="Silence is no fault while the camera answers.")

    @property
    def obstacle(self) -> str | None:
        """What this computer lacks to run the camera."""
        if find_spec("harvesters") is None:
            return "kind: genicam needs an extra: pip install 'inspector[genicam]'"
        return None if self.producer.is_file() else f"producer: no such file: {self.producer}"


class SimulatorCamera(_Camera):
    """A drawn cable that moves past, with known defects."""

    kind: Literal["simulator"] = "simulator"
    seed: NonNegativeInt = 0
    fps: float = Field(10.0, gt=0, le=1000)
    defect_every_px: NonNegativeInt = Field(6000, description="0 gives a clean cable.")


Camera = Annotated[
    FolderCamera | VideoCamera | GenicamCamera | SimulatorCamera, Field(discriminator="kind")
]
