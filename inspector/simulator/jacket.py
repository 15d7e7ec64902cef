"""What a sound cable carries: stripe, print, strands and water."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.legend import Legend
from inspector.simulator.look import Floats, Look, as_planes, grey_of

_STRIPE_RADIANS = 0.15
_LAY_DIAMETERS = 5


def jacket_colours(
    look: Look, across: Floats, along: NDArray[np.int64], roll: float, legends: Sequence[Legend]
) -> tuple[Floats, NDArray[np.bool_]]:
    """The unlit colour planes, and where stripe or print lie."""
    colours, patterned = as_planes(look.jacket), np.zeros(across.shape, bool)
    if not (look.stripe or legends):
        return colours, patterned
    turned = roll + 2 * np.pi * along / look.twist_px if look.twist_px else 0.0
    angle = np.asarray(np.arcsin(across) - turned, np.float32)
    coats: list[tuple[Floats, NDArray[Any]]] = []
    if look.stripe:
        off_stripe = np.abs(_wrapped(angle - np.arcsin(look.stripe_at)))
        inside_px = (_STRIPE_RADIANS - off_stripe) * look.diameter_px / 2
        coats.append((as_planes(look.stripe), np.clip(0.5 + inside_px / 1.5, 0, 1)))
    for legend in legends:
        rows = _wrapped(angle) * look.diameter_px / 2 + len(legend.opacity) / 2
        columns = np.broadcast_to(along - legend.start, rows.shape)
        opacity = cv2.remap(legend.opacity, columns.astype("f4"), rows.astype("f4"), 1)
        ink = 235 if grey_of(look.jacket) < 140 else 20
        coats.append((as_planes((ink, ink, ink)), opacity))
    for colour, opacity in coats:
        colours = colours + (colour - colours) * opacity.astype(np.float32)
        patterned |= opacity > 0.1
    return colours, patterned


def strand_relief(look: Look, across: Floats, along: NDArray[np.int64], roll: float) -> Floats:
    """1 on the crown of a strand, and 0 in the groove between two."""
    turned = roll + 2 * np.pi * along / (_LAY_DIAMETERS * look.diameter_px)
    one, other = (look.strands / 2 * (np.arcsin(across) + way * turned) for way in (1, -1))
    if look.braided:
        on_top = (np.floor(one / np.pi) + np.floor(other / np.pi)) % 2
        one = np.where(on_top, one, other)
    return np.asarray(np.sqrt(np.abs(np.sin(one))), np.float32)


def draw_water(
    rng: Generator, mean_count: float, planes: Floats, pattern: NDArray[np.uint8], edges: Floats
) -> None:
    """Each drop has a dark rim, and a glint towards the lamp."""
    y, x = (
        np.arange(len(pattern), dtype="f4")[:, None],
        np.arange(pattern.shape[1], dtype="f4")[None],
    )
    for _ in range(rng.poisson(mean_count)):
        column = int(rng.integers(pattern.shape[1]))
        upper, lower = edges[:, column]
        radius = rng.uniform(3, 4 + (lower - upper) / 30)
        row = upper + rng.uniform(0.15, 0.85) * (lower - upper)
        rows, columns = (
            slice(max(int(at - 2 * radius), 0), int(at + 2 * radius)) for at in (row, column)
        )
        dy, dx = (y[rows] - row) / radius, (x[:, columns] - column) / radius
        rim = np.exp(-0.5 * ((np.hypot(dx, dy) - 0.9) / 0.17) ** 2)
        glint = np.exp(-0.5 * (np.hypot(dx, dy + 0.3) / 0.25) ** 2)
        drop = planes[:, rows, columns]
        drop *= 1 - 0.5 * rim
        drop += (255 - drop) * 0.7 * glint
        pattern[rows, columns][np.hypot(dx, dy) < 1.2] = 255


def _wrapped(angle: Floats) -> Floats:
    return np.asarray((angle + np.pi) % (2 * np.pi) - np.pi)
