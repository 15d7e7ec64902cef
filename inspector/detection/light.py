"""Uneven light over a grid of cells, told from defects by its gentle slopes."""

from functools import lru_cache

import numpy as np

from algorithms import kernel
from inspector.detection.result import Array
from inspector.detection.series import middle

DEGREE = 6


def smooth_light(cells: Array, visible: Array) -> Array:
    """A polynomial through rows x columns x channels, up to a constant.

    It is fitted to the steps between neighbouring cells, not to their values. However large a
    defect is, it then spoils only the few steps along its outline, and those are outvoted.
    """
    values, steps = _basis(*cells.shape[:2])
    channels = cells.shape[2]
    rises = np.concatenate([np.diff(cells, axis=axis).reshape(-1, channels) for axis in (0, 1)])
    usable = np.concatenate(
        [(visible[1:] & visible[:-1]).ravel(), (visible[:, 1:] & visible[:, :-1]).ravel()]
    )
    misfit = np.abs(rises).sum(axis=1)
    for _ in range(3):
        scale = 3 * float(middle(misfit)) + 0.3
        weight = usable / (1 + (misfit / scale) ** 2) ** 2
        coefficients = np.linalg.solve(*_normal_equations(steps, rises, weight.astype(np.float32)))
        misfit = np.abs(rises - steps.T @ coefficients).sum(axis=1)
    return np.asarray((values @ coefficients).reshape(cells.shape), np.float32)


@kernel
def _normal_equations(steps: Array, rises: Array, weight: Array) -> tuple[Array, Array]:
    terms, count = steps.shape
    gram, right = np.zeros((terms, terms)), np.zeros((terms, rises.shape[1]))
    targets, weighted = rises.T.copy(), np.empty(count, np.float32)
    for a in range(terms):
        for j in range(count):
            weighted[j] = weight[j] * steps[a, j]
        for b in range(a + 1 + len(targets)):
            other, total = steps[b] if b <= a else targets[b - a - 1], np.float32(0)
            for j in range(count):
                total += weighted[j] * other[j]
            if b <= a:
                gram[a, b] = gram[b, a] = total
            else:
                right[a, b - a - 1] = total
        gram[a, a] += 1e-3  # Keeps the fit flat where nothing is visible.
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
