"""Made-up defects, against which a taught pattern is told apart."""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.detection.regions import ZERO
from inspector.detection.result import Array

# The ranges of width and of length, in pixels.
SPOT, LINE, BLOT = ((3, 12), (0, 2)), ((1, 4), (20, 150)), ((10, 40), (0, 30))
KINDS = (SPOT, LINE, SPOT, BLOT, SPOT, LINE)
CONTRASTS = (1.3, 8)  # In limits.
MARKS = 18


def painted(
    rng: Generator, residual: Array, beside: Array, jacket: Array, limit: float
) -> tuple[Array, Array]:
    """With spots, lines and blots added, mostly grey; and where they are.

    Half lie near the points `beside`. `limit` is the faintest defect, in the residual's levels.
    """
    height, width = residual.shape[:2]
    marks, mask = np.zeros(residual.shape, np.float32), np.zeros((height, width), np.uint8)
    for number in range(MARKS):
        contrast, start = rng.uniform(*np.log(CONTRASTS)), rng.uniform(0, (width, height))
        if len(beside) and rng.random() < 0.5:
            start = rng.choice(beside) + rng.normal(0, SPOT[0][1], 2)
        wide, long = rng.uniform(*np.array(KINDS[number % len(KINDS)]).T)
        angle = rng.uniform(0, np.pi)
        end = start + long * np.array([np.cos(angle), np.sin(angle) ** 3])  # Mostly lengthwise.
        # A mark adds grey, or hides the jacket under white or under black.
        sign, hiding = rng.choice((-1, 1)), rng.random() < 2 / 3
        tint = (255 * (sign > 0) - jacket) * sign + 1 if hiding else np.ones(3)
        tint = tint / np.sqrt(np.mean(tint**2)) + rng.normal(0, 1, 3) * rng.random() ** 4
        colour = sign * np.exp(contrast) * limit * tint
        for picture, ink in ((marks, colour.tolist()), (mask, [1])):
            cv2.line(picture, start.astype(int).tolist(), end.astype(int).tolist(), ink, int(wide))
    soft = cv2.GaussianBlur(marks, (0, 0), 0.3 + rng.random() ** 2)
    return (residual + soft).clip(0, 2 * ZERO - 1).astype(np.uint8), mask
