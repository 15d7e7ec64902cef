"""What the clustering is worth to a verdict: python -m benchmarks.clustering [DATA]

The detector runs as it is, with something else in the place of both of its clusterings.
"""

import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np

import algorithms
from benchmarks import photographs
from benchmarks.untaught import overlap
from inspector.detection import regions, silhouette
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.simulator import DEFECTS, Look, sample

FRAMES = 240
NOISES = ((0, 0), (8, 0), (14, 0), (20, 0), (8, 0.05), (8, 0.15))  # Grey levels, and impulses.


def _classes(picture, labels):
    centres = [[picture[labels == n].mean() if (labels == n).any() else 0] for n in (0, 1)]
    return SimpleNamespace(labels=labels, centres=np.array(centres))


def otsu(picture, _):
    return _classes(picture, cv2.threshold(picture, 0, 1, cv2.THRESH_OTSU)[1])


def random_labels(picture, _):
    return _classes(picture, np.random.default_rng(0).integers(2, size=picture.shape, dtype="u1"))


def plain_fcm(picture, configured):
    stops = {"tolerance": configured.tolerance, "max_iterations": configured.max_iterations}
    return algorithms.segment(picture, "fcm", **stops)


STAND_INS = {
    "robust_fcm": algorithms.segment,
    "fcm": plain_fcm,
    "Otsu": otsu,
    "random": random_labels,
}


@contextmanager
def clustering_by(stand_in):
    with ExitStack() as stack:
        for module in (silhouette, regions):
            stack.enter_context(patch.object(module, "segment", stand_in))
        yield


def noisy(frame, seed, sigma, impulses):
    rng = np.random.default_rng(seed)
    image = (frame.image + rng.normal(0, sigma, frame.image.shape)).clip(0, 255).astype(np.uint8)
    hits = rng.random(image.shape[:2]) < impulses
    image[hits] = 255 * rng.integers(2, size=(hits.sum(), 1))
    return replace(frame, image=image)


def simulated(seed):
    look = replace(Look.random(seed), noise=2, impulses=0, jpeg_quality=None)
    return sample(seed, DEFECTS[seed // 2 % len(DEFECTS)] if seed % 2 else None, look=look)


def row(frames):
    detector, cells = Detector(algorithms.configure(), Limits(), View(product="cable")), []
    for stand_in in STAND_INS.values():
        with clustering_by(stand_in):
            found = [(detector.inspect(each.image), each.mask) for each in frames]
        right = [overlap(f, mask) > 0 if mask.any() else f.verdict == "pass" for f, mask in found]
        refused = np.mean([f.verdict == "not_inspected" for f, _ in found])
        cells.append(f"{np.mean(right):.0%} ({refused:.0%})")
    return " | ".join(cells)


def main():
    cv2.setNumThreads(1)
    seeds = range(2_000_000, 2_000_000 + FRAMES)
    sources = {"simulator": [simulated(seed) for seed in seeds]}
    for data in map(Path, sys.argv[1:]):
        sources["photographs"] = [
            photographs.view(data, s, photographs.defect_of(s)) for s in seeds
        ]
    print("Right verdicts (and frames not inspected)\n")
    print(f"| Frames | Added noise | Impulses | {' | '.join(STAND_INS)} |\n" + "|---" * 7 + "|")
    for name, frames in sources.items():
        for sigma, impulses in NOISES:
            spoilt = [noisy(frame, n, sigma, impulses) for n, frame in enumerate(frames)]
            print(f"| {name} | {sigma} | {impulses:.0%} | {row(spoilt)} |", flush=True)


if __name__ == "__main__":
    main()
