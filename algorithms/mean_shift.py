"""The modes of a cloud of points, by mean shift with a flat kernel."""

import numpy as np

from algorithms import rules
from algorithms.jit import kernel
from algorithms.picture import Array

MOST_CLIMBS = 256  # In pure noise every point would start its own.
MOST_STEPS = 100
RESTING_SHIFT = 0.015  # Of the range: 1.5 units of Lab.
SMALLEST_SHARE = 0.01


def modes(x: Array, bandwidth: float) -> Array:
    """Those that are nearest to at least 1% of the points, the most popular first."""
    found = _climbed(x, bandwidth, min(RESTING_SHIFT, bandwidth / 4))
    shares = np.bincount(rules.least(rules.squared_distances(x, found))) / x.shape[1]
    kept = max(1, np.count_nonzero(shares >= SMALLEST_SHARE))
    return np.asarray(found[np.argsort(-shares, kind="stable")[:kept]])


@kernel
def _climbed(x: Array, bandwidth: float, resting: float) -> Array:
    features, count = x.shape
    found, total = np.empty((MOST_CLIMBS, features)), 0
    visited, ball = np.zeros(count, np.bool_), np.empty((1, count), np.float32)
    for first in range(0, count, -(-count // MOST_CLIMBS)):
        if visited[first]:
            continue
        mode = np.empty((1, features))
        for f in range(features):
            mode[0, f] = x[f, first]
        for _ in range(MOST_STEPS):
            distances = rules.squared_distances(x, mode)[0]
            for j in range(count):
                within = distances[j] <= bandwidth * bandwidth
                ball[0, j] = within
                visited[j] |= within
            previous, mode = mode, rules.centres_from(rules.weighted_sums(ball, x), mode)
            if _apart(mode[0], previous[0]) < resting:
                break
        twin = 0
        while twin < total and _apart(found[twin], mode[0]) >= bandwidth / 2:
            twin += 1
        for f in range(features):
            found[twin, f] = mode[0, f] if twin == total else (found[twin, f] + mode[0, f]) / 2
        total = max(total, twin + 1)
    return found[:total]


@kernel
def _apart(one: Array, other: Array) -> float:
    squares = 0.0
    for f in range(len(one)):
        squares += (one[f] - other[f]) ** 2
    return float(np.sqrt(squares))
