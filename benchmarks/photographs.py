"""Seeded views of the two public photographs of cable, some with a defect painted in.

python -m benchmarks.photographs DATA [--first-seed N]
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import algorithms
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.simulator.flaws import random_flaw

# Model-labelled: each defect's box, and the rows that hold none.
BOXES = {"cut": (268, 483, 84, 33), "scratches": (243, 527, 60, 191)}
CLEAN_ROWS = [("cut", 0, 280), ("cut", 560, 1000), ("scratches", 0, 510)]
PAINTED = ("pinhole", "scratch", "cut", "scuff", "stain")
SMALLEST_PX = 200


@dataclass(frozen=True)
class PhotoView:
    image: np.ndarray
    mask: np.ndarray
    """255 on the painted defect, or in the box of the real one."""
    diameter_px: float


@cache
def photograph(data, name):
    """The picture, and the columns of both edges in each row, by a threshold set by eye."""
    image = cv2.imread(str(data / "cable" / f"{name}.bmp"))
    blue = cv2.medianBlur(image[:, :, 0], 5) > 75
    blue[:, :200] = False  # Scuffs on the backdrop.
    blue[0], blue[-1] = blue[1], blue[-2]  # The camera left these rows black.
    return image, blue.argmax(axis=1), blue.shape[1] - blue[:, ::-1].argmax(axis=1)


def view(data, seed, defect=None):
    """A crop that holds both edges, scaled, turned and exposed at random.

    `defect` is None for a clean stretch, "real", or one of `PAINTED`.
    """
    rng = np.random.default_rng(seed)
    if defect == "real":
        name = str(rng.choice(list(BOXES)))
        x, y, width, height = BOXES[name]
        top, bottom = _stretch(rng, (0, 1000), (y, y + height))
    else:
        name, first, last = CLEAN_ROWS[rng.integers(len(CLEAN_ROWS))]
        top = rng.integers(first, last - SMALLEST_PX + 1)
        bottom = rng.integers(top + SMALLEST_PX, last + 1)
    image, lefts, rights = photograph(data, name)
    lefts, rights = lefts[top:bottom], rights[top:bottom]
    left, right = _stretch(rng, (0, image.shape[1]), (lefts.min() - 4, rights.max() + 4))
    image, mask = image[top:bottom, left:right], np.zeros((bottom - top, right - left), np.uint8)
    if defect == "real":
        mask[y - top : y - top + height, x - left : x - left + width] = 255
    scale = 2 ** rng.uniform(-1, 1)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=method).astype(np.float32)
    mask = cv2.resize(mask, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    diameter = scale * float(np.median(rights - lefts))
    if defect in PAINTED:
        _paint(rng, image, mask, defect, diameter, scale * ((lefts + rights) / 2 - left))
    image = (image * rng.uniform(0.35, 1.3)).round().clip(0, 255).astype(np.uint8)
    turns = rng.integers(4)
    return PhotoView(*(np.rot90(each, turns).copy() for each in (image, mask)), diameter)


def _stretch(rng, limits, held):
    while True:
        start, end = rng.integers(limits[0], held[0] + 1), rng.integers(held[1], limits[1] + 1)
        if end - start >= SMALLEST_PX:
            return start, end


def _paint(rng, image, mask, kind, diameter, centres):
    flaw = random_flaw(rng, kind, rng.uniform(40, 80), diameter, len(image))
    across, along = np.nonzero(flaw.opacity[:, : len(image) - 8])
    opacity = flaw.opacity[across, along]
    rows = along + rng.integers(4, len(image) - 3 - along.max())
    columns = across + flaw.top + int(centres[int(rows.mean() * len(centres) / len(image))])
    under = image[rows, columns]
    target = 0 if flaw.contrast < 0 else 255
    share = opacity * abs(flaw.contrast) / np.abs(target - under @ (0.114, 0.587, 0.299))
    image[rows, columns] = under + (target - under) * share.clip(0, 1)[:, None]
    mask[rows[opacity >= 0.5], columns[opacity >= 0.5]] = 255


def defect_of(seed):
    """Half of the views are clean, a quarter hold a real defect, and a quarter a painted one."""
    return (None, "real", None, PAINTED[seed // 4 % len(PAINTED)])[seed % 4]


def tally(detector, data, seeds):
    counts = Counter()
    for seed in seeds:
        seen = view(data, seed, defect := defect_of(seed))
        found = detector.inspect(seen.image)
        measured = (
            len(found.diameters_px) == 1 and abs(found.diameter_px / seen.diameter_px - 1) < 0.1
        )
        right = (
            found.verdict == "pass"
            if defect is None
            else found.mask is not None and (found.mask & seen.mask).any()
        )
        kind = "painted" if defect in PAINTED else defect or "clean"
        counts.update({"views": 1, "measured": int(measured), kind: 1, f"{kind} right": int(right)})
    return counts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--first-seed", type=int, default=1_000_000)
    parser.add_argument("--views", type=int, default=500)
    options = parser.parse_args()
    detector = Detector(algorithms.configure(), Limits(), View(product="cable"))
    counts = tally(
        detector, options.data, range(options.first_seed, options.first_seed + options.views)
    )
    print(f"Located, with the diameter within 10%: {counts['measured']} of {counts['views']}")
    for kind in ("clean", "real", "painted"):
        print(f"Right, {kind}: {counts[f'{kind} right']} of {counts[kind]}")


if __name__ == "__main__":
    main()
