"""What stands in front of the camera: the lit backdrop, and the path of the cable over it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.camera import illumination
from inspector.simulator.look import Floats, Look, Size, as_planes, grey_of
from inspector.simulator.stencils import arc

_GRAIN_TILE_PX = 127
_SMALLEST_FRAME_PX = 32


@dataclass(frozen=True)
class Wave:
    """Smooth variation along the product, between -1 and 1."""

    wavelengths: tuple[float, ...]
    phases: tuple[float, ...]

    @classmethod
    def random(cls, rng: Generator, shortest: float) -> "Wave":
        return cls(tuple(shortest * rng.uniform(1, 3, 2)), tuple(rng.uniform(0, 2 * np.pi, 2)))

    def at(self, along: NDArray[np.int64]) -> Floats:
        angles = np.outer(along, 2 * np.pi / np.array(self.wavelengths)) + self.phases
        return np.asarray(np.sin(angles).mean(axis=1), np.float32)


@dataclass(frozen=True)
class Stage:
    """Everything but the flaws and the noise. The product always runs along the rows here."""

    look: Look
    is_cable: bool
    light: Floats
    background: Floats
    """Lit colour planes: the backdrop, or the plain surface itself."""
    axis: Floats
    """The row of the product's axis in each column, before it wanders."""
    wander_px: float
    wander: Wave
    gloss: Wave
    grain: Floats
    sheen: Wave
    sway: Wave
    roll: float
    """How far a twisting cable has turned at its start, in radians."""

    @classmethod
    def random(cls, rng: Generator, look: Look, size: Size, *, is_cable: bool) -> "Stage":
        if min(size) < _SMALLEST_FRAME_PX:
            raise ValueError(f"size {size} is under {_SMALLEST_FRAME_PX} pixels on a side")
        length, breadth = size[::-1] if look.upright else size
        light = illumination(rng, look, length, breadth)
        background = as_planes(look.backdrop if is_cable else look.jacket) * light
        axis = np.full(length, breadth / 2)
        wander_px = 0.0
        if is_cable:
            if not 8 <= look.diameter_px <= look.span_px <= 0.7 * breadth:
                raise ValueError(f"a cable of {look.span_px:g} px does not suit size {size}")
            background += _dust(rng, look, length, breadth)
            # Both edges stay in view, with a lump on them too.
            room = 0.49 * breadth - 0.5 * look.span_px - 0.18 * look.diameter_px
            wander_px = min(look.wander_px, room / 3)
            rise = min(np.tan(np.radians(look.tilt_degrees)) * length / 2, room - wander_px)
            rise *= rng.uniform(-1, 1)
            shift = rng.uniform(-0.5, 0.5) * (room - wander_px - abs(rise))
            axis += shift + np.linspace(-rise, rise, length)
        tile = cv2.blur(rng.standard_normal((_GRAIN_TILE_PX,) * 2, np.float32), (2, 2))
        return cls(
            look,
            is_cable,
            light,
            background,
            axis.astype(np.float32),
            wander_px,
            wander=Wave.random(rng, shortest=length),
            gloss=Wave.random(rng, shortest=length),
            grain=np.asarray(tile * (2 * look.grain), np.float32),
            sheen=Wave.random(rng, shortest=3 * look.diameter_px),
            sway=Wave.random(rng, shortest=4 * look.diameter_px),
            roll=rng.uniform(0, 2 * np.pi),
        )

    @property
    def length(self) -> int:
        return int(self.light.shape[1])

    @property
    def breadth(self) -> int:
        return int(self.light.shape[0])

    @property
    def product_width(self) -> float:
        return self.look.diameter_px if self.is_cable else self.breadth

    def grain_at(self, rows: NDArray[np.int64], along: NDArray[np.int64]) -> Floats:
        return self.grain.take(along % _GRAIN_TILE_PX, axis=1)[rows % _GRAIN_TILE_PX]


def _dust(rng: Generator, look: Look, length: int, breadth: int) -> Floats:
    """Grey levels to add to the backdrop."""
    dust = np.zeros((breadth, length), np.uint8)
    for _ in range(look.dust):
        place, strength = rng.integers((length, breadth)), int(rng.integers(15, 110))
        if rng.random() < 0.2:
            fibre = arc(rng, rng.uniform(8, 40), rng.uniform(0, np.pi)) + place
            cv2.polylines(dust, [fibre.astype(np.int32)], False, strength // 2, 1, cv2.LINE_AA)
        else:
            cv2.circle(dust, place.tolist(), int(rng.integers(1, 4)), strength, -1, cv2.LINE_AA)
    return dust * np.float32(1 if grey_of(look.backdrop) < 128 else -1)
