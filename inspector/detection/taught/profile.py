"""A cable's usual look from edge to edge, against which a full-length stripe or line shows."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from pydantic import model_validator

from inspector.detection.flatten import PEDESTAL
from inspector.detection.marks import FAINTEST
from inspector.detection.result import Array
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
        along = (np.arange(cells.shape[1]) + 0.5) * strip.pixels.shape[1] / cells.shape[1]
        expected = scene.model.expected[:, along.astype(int)]
        rows = slice(strip.margin, -strip.margin)
        grooves = middle(expected - cells, 1)[rows] * np.ones(3, np.float32)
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
        taught = np.minimum(section.grooves, _rows(self.grooves, len(section.shape)))
        unbridged = np.where(taught * section.brightness > 4, taught, 0)
        change = -(self.excess(section) + unbridged * section.brightness)
        margin, model = scene.strip.margin, scene.model
        change = np.pad(change[:, : model.expected.shape[2]], ((margin, margin), (0, 0))).round()
        rows = np.flatnonzero(change.any(axis=1))
        if len(rows):
            expected = model.expected.copy()
            expected[rows] = (expected[rows] + change[rows, None]).clip(0, 255)
            scene.model = replace(model, expected=expected)

    def excess(self, section: Section) -> Array:
        """Grey levels by which the profile, with its grooves bridged, leaves the taught range."""
        count = len(section.shape)
        taught = np.minimum(section.grooves, _rows(self.grooves, count))
        shape = section.shape + section.grooves - taught
        allowed = shape.clip(_rows(self.darkest, count), _rows(self.lightest, count))
        return np.asarray((shape - allowed) * section.brightness)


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
    rim = 2 + count // 16
    scores = [np.abs(profile.excess(s)[rim:-rim]).max(initial=0) / FAINTEST for s in sections]
    odd = {n: float(score) for n, score in enumerate(scores) if score >= 1}
    return (profile, odd) if len(odd) <= MOST_ODD * len(sections) else (None, {})


def _rows(profile: Array, count: int) -> Array:
    return cv2.resize(profile.astype(np.float32), (3, count))
