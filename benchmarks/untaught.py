"""Untaught accuracy on the simulator: python -m benchmarks.untaught [--first-seed N]"""

import argparse
from collections import Counter, defaultdict
from multiprocessing import Pool

import cv2
import numpy as np

import algorithms
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.simulator import DEFECTS, SURFACE_DEFECTS, sample


def product_of(seed):
    return "surface" if seed % 5 == 0 else "cable"


def gain_of(seed):
    return np.random.default_rng(seed).uniform(0.35, 1.3)


def kind_of(seed):
    kinds = DEFECTS if product_of(seed) == "cable" else SURFACE_DEFECTS
    return kinds[seed // 5 % len(kinds)]


def frame_of(seed, defective):
    kind = kind_of(seed) if defective else None
    return sample(seed, kind, product=product_of(seed), gain=gain_of(seed))


def overlap(inspection, truth):
    """The IoU of all outlines with the truth; 0 unless the defect itself was marked."""
    if inspection.mask is None:
        return 0.0
    return np.count_nonzero(inspection.mask & truth) / np.count_nonzero(inspection.mask | truth)


def judged(seed, defective):
    frame, view = frame_of(seed, defective), View(product=product_of(seed))
    found = Detector(algorithms.configure(), Limits(), view).inspect(frame.image)
    return found.verdict, found.reason, overlap(found, frame.mask)


def refusals(outcomes):
    return dict(Counter(reason.split(":")[0] for _, reason, _ in outcomes if reason))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--first-seed", type=int, default=1_000_000)
    parser.add_argument("--good", type=int, default=5000)
    parser.add_argument("--defective", type=int, default=1800)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    first = options.first_seed
    with Pool() as pool:
        good = pool.starmap(judged, [(first + n, False) for n in range(options.good)])
        bad = pool.starmap(judged, [(first + n, True) for n in range(options.defective)])
    alarms = [seed for seed, (verdict, *_) in enumerate(good, first) if verdict == "defect"]
    print(f"{len(alarms)} false alarms in {len(good)} good frames: {alarms}")
    print(f"Not inspected: good {refusals(good)}; defective {refusals(bad)}")

    overlaps = defaultdict(dict)
    for seed, (_, reason, iou) in enumerate(bad, first):
        if not reason:
            overlaps[kind_of(seed)][seed] = overlaps["all"][seed] = iou
    print("| Defect | Inspected | Found | Mean IoU | Missed seeds |\n|---|---|---|---|---|")
    for kind, found in sorted(overlaps.items()):
        values, missed = np.array([*found.values()]), [s for s in found if not found[s]]
        row = kind, len(values), f"{np.mean(values > 0):.1%}", f"{values.mean():.2f}", missed[:8]
        print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()
