"""The kinds of defect, in the product's own coordinates: along it, and across from its axis."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from inspector.simulator.look import Floats
from inspector.simulator.stencils import arc, blob, solid, strokes

MAX_CONTRAST = 127
"""Any grey can change by this much in one direction or the other."""

# The share of the diameter that small marks keep to; nearer the rim they are seen edge on.
_FACE = 0.8


@dataclass(frozen=True)
class Mark:
    """A change of brightness on the surface."""

    kind: str
    start: int
    top: int
    opacity: Floats
    contrast: float
    """Negative for darker; the renderer turns the sign where it would clip."""

    @property
    def length(self) -> int:
        return int(self.opacity.shape[1])


@dataclass(frozen=True)
class Swelling:
    """A change of the cable's outline."""

    kind: str
    start: int
    outward_px: Floats
    """Two rows, for the upper and the lower edge."""

    @property
    def length(self) -> int:
        return int(self.outward_px.shape[1])


@dataclass(frozen=True)
class Growth:
    """Jacket where there should be backdrop."""

    kind: str
    start: int
    top: int
    opacity: Floats

    @property
    def length(self) -> int:
        return int(self.opacity.shape[1])


Flaw = Mark | Swelling | Growth


def _pinhole(rng: Generator, diameter: float, _length: int) -> Floats:
    across = rng.uniform(5, min(12, max(6, diameter / 6)))
    return solid(blob(rng, across, across, ragged=0, fringe=1))


def _scratch(rng: Generator, diameter: float, length: int) -> Floats:
    extent = rng.uniform(25, max(30, length / 4))
    steepest = np.arcsin(min(1, 0.55 * diameter / extent))
    return strokes([arc(rng, extent, rng.uniform(-steepest, steepest))], width=2)


def _cut(rng: Generator, diameter: float, _length: int) -> Floats:
    line = arc(rng, rng.uniform(0.35, 0.65) * diameter, np.pi / 2 + rng.uniform(-0.5, 0.5))
    return strokes([line], width=rng.uniform(3, max(4, diameter / 25)))


def _scuff(rng: Generator, diameter: float, _length: int) -> Floats:
    spread, angle = min(diameter, 160), rng.uniform(-0.3, 0.3)
    lines = [
        arc(rng, rng.uniform(0.3, 0.8) * spread, angle + rng.uniform(-0.25, 0.25))
        + (rng.uniform(-0.14, 0.14, 2) * spread).astype(np.float32)
        for _ in range(rng.integers(6, 14))
    ]
    return strokes(lines, width=2)


def _stain(rng: Generator, diameter: float, _length: int) -> Floats:
    width = max(10, rng.uniform(0.15, 0.45) * diameter)
    return blob(rng, width * rng.uniform(1, 2), width, ragged=0.3, fringe=rng.uniform(1, width / 5))


def _patch(rng: Generator, diameter: float, length: int) -> Floats:
    """A third of the product in view: a band right round it, or a long blot on its face."""
    if rng.random() < 0.5:
        return blob(rng, length / 3, 4 * diameter, ragged=0.05, fringe=8)
    return blob(rng, 0.57 * length, 0.75 * diameter, ragged=0.1, fringe=2)


def _die_line(rng: Generator, _diameter: float, length: int) -> Floats:
    return np.ones((rng.integers(2, 5), length), np.float32)


# Each kind's shape, and how often it is darker than the jacket.
_MARKS: dict[str, tuple[Callable[[Generator, float, int], Floats], float]] = {
    "pinhole": (_pinhole, 0.8),
    "scratch": (_scratch, 0.3),
    "cut": (_cut, 0.6),
    "scuff": (_scuff, 0.15),
    "stain": (_stain, 0.7),
    "patch": (_patch, 0.5),
    "die_line": (_die_line, 1),
}
_SWELLINGS = {"lump": 1, "neck": -1}

SURFACE_DEFECTS = tuple(_MARKS)
"""The kinds that need no outline, so that a plain surface can have them too."""
DEFECTS = (*_MARKS, *_SWELLINGS, "whisker", "blob", "break")


def random_flaw(
    rng: Generator, kind: str, contrast: float, diameter: float, frame_length: int
) -> Flaw:
    """A flaw that starts at 0 along the product."""
    if kind in _SWELLINGS:
        length = int(min(rng.uniform(0.6, 1.6) * diameter, frame_length / 3))
        height = max(4, rng.uniform(0.07, 0.16) * diameter)
        edges = [(1, 1), (1, 1), (1, 0), (0, 1)][rng.integers(4)]
        outward = np.outer(edges, _SWELLINGS[kind] * height * np.hanning(length))
        return Swelling(kind, 0, outward.astype(np.float32))
    if kind == "break":
        length = int(rng.uniform(0.03, 0.6) * frame_length) + 6
        return Swelling(kind, 0, np.full((2, length), -diameter / 2, np.float32))
    if kind == "blob":
        long = min(rng.uniform(0.8, 3) * diameter, frame_length / 2)
        opacity = blob(rng, long, rng.uniform(1.5, 2.4) * diameter, ragged=0.15, fringe=1.5)
        return Growth(kind, 0, -len(opacity) // 2, opacity)
    if kind == "whisker":
        line = arc(rng, rng.uniform(35, 70), np.pi / 2 + rng.uniform(-0.7, 0.7))
        opacity, root = strokes([line], width=rng.uniform(3, 7)), int(diameter / 2) - 10
        return Growth(kind, 0, root if rng.random() < 0.5 else -root - len(opacity), opacity)
    shape, dark_share = _MARKS[kind]
    opacity = shape(rng, diameter, frame_length)
    height = opacity.shape[0]
    play = max(0, _FACE * diameter - height) / 2
    top = round(rng.uniform(-play, play) - height / 2)
    return Mark(kind, 0, top, opacity, -contrast if rng.random() < dark_share else contrast)
