"""What inspecting one frame yields."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from inspector.detection.appearance import Appearance

Array = NDArray[Any]
Number = Any
"""A scalar in a kernel, where its exact width decides how fast a loop runs."""
Image = Array
"""HxW grey or HxWx3 in OpenCV's blue, green, red order; 8-bit, 16-bit or float."""

Box = tuple[int, int, int, int]
"""x, y, width, height in pixels."""

Product = Literal["cable", "surface"]
Shape = Literal[
    "spot", "line", "patch", "lump", "neck", "whisker", "blob", "break", "colour", "finish"
]

STAGES = ("locate", "flatten", "cluster", "score", "regions")
MAX_REGIONS = 50


class CannotJudge(Exception):
    """The message is the result's reason."""


class Verdict(StrEnum):
    PASS = "pass"
    DEFECT = "defect"
    NOT_INSPECTED = "not_inspected"


@dataclass(frozen=True)
class Region:
    """One defect, in the frame's own pixels."""

    box: Box
    area_px: int
    score: float
    length_px: float
    width_px: float
    contrast: float
    """Grey levels out of 255; negative where darker than the sound surface."""
    shape: Shape
    outline: tuple[tuple[int, int], ...]
    """A polygon of a bounded number of points."""

    @classmethod
    def filling(cls, box: Box, score: float, shape: Shape) -> "Region":
        x, y, width, height = box
        right, bottom = x + width - 1, y + height - 1
        corners = (x, y), (x, bottom), (right, bottom), (right, y)
        return cls(
            box, width * height, score, max(width, height), min(width, height), 0, shape, corners
        )


class DiameterLimits(NamedTuple):
    least_px: float = 0.0
    most_px: float = math.inf

    def score(self, diameters_px: tuple[float, ...]) -> float:
        """Above 1 if any cable is outside them."""
        return max(
            (max(self.least_px / each, each / self.most_px) for each in diameters_px), default=0
        )


@dataclass(frozen=True)
class Inspection:
    verdict: Verdict
    score: float | None = None
    """Continuous on passing frames too; 1 is the limit."""
    reason: str | None = None
    regions: tuple[Region, ...] = ()
    """The worst first, at most `MAX_REGIONS`."""
    region_count: int = 0
    """All that were found, also those beyond `MAX_REGIONS`."""
    product: Product | None = None
    diameter_px: float | None = None
    """Of the thickest cable."""
    diameters_px: tuple[float, ...] = ()
    """Of each cable, from the top or the left."""
    brightness: float | None = None
    """Of the product, as a share of the camera's full scale."""
    sharpness: float | None = None
    """1 is as sharp as pixels can be. None on a plain surface, which has no detail to tell by."""
    appearances: tuple["Appearance", ...] = field(default=(), compare=False, repr=False)
    """Of each cable, or of the surface, unless a recipe has judged them: the daemon compares them
    along a reel."""
    extent: Box | None = field(default=None, compare=False, repr=False)
    """Round the product."""
    area: Box | None = field(default=None, compare=False, repr=False)
    """The part of the frame that was judged."""
    pattern: Array | None = field(default=None, compare=False, repr=False)
    """The product in a few coarse cells, to tell whether it has moved."""
    mask: NDArray[np.uint8] | None = field(default=None, compare=False, repr=False)
    """Frame-sized, 255 on every defect pixel; only when the verdict is `defect`."""
    score_map: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)
    """Frame-sized, and only on request: each pixel's score."""
    stage_seconds: dict[str, float] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def refused(cls, reason: str) -> "Inspection":
        return cls(Verdict.NOT_INSPECTED, reason=reason)

    def with_fault(self, score: float, region: Region | None = None) -> "Inspection":
        """The one way in which what is known beyond the surface makes a frame a defect."""
        added = (region,) if region else ()
        return replace(
            self,
            verdict=Verdict.DEFECT,
            reason=None,
            score=max(score, self.score or 0),
            regions=added + self.regions,
            region_count=len(added) + self.region_count,
        )

    def held_to(self, limits: DiameterLimits) -> "Inspection":
        return self.with_fault(score) if (score := limits.score(self.diameters_px)) > 1 else self
