"""The update rules that all variants share. Arrays are rows x points, in float32."""

from typing import Any

import numpy as np

from algorithms.jit import dividing_kernel, kernel
from algorithms.picture import Array
from algorithms.tiles import PARTS

TINY = np.float32(1e-30)


@kernel
def squared_distances(x: Array, centres: Array) -> Array:
    distances = np.zeros((len(centres), x.shape[1]), np.float32)
    for i in range(len(centres)):
        out = distances[i]
        for f in range(len(x)):
            feature, centre = x[f], np.float32(centres[i, f])
            for j in range(len(out)):
                gap = feature[j] - centre
                out[j] += gap * gap
    return distances


def squared_gaps(one: Array, other: Array) -> Array:
    """Between the points of two arrays, pair by pair."""
    return np.asarray(np.square(one - other).sum(axis=0))


@kernel
def transformed(matrix: Array, x: Array) -> Array:
    """matrix @ x, without waking the threads of a BLAS."""
    products = np.zeros((len(matrix), x.shape[1]), x.dtype)
    factors = matrix.astype(x.dtype)
    for i in range(len(matrix)):
        out = products[i]
        for f in range(len(x)):
            feature, factor = x[f], factors[i, f]
            for j in range(len(out)):
                out[j] += factor * feature[j]
    return products


@kernel
def decay(t: Any) -> tuple[Any, Any]:
    """exp(-t) and 1 - exp(-t) for t >= 0, to float32 precision, in a form that vectorises."""
    f32 = np.float32
    capped: Any = min(t, f32(60))
    halvings = np.int32(capped * f32(1.442695041) + f32(0.5))
    r = f32(halvings) * f32(0.6931471806) - capped
    series = f32(1 / 24) + r * (f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040)))
    expm1 = r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * series)))
    # Zero beyond t = 60 keeps later products clear of slow subnormal numbers.
    power = np.int32((127 - halvings) << 23).view(np.float32) if t < f32(60) else f32(0)
    return power + power * expm1, (f32(1) - power) - power * expm1


@dividing_kernel
def membership_rule(dissimilarity: Array, m: float) -> Array:
    """u_ij = 1 / sum_k (D_ij / D_kj)^(1/(m-1)). Clusters at zero distance share a point equally."""
    clusters, count = dissimilarity.shape
    nearest = dissimilarity[0].copy()
    for i in range(1, clusters):
        row = dissimilarity[i]
        for j in range(count):
            nearest[j] = min(nearest[j], row[j])
    u = np.empty_like(dissimilarity)
    for i in range(clusters):
        row, out = dissimilarity[i], u[i]
        for j in range(count):
            out[j] = max(nearest[j], TINY) / max(row[j], TINY)
        if m != 2:
            for j in range(count):
                out[j] **= np.float32(1 / (m - 1))
    normalise(u)
    return u


@dividing_kernel
def normalise(u: Array) -> None:
    """Make each point's memberships sum to 1, in place."""
    total = np.zeros(u.shape[1], np.float32)
    for i in range(len(u)):
        row = u[i]
        for j in range(len(row)):
            total[j] += row[j]
    for i in range(len(u)):
        row = u[i]
        for j in range(len(row)):
            row[j] /= max(total[j], TINY)


@kernel
def fuzzified(u: Array, m: float, weight: Array) -> Array:
    """weight_j * u_ij^m."""
    powers = np.empty_like(u)
    for i in range(len(u)):
        row, out = u[i], powers[i]
        if m == 2:
            for j in range(len(row)):
                share = row[j] if row[j] > np.float32(1e-6) else np.float32(0)  # No subnormals.
                out[j] = weight[j] * share * share
        else:
            for j in range(len(row)):
                out[j] = weight[j] * row[j] ** np.float32(m)
    return powers


@kernel
def weighted_sums(weights: Array, x: Array) -> Array:
    """Per part of the points and per cluster: the sum of w * x, then the sum of w."""
    features, count = x.shape
    sums = np.zeros((PARTS, len(weights), features + 1))
    for part in range(PARTS):
        end = (part + 1) * count // PARTS
        for first in range(part * count // PARTS, end, 1024):  # Short runs keep float32 accurate.
            n = min(1024, end - first)
            for i in range(len(weights)):
                w = weights[i, first:]
                for f in range(features):
                    feature, total = x[f, first:], np.float32(0)
                    for j in range(n):
                        total += w[j] * feature[j]
                    sums[part, i, f] += total
                total = np.float32(0)
                for j in range(n):
                    total += w[j]
                sums[part, i, features] += total
    return sums


@kernel
def centres_from(sums: Array, previous: Array) -> Array:
    """The weighted means over all parts. A cluster without weight stays where it is."""
    centres = previous.copy()
    for i in range(len(centres)):
        weight = sum(sums[:, i, -1])
        if weight > 0:
            for f in range(centres.shape[1]):
                centres[i, f] = sum(sums[:, i, f]) / weight
    return centres


@kernel
def least(scores: Array) -> Array:
    """Each point's row with the lowest score, the first on ties."""
    best = scores[0].copy()
    labels = np.zeros(len(best), np.uint8)
    for i in range(1, len(scores)):
        row, label = scores[i], np.uint8(i)
        for j in range(len(best)):
            labels[j] = label if row[j] < best[j] else labels[j]
            best[j] = min(best[j], row[j])
    return labels
