"""Robust neighbourhood FCM in plain float64 NumPy, straight from its equations."""

import numpy as np


def window_mean(x):
    def box(a):
        padded = np.pad(a, ((1, 1), (1, 1), (0, 0)))
        height, width = a.shape[:2]
        return sum(padded[i : i + height, j : j + width] for i in range(3) for j in range(3))

    return box(x) / box(np.ones_like(x))


def robust_fcm(image, start, alpha=2.0, m=2.0):
    """Labels and centres, from starting centres in the image's units. No `alpha` is adaptive."""
    pixels = np.atleast_3d(image).astype(float)
    low = pixels.min(axis=(0, 1))
    span = np.ptp(pixels, axis=(0, 1))
    span[span == 0] = 1
    pixels = (pixels - low) / span
    x, z = (a.reshape(-1, len(low)) for a in (pixels, window_mean(pixels)))
    alpha = np.linalg.norm(x - z, axis=1) if alpha is None else alpha
    beta = 1 / x.var(axis=0).sum()

    def terms(centres):
        kx, kz = (np.exp(-beta * ((a - centres[:, None]) ** 2).sum(axis=2)) for a in (x, z))
        closeness = np.maximum(1 - kx + alpha * (1 - kz), 1e-100) ** (-1 / (m - 1))
        return closeness / closeness.sum(axis=0), kx, alpha * kz

    centres = (start - low) / span
    for _ in range(300):
        u, kx, kz = terms(centres)
        wx, wz = u**m * kx, u**m * kz
        previous, centres = centres, (wx @ x + wz @ z) / (wx + wz).sum(axis=1)[:, None]
        if np.abs(centres - previous).max() < 1e-6:
            break
    return terms(centres)[0].argmax(axis=0).reshape(image.shape[:2]), centres * span + low
