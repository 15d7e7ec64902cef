"""Untaught accuracy on the simulator: python -m benchmarks.untaught [--first-seed N]"""

import argparse
from collections import defaultdict

import cv2
import numpy as np

import algorithms
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.simulator import DEFECTS, SURFACE_DEFECTS, sample


def product_of(seed):
    return "surface" if seed % 5 == 0 else "cable"


def overlap(inspection, truth):
    """The IoU of all outlines with the truth; 0 unless the defect itself was marked."""
    if inspection.mask is None:
        return 0.0
    return np.count_nonzero(inspection.mask & truth) / np.count_nonzero(inspection.mask | truth)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--first-seed", type=int, default=1_000_000)
    parser.add_argument("--good", type=int, default=5000)
    parser.add_argument("--defective", type=int, default=1800)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    detector = Detector(algorithms.configure(), Limits(), View())
    surface_detector = Detector(algorithms.configure(), Limits(), View(product="surface"))

    scores, rejected = [], []
    for seed in range(options.first_seed, options.first_seed + options.good):
        inspection = detector.inspect(sample(seed, product=product_of(seed)).image)
        scores.append(inspection.score or 0)
        if inspection.verdict != "pass" or inspection.product != product_of(seed):
            rejected.append((seed, inspection.reason or round(inspection.score, 2)))
    if scores:
        print(f"{len(rejected)} of {options.good} good frames rejected: {rejected}")
        print("scores at 50, 99, 99.9, 100%:", np.percentile(scores, [50, 99, 99.9, 100]).round(2))

    overlaps = defaultdict(dict)
    for seed in range(options.first_seed, options.first_seed + options.defective):
        kinds = DEFECTS if product_of(seed) == "cable" else SURFACE_DEFECTS
        kind = kinds[seed % len(kinds)]
        frame = sample(seed, kind, product=product_of(seed))
        # A band right across a surface looks just like a cable, unless the product is named.
        ambiguous = (product_of(seed), kind) == ("surface", "patch")
        inspection = (surface_detector if ambiguous else detector).inspect(frame.image)
        overlaps[kind][seed] = overlaps["all"][seed] = overlap(inspection, frame.mask)
    print("| Defect | Frames | Found | Mean IoU | Missed seeds |\n|---|---|---|---|---|")
    for kind, found in sorted(overlaps.items()):
        values, missed = np.array([*found.values()]), [s for s in found if not found[s]]
        row = kind, len(values), f"{np.mean(values > 0):.1%}", f"{values.mean():.2f}", missed[:8]
        print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()
