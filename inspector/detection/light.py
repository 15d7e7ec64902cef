"""Uneven light over a grid of cells, told from defects by its gentle slopes."""

from functools import lru_cache

import cv2
import numpy as np

from algorithms import kernel
from inspector.detection.result import Array
from inspector.detection.series import middle, running_median

DEGREE = 6
SOUND_WITHIN = 15.0  # Grey levels: a cell this close to its sound neighbours is sound too.
SHARP_ACROSS = 38.0  # Grey levels over two rows: a defect's outline, where sheen has none.
SHARP_ALONG = 21.0
SOFT_STEP = 11.0  # From one cell to the next.


def smooth_light(cells: Array, visible: Array) -> Array:
    """A polynomial through rows x columns x channels, up to a constant.

    It is fitted to the steps between neighbouring cells, not to their values. However large a
    defect is, it then spoils only the few steps along its outline, and those are outvoted.
    """
    values, steps = _basis(*cells.shape[:2])
    planes = cells.transpose(2, 0, 1)
    down, across = planes[:, 1:] - planes[:, :-1], planes[:, :, 1:] - planes[:, :, :-1]
    rises = np.hstack([down.reshape(len(planes), -1), across.reshape(len(planes), -1)])
    rises = np.ascontiguousarray(rises, np.float32)
    usable = np.concatenate(
        [(visible[1:] & visible[:-1]).ravel(), (visible[:, 1:] & visible[:, :-1]).ravel()]
    )
    coefficients = np.zeros((len(planes), len(steps)), np.float32)
    for _ in range(3):
        misfit = np.abs(rises - coefficients @ steps).sum(axis=0)
        scale = 3 * float(middle(misfit)) + 0.3
        weight = usable / (1 + (misfit / scale) ** 2) ** 2
        solution = cv2.solve(*_normal_equations(steps, rises, weight), flags=cv2.DECOMP_CHOLESKY)[1]
        coefficients = solution.T.astype(np.float32)
    return np.asarray((values @ coefficients.T).reshape(cells.shape))


def light_bands(residual: Array) -> Array:
    """Soft bands right across a surface, either way, too narrow for the polynomial to follow."""
    bands = np.zeros_like(residual)
    for axis in (0, 1):
        profile = middle(residual, axis)
        # Filtered across, so that a thin line is no part of it.
        profile = np.column_stack([running_median(c.copy(), 1 + 2 * axis) for c in profile.T])
        if np.abs(np.diff(profile, axis=0)).max() < SOFT_STEP < np.ptp(profile, axis=0).max():
            bands += np.expand_dims(profile - middle(profile), axis)
    return bands


def follow_sheen(residual: Array, visible: Array, sigmas: tuple[float, float]) -> Array:
    """The part of a residual that comes and goes gradually along the rows, as gloss does."""
    weight = _gradual(residual, visible)
    # Channel by channel, since NumPy is slow on a last axis of three.
    planes = np.ascontiguousarray(residual.transpose(2, 0, 1))
    sheen = np.zeros_like(planes)
    for closer in (1, 0.7, 0.5, 0.35):
        across, along = _blur(len(weight), sigmas[1]), _blur(weight.shape[1], sigmas[0] * closer).T
        support = across @ weight @ along + np.float32(0.1)
        sheen += across @ ((planes - sheen) * weight) @ along / support
    return np.ascontiguousarray(sheen.transpose(1, 2, 0))


def _blur(count: int, sigma: float) -> Array:
    return _blur_matrix(count, round(sigma, 1))


@lru_cache(maxsize=256)
def _blur_matrix(count: int, sigma: float) -> Array:
    """A Gaussian filter, mirrored at the ends, as the matrix that multiplies a column."""
    identity = np.eye(count, dtype=np.float32)
    return cv2.GaussianBlur(identity, (1, 0), 0.1, None, max(sigma, 0.1), cv2.BORDER_REFLECT)


@kernel
def _gradual(residual: Array, visible: Array) -> Array:
    """1 for cells near zero, and for those reached from them in small steps along their row."""
    rows, knots, channels = residual.shape
    weight = np.zeros((rows, knots), np.float32)
    level = np.zeros(channels, np.float32)
    for r in range(rows):
        above, row, below = residual[max(r - 1, 0)], residual[r], residual[min(r + 1, rows - 1)]
        for direction in (1, -1):
            level[:], misses = 0, 0
            for n in range(knots):
                k = n if direction > 0 else knots - 1 - n
                size = gap = across = along = 0.0
                for c in range(channels):
                    size += row[k, c] ** 2 / channels
                    gap += (row[k, c] - level[c]) ** 2 / channels
                    across += (below[k, c] - above[k, c]) ** 2 / channels
                    along += (row[min(k + 1, knots - 1), c] - row[max(k - 1, 0), c]) ** 2 / channels
                sharp = across > SHARP_ACROSS**2 or along > SHARP_ALONG**2
                if visible[r, k] and not sharp and min(size, gap) < SOUND_WITHIN**2:
                    weight[r, k], misses = 1, 0
                    for c in range(channels):
                        level[c] += 0.7 * (row[k, c] - level[c])
                elif (misses := misses + 1) > 2:
                    level[:] = 0
    return weight


@kernel
def _normal_equations(steps: Array, rises: Array, weight: Array) -> tuple[Array, Array]:
    terms, count = steps.shape
    gram, right = np.zeros((terms, terms)), np.zeros((terms, len(rises)))
    weighted = np.empty(count, np.float32)
    for a in range(terms):
        for j in range(count):
            weighted[j] = weight[j] * steps[a, j]
        for b in range(a + 1 + len(rises)):
            other, total = steps[b] if b <= a else rises[b - a - 1], np.float32(0)
            for j in range(count):
                total += weighted[j] * other[j]
            if b <= a:
                gram[a, b] = gram[b, a] = total
            else:
                right[a, b - a - 1] = total
        gram[a, a] += 1e-3 + 1e-5 * gram[a, a]  # Keeps the fit flat where nothing is visible.
    return gram, right


@lru_cache(maxsize=32)
def _basis(rows: int, columns: int) -> tuple[Array, Array]:
    """Legendre terms at each cell, and their steps between neighbours, as terms x steps."""
    down, across = (
        np.polynomial.legendre.legvander(np.linspace(-1, 1, n), min(DEGREE, n // 3))
        for n in (rows, columns)
    )
    terms = np.array(
        [
            np.outer(down[:, i], across[:, j])
            for i in range(down.shape[1])
            for j in range(across.shape[1])
            if 0 < i + j <= DEGREE
        ],
        np.float32,
    )
    steps = np.hstack([np.diff(terms, axis=axis).reshape(len(terms), -1) for axis in (1, 2)])
    return terms.reshape(len(terms), -1).T, steps
