"""A cable's usual look from edge to edge, against which a full-length stripe or line shows."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from pydantic import model_validator

from inspector.detection.flatten import PEDESTAL
from inspector.detection.marks import FAINTEST
from inspector.detection.result import Array
from inspector.detection.sampling import Axes
from inspector.detection.scene import Scene
from inspector.detection.series import middle
from inspector.detection.taught.stored import Numbers, Stored, require

STEADY = 0.2  # Profiles that differ more than this from frame to frame teach nothing.
MOST_ODD = 0.2


@dataclass(frozen=True)
class Section:
    """One frame's profile, as rows x 3 between the cable's edges."""

    shape: Array
    """Over `brightness`, so that the lamp drops out."""
    grooves: Array
    """How far the untaught model stands above it: it bridges narrow dark lines."""
    brightness: float

    @classmethod
    def of(cls, scene: Scene) -> "Section":
        strip, cells = scene.strip, scene.surveyed.cells
        along = Axes(strip.pixels).stations(cells.shape[1])
        expected = scene.model.expected[:, along]
        rows = slice(strip.margin, -strip.margin)
        grooves = middle(expected - cells, 1)[rows].clip(0) * np.ones(3, np.float32)
        profile = middle(expected, 1)[rows] - grooves + PEDESTAL
        brightness = float(middle(profile.mean(axis=1)))
        return cls(profile / brightness, grooves / brightness, brightness)


class Profile(Stored):
    darkest: Numbers
    lightest: Numbers
    grooves: Numbers
    """The depth of the narrow dark stripes that a sound cable has."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.darkest.shape == self.lightest.shape == self.grooves.shape, "the profile")
        require(self.darkest.shape[1:] == (3,), "the profile")
        return self

    def apply(self, scene: Scene) -> None:
        """Make the scene's model expect the taught stripes, and no others."""
        section = Section.of(scene)
        excess, stripes, _ = self._compared(section)
        expect_stripes(scene, stripes, excess)

    def score(self, section: Section) -> float:
        excess, _, die_lines = self._compared(section)
        rim = 2 + len(excess) // 16
        return float(np.abs(excess - die_lines)[rim:-rim].max(initial=0)) / FAINTEST

    def _compared(self, section: Section) -> tuple[Array, Array, Array]:
        """In grey levels: what leaves the taught range; and grooves, taught and not."""
        count, brightness = len(section.shape), section.brightness
        stripes = np.minimum(section.grooves, _rows(self.grooves, count))
        shape = section.shape + section.grooves - stripes
        excess = shape - shape.clip(_rows(self.darkest, count), _rows(self.lightest, count))
        return excess * brightness, stripes * brightness, (section.grooves - stripes) * brightness


def expect_stripes(scene: Scene, stripes: Array, excess: Array | float = 0) -> None:
    """Put dark `stripes` back into a cable's model, and take `excess` out. Both are per row."""
    model, margin = scene.model, scene.strip.margin
    levels = (stripes + excess)[:, : model.expected.shape[2]]
    rows = np.flatnonzero(np.abs(levels).max(axis=1) > 4)
    if not len(rows):
        return
    expected = model.expected.copy()
    expected[rows + margin] = (expected[rows + margin] - levels[rows, None]).clip(0, 255)
    # A pixel on a stripe's border may fall on either side of it.
    beside, depth = np.ones((3, 1), np.uint8), np.pad(stripes, ((margin, margin), (0, 0)))
    changes = cv2.dilate(depth, beside) - depth, depth - cv2.erode(depth, beside)
    slack = model.slack + np.column_stack([change.max(axis=1) for change in changes])
    scene.model = replace(model, expected=expected, slack=slack.clip(0, 255).astype(np.uint8))


def learn_profile(sections: list[Section]) -> tuple[Profile | None, dict[int, float]]:
    """None if the profile is not steady; and the scores of the frames that depart from it."""
    count = int(np.median([len(section.shape) for section in sections]))
    shapes = np.array([_rows(section.shape, count) for section in sections])
    low, high = np.quantile(shapes, [0.2, 0.8], axis=0).astype(np.float32)
    if np.median(high - low) > STEADY / 2:
        return None, {}
    beside = np.ones((2 * (1 + count // 100) + 1, 1), np.uint8)
    grooves = np.quantile([_rows(section.grooves, count) for section in sections], 0.7, axis=0)
    profile = Profile(
        darkest=cv2.erode(2 * low - high, beside),
        lightest=cv2.dilate(2 * high - low, beside),
        grooves=2 * cv2.dilate(grooves.clip(0), beside),
    )
    scores = map(profile.score, sections)
    odd = {n: float(score) for n, score in enumerate(scores) if score >= 1}
    return (profile, odd) if len(odd) <= MOST_ODD * len(sections) else (None, {})


def _rows(profile: Array, count: int) -> Array:
    return cv2.resize(profile.astype(np.float32), (3, count))
