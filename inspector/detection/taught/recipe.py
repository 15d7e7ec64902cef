"""What was learnt about one product, as one versioned JSON file."""

import json
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, ValidationError, model_validator

from inspector.detection.marks import FAINTEST, Marks
from inspector.detection.result import Product
from inspector.detection.scene import Scene
from inspector.detection.taught.printing import Print
from inspector.detection.taught.profile import Profile
from inspector.detection.taught.stored import Stored, require
from inspector.detection.taught.texture import Texture

FORMAT = "inspector-recipe"
VERSION = 1


class Plain(Stored):
    """For a product that is plain but for its stripes and print."""

    limit: float = Field(ge=1)
    """As a multiple of the untaught limit."""
    profile: Profile | None
    printing: Print | None

    def marks(self, scene: Scene, sensitivity: float) -> Marks:
        if self.profile and scene.strip.cable:
            self.profile.apply(scene)
        marks = scene.marks(sensitivity / self.limit)
        excused = self.printing.excused(scene, marks) if self.printing else None
        return marks if excused is None else scene.marks(sensitivity / self.limit, excused)


class Recipe(Stored):
    format: Literal["inspector-recipe"] = "inspector-recipe"
    version: Literal[1] = 1
    product: Product
    frames: PositiveInt
    false_alarm_rate: float = Field(gt=0, lt=1)
    outline_limit: float = Field(ge=1)
    """For lumps and necks, as a multiple of the untaught limit."""
    plain: Plain | None
    texture: Texture | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(bool(self.plain or self.texture), "a recipe without plain and texture")
        return self

    @classmethod
    def from_bytes(cls, data: bytes) -> "Recipe":
        try:
            table = json.loads(data)
        except (ValueError, RecursionError):
            raise ValueError("not a recipe, or a damaged one") from None
        if not isinstance(table, dict) or table.get("format") != FORMAT:
            raise ValueError("not a recipe")
        if isinstance(version := table.get("version"), int) and version > VERSION:
            raise ValueError(f"a recipe of version {version} needs a newer inspector")
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise ValueError(f"a damaged recipe: {where}: {first['msg']}") from None

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"

    def marks(self, scene: Scene, sensitivity: float) -> Marks:
        plain = self.plain.marks(scene, sensitivity) if self.plain else None
        if self.texture is None:
            assert plain
            return plain
        scores = self.texture.scores(scene.strip) * np.float32(sensitivity)
        if plain is None:
            return Marks(scores, FAINTEST, textured=True)
        # What shows on a plain surface is outlined best as a plain mark.
        if plain.scores.max() >= 1:
            worst = max(scores.max(), plain.scores.max())
            return Marks(
                np.where(plain.scores == plain.scores.max(), worst, plain.scores), plain.limit
            )
        return Marks(np.maximum(scores, plain.scores), plain.limit, textured=True)
