"""`Detector.inspect` and `segment` on frames of every size and depth."""

import cv2
import numpy as np

import algorithms
from benchmarks.frames import HD, clean, spotted
from benchmarks.scenes import blot
from benchmarks.timing import kmeans, median_seconds, otsu_script
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View

SIZES = ((320, 240), (4096, 256), HD, (2448, 2048), (5472, 3648))


def main():
    inspect = Detector(algorithms.configure(), Limits(), View(product="auto")).inspect
    print("| Frame | Cable, ms | Colour | Grey | 16-bit | Surface | 1,000 defects | `segment` |")
    print("|---" * 8 + "|")
    for size in SIZES:
        count = 4 if size[0] * size[1] < 3e6 else 1
        cables = [clean(n, size) for n in range(count)]
        surfaces = [clean(n, size, "surface") for n in range(count)]
        greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in cables]
        deep = [image.astype(np.uint16) * 257 for image in cables]
        ratios = [mean(otsu_script, each) / mean(inspect, each) for each in (cables, greys, deep)]
        ratios.append(mean(otsu_script, surfaces) / mean(inspect, surfaces))
        crowded = mean(inspect, map(spotted, surfaces)) / mean(inspect, surfaces)
        two_colours = blot(7, size, impulses=0.01)[0]
        points = two_colours.reshape(-1, 3).astype(np.float32)
        clustering = mean(kmeans, [points], 1) / mean(algorithms.segment, [two_colours])
        print(
            f"| {size[0]}x{size[1]} | {mean(inspect, cables) * 1e3:.1f} |",
            *(f"{ratio:.1f} |" for ratio in ratios),
            f"{crowded:.1f} |" if size != SIZES[0] else "no room |",
            f"{clustering:.0f} |",
            flush=True,
        )


def mean(work, images, repeats=3):
    return np.mean([median_seconds(work, image, repeats=repeats) for image in images])
