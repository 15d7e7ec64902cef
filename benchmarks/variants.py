"""Every algorithm beside cv2.kmeans, on one thread: python -m benchmarks.variants [NAME...]

Each figure is processor time over that of cv2.kmeans (k=2) on the same scene in colour. Two
classes in colour take the slowest of two blots and a landscape; the rest take the landscape.
Agreement with `exact=True` is the lowest over the 640x480 cases.
"""

import sys
import time

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from algorithms import available, segment
from benchmarks.scenes import blot
from benchmarks.timing import kmeans

SIZES = [(640, 480), (1920, 1080)]
CASES = [(2, "colour"), (2, "grey"), (4, "colour"), (4, "grey")]
LIMITS = {"n_fgfcm": 15} | dict.fromkeys(
    ["flicm", "spatial_fcm", "adaptive_fcm", "defcm", "ffa_sfcm"], 3
)


def landscape(seed, size):
    """Like a photograph: a few materials with soft borders, under uneven light, with grain."""
    rng = np.random.default_rng(seed)

    def field(cells, depth):
        coarse = rng.random((*cells, depth), np.float32)
        return np.atleast_3d(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))

    shares = np.exp(14 * field((4, 5), 4))
    materials = np.array([[40, 70, 35], [120, 95, 60], [110, 150, 210], [225, 220, 200]])
    image = shares / shares.sum(axis=2, keepdims=True) @ materials * (0.8 + 0.3 * field((9, 12), 1))
    return (image + rng.normal(0, 5, image.shape)).clip(0, 255).astype(np.uint8)


def scenes(size):
    return [blot(100, size)[0], blot(101, size, 0.3, 20, 0.05)[0], landscape(0, size)]


def least_seconds(function, *arguments):
    """The best of up to five calls; a slow function gets fewer."""
    times = []
    while len(times) < 5 and sum(times) < 0.04:
        began = time.process_time()
        function(*arguments)
        times.append(time.process_time() - began)
    return min(times)


def agreement(image, name, clusters):
    fast, exact = (segment(image, name, clusters, exact=exact).labels for exact in (False, True))
    return np.mean(fast == exact)


def measure(name, timed_scenes):
    cells, agreements = [], []
    for size in SIZES:
        for case in CASES:
            clusters, ratios = case[0], []
            for colour, peer in timed_scenes[size][0 if case == CASES[0] else -1 :]:
                image = colour if case[1] == "colour" else cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
                if size == SIZES[0]:  # First, which also loads the kernels.
                    agreements.append(agreement(image, name, clusters))
                ratios.append(least_seconds(segment, image, name, clusters) / peer)
            cells.append(f"{max(ratios):.2f}")
    return [*cells, f"{min(agreements):.2%}"]


def main(names=()):
    cv2.setNumThreads(1)
    timed_scenes = {size: [] for size in SIZES}
    for size in SIZES:
        for image in scenes(size):
            points = image.reshape(-1, 3).astype(np.float32)
            peer = np.median([least_seconds(kmeans, points) for _ in range(3)])
            timed_scenes[size].append((image, peer))
    columns = [f"{height}p, {n} {kind}" for _, height in SIZES for n, kind in CASES]
    print("| Algorithm | Limit, 2 colour |", " | ".join(columns), "| Agreement |")
    print("|---" * (len(columns) + 3) + "|")
    for name in names or available():
        cells = " | ".join(measure(name, timed_scenes))
        print(f"| `{name}` | {LIMITS.get(name, 0.5)} | {cells} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:])
