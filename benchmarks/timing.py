"""The stopwatch, and the peers that the benchmarks stand beside."""

import statistics
import time

import cv2


def median_seconds(function, *arguments, repeats=9):
    """After one call to warm up."""
    function(*arguments)
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def kmeans(points, clusters=2):
    """One attempt, on float32 points made beforehand, with the criteria of OpenCV's tutorial."""
    criteria = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0)
    return cv2.kmeans(points, clusters, None, criteria, 1, cv2.KMEANS_PP_CENTERS)


def otsu_script(image):
    """The simplest inspection that anyone would write."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    _, mask = cv2.threshold(cv2.blur(grey, (3, 3)), 0, 255, cv2.THRESH_BINARY + cv2.THRESH_OTSU)
    return cv2.connectedComponentsWithStats(mask.astype("uint8", copy=False))
