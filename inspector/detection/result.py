"""What inspecting one frame yields."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Image = Array
"""HxW grey or HxWx3 in OpenCV's blue, green, red order; 8-bit, 16-bit or float."""

Box = tuple[int, int, int, int]
"""x, y, width, height in pixels."""

Product = Literal["cable", "surface"]
Shape = Literal["spot", "line", "patch", "lump", "neck"]

STAGES = ("locate", "flatten", "cluster", "score", "regions")
MAX_REGIONS = 50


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
    mask: NDArray[np.uint8] | None = field(default=None, compare=False, repr=False)
    """Frame-sized, 255 on every defect pixel; only when the verdict is `defect`."""
    score_map: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)
    """Frame-sized, and only on request: each pixel's score."""
    stage_seconds: dict[str, float] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def refused(cls, reason: str) -> "Inspection":
        return cls(Verdict.NOT_INSPECTED, reason=reason)
