"""What was learnt about one product, as one versioned JSON file."""

import json
from typing import Literal, Self

import numpy as np
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from inspector.detection import appearance, quality
from inspector.detection.appearance import Appearance, Change, change_from
from inspector.detection.findings import Findings
from inspector.detection.flatten import Reference
from inspector.detection.result import Product
from inspector.detection.scene import Scene
from inspector.detection.taught.migration import upgraded
from inspector.detection.taught.patterns import Patterns
from inspector.detection.taught.profile import Profile
from inspector.detection.taught.stored import Numbers, Stored, require
from inspector.detection.taught.texture import Texture

FORMAT = "inspector-recipe"
VERSION = 2


class Usual(Stored):
    """The good frames as a whole: their `Appearance`, and how far the worst may stray from it."""

    colours: Numbers
    backdrop: NonNegativeFloat
    white: PositiveFloat
    grain: NonNegativeFloat
    colour_limit: float = Field(1, ge=1)
    finish_limit: float = Field(1, ge=1)
    noise_limit: float = Field(1, ge=1)
    """These three are multiples of the built-in limits."""
    least_brightness: NonNegativeFloat = 0
    least_sharpness: NonNegativeFloat = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.colours.shape == (appearance.ROWS, 3), "colours")
        return self

    def change(self, now: Appearance) -> Change:
        return change_from(Appearance(self.colours, self.backdrop, self.white, self.grain), now)


class Recipe(Stored):
    format: Literal["inspector-recipe"] = "inspector-recipe"
    version: Literal[2] = 2
    product: Product
    cables: NonNegativeInt = 0
    """How many must be in view; 0 if that is not known."""
    frames: PositiveInt
    false_alarm_rate: float = Field(gt=0, lt=1)
    outline_limit: float = Field(1, ge=1)
    """For faults of the outline, as a multiple of the untaught limit."""
    marks_weight: float = Field(1, ge=0, le=1)
    """Multiplies the untaught score of a mark; 0 where the texture is all marks."""
    usual: Usual | None = None
    profile: Profile | None = None
    patterns: Patterns | None = None
    texture: Texture | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(bool(self.marks_weight or self.texture), "a recipe without marks and texture")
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
            return cls.model_validate(upgraded(table))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise ValueError(f"a damaged recipe: {where}: {first['msg']}") from None

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"

    @property
    def reference(self) -> Reference | None:
        return self.profile.nearest_sound if self.profile else None

    def gain(self, scene: Scene) -> float:
        """How much brighter than the teaching frames this one is."""
        return self.usual.change(scene.appearance).gain if self.usual else 1.0

    def changes(self, scene: Scene, sensitivity: float) -> list[Findings]:
        """Faults of the whole product in view."""
        if (usual := self.usual) is None:
            return []
        change, strip = usual.change(scene.appearance), scene.strip
        limits = {"colour": usual.colour_limit, "finish": usual.finish_limit}
        scores = {
            shape: sensitivity * score / limits[shape] for shape, score in change.faults().items()
        }
        found = []
        for shape, score in scores.items():
            if score >= 1:
                shown = (
                    np.ones((strip.rows, strip.length), bool)
                    if strip.hidden is None
                    else ~strip.hidden
                )
                contrast = float((scene.appearance.colours - usual.colours).mean())
                found.append(
                    Findings.one(*strip.to_frame(*np.nonzero(shown)), score, contrast, shape)
                )
        return found

    def blindness(self, scene: Scene) -> str | None:
        seen = scene.quality
        if (usual := self.usual) is None:
            return None if self.texture else quality.noise_problem(seen, 1)
        if seen.brightness < usual.least_brightness:
            return quality.TOO_DARK
        if (seen.sharpness or 1) < usual.least_sharpness:
            return quality.OUT_OF_FOCUS
        if usual.change(scene.appearance).finish >= usual.finish_limit:
            return None  # What looks like noise is the defect.
        return quality.noise_problem(seen, usual.noise_limit)
