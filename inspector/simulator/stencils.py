"""The shapes of marks, as opacity: 0.5 and over is the mark, and less is its soft fringe."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from inspector.simulator.look import Floats

_OVERSAMPLING = 4


def blob(rng: Generator, length: float, width: float, *, ragged: float, fringe: float) -> Floats:
    """An ellipse whose radius varies by the share `ragged` and that fades over `fringe` pixels."""
    reach_x, reach_y = (int(side / 2 * (1 + ragged) + fringe) + 1 for side in (length, width))
    x = np.arange(-reach_x, reach_x + 1, dtype=np.float32) / (length / 2)
    y = np.arange(-reach_y, reach_y + 1, dtype=np.float32)[:, None] / (width / 2)
    angle = np.arctan2(y, x)
    rim = 1 + ragged / 3 * sum(np.sin(lobes * angle + rng.uniform(0, 7)) for lobes in (2, 3, 5))
    inside_px = (rim - np.hypot(x, y)) * min(length, width) / 2
    return np.asarray(np.clip(0.5 + inside_px / fringe, 0, 1), np.float32)


def arc(rng: Generator, length: float, angle: float) -> Floats:
    """Points along a slightly bent line through the origin."""
    along = np.linspace(-0.5, 0.5, 12)
    points = (along + 1j * rng.uniform(-0.3, 0.3) * along**2) * length * np.exp(1j * angle)
    return np.column_stack([points.real, points.imag]).astype(np.float32)


def strokes(lines: Sequence[Floats], width: float) -> Floats:
    points = np.concatenate(lines)
    corner = points.min(axis=0) - width
    columns, rows = np.ceil(points.max(axis=0) + width - corner).astype(int)
    fine = np.zeros((rows * _OVERSAMPLING, columns * _OVERSAMPLING), np.uint8)
    polylines = [np.rint((line - corner) * _OVERSAMPLING).astype(np.int32) for line in lines]
    cv2.polylines(fine, polylines, False, 255, round(width * _OVERSAMPLING))
    cover = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA) / 255
    return solid(cover.astype(np.float32))


def solid(cover: Floats) -> Floats:
    """Full opacity on every pixel half covered, so that a thin mark has its stated contrast."""
    return np.where(cover >= 0.5, 1, cover).astype(np.float32)


def lettering(text: str, height: int) -> Floats:
    font, thickness = cv2.FONT_HERSHEY_SIMPLEX, max(1, height // 9)
    scale = cv2.getFontScaleFromHeight(font, height, thickness)
    (width, _), _ = cv2.getTextSize(text, font, scale, thickness)
    canvas = np.zeros((2 * height, width + 2), np.uint8)
    cv2.putText(canvas, text, (1, height * 3 // 2), font, scale, 255, thickness, cv2.LINE_AA)
    return (canvas / 255).astype(np.float32)
