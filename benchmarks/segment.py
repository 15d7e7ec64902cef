"""`segment` beside its peers on 1920x1080 colour, one thread: python -m benchmarks.segment"""

import time
import tracemalloc

import cv2
import numpy as np
import skfuzzy
from threadpoolctl import threadpool_limits

from algorithms import segment
from benchmarks.scenes import accuracy, blot
from benchmarks.timing import kmeans, median_seconds


def main():
    cv2.setNumThreads(1)
    print("| Blot | Impulses | ms | x cv2.kmeans | x scikit-fuzzy | Pixels right | Extra memory |")
    print("|---|---|---|---|---|---|---|")
    for seed, (share, impulses) in enumerate([(0.05, 0.02), (0.1, 0.01), (0.15, 0), (0.2, 0.02)]):
        image, truth = blot(100 + seed, share=share, impulses=impulses)
        ours = median_seconds(segment, image, repeats=31)
        points = image.reshape(-1, 3).astype(np.float32)
        peer = median_seconds(kmeans, points, repeats=7)
        began = time.perf_counter()
        skfuzzy.cmeans(points.T / 255, 2, 2, error=0.005, maxiter=300, seed=0)
        fuzzy_peer = time.perf_counter() - began
        tracemalloc.start()
        labels = segment(image).labels
        memory = tracemalloc.get_traced_memory()[1] / image.nbytes
        tracemalloc.stop()
        print(
            f"| {share:.0%} | {impulses:.0%} | {ours * 1e3:.2f} | {peer / ours:.0f} "
            f"| {fuzzy_peer / ours:,.0f} | {accuracy(labels, truth):.3%} | {memory:.2f} frames |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
