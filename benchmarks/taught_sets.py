"""Taught accuracy and speed on labelled sets: python -m benchmarks.taught_sets SET..."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import algorithms
from benchmarks.timing import median_seconds, otsu_script
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.detection.taught.teaching import teach


def pictures(folder, pattern):
    return [(p.name, cv2.imread(str(p), cv2.IMREAD_ANYCOLOR)) for p in sorted(folder.glob(pattern))]


def evaluated(folder, recipe):
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "set.recipe"
        path.write_bytes(recipe.to_bytes())
        command = [
            sys.executable,
            "-m",
            "inspector",
            "evaluate",
            folder,
            "--json",
            "--recipe",
            path,
        ]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def main():
    cv2.setNumThreads(1)
    untaught = Detector(algorithms.configure(), Limits(), View(product="auto"))
    print(
        "| Set | Image AUROC | Pixel AUROC | Good rejected | Caught | Caught at the best limit "
        "| IoU of caught | ms | x Otsu | Teaching, in frames inspected |\n" + "|---" * 10 + "|"
    )
    aurocs = []
    for folder in map(Path, sys.argv[1:]):
        good = pictures(folder, "train/good/*")
        teach(good, untaught)
        began = time.perf_counter()
        detector = replace(untaught, recipe=teach(good, untaught).recipe)
        teaching = time.perf_counter() - began
        test = pictures(folder, "test/*/*")
        ours, otsu = np.sum(
            [
                [median_seconds(work, image, repeats=3) for work in (detector.inspect, otsu_script)]
                for _, image in test
            ],
            axis=0,
        ) / len(test)
        f = evaluated(folder, detector.recipe)
        aurocs.append(f["image_auroc"])
        print(
            f"| {folder.name} | {f['image_auroc']:.3f} | {f['pixel_auroc']:.3f} "
            f"| {f['good_rejected']} of {f['good_frames']} "
            f"| {f['defects_caught']} of {f['defective_frames']} "
            f"| {f['best_catch_rate_at_5_percent'] * f['defective_frames']:.0f} "
            f"| {f['outline_iou_of_caught']:.2f} | {ours * 1e3:.1f} | {ours / otsu:.1f} "
            f"| {teaching / ours:.0f} |"
        )
    print(f"Mean image AUROC {np.mean(aurocs):.3f}")


if __name__ == "__main__":
    main()
