"""Seeded test noise. `peak` is the image's white; the result keeps the image's type."""

import numpy as np

from inspector.detection.result import Image


def gaussian(image: Image, deviation: float, seed: int, peak: float = 255) -> Image:
    """Independent in every channel, with `deviation` as a share of `peak`."""
    noisy = image + np.random.default_rng(seed).normal(0, deviation * peak, image.shape)
    noisy = noisy.clip(min(0, image.min()), max(peak, image.max()))
    return _stored_like(image, noisy)


def salt_and_pepper(image: Image, share: float, seed: int, peak: float = 255) -> Image:
    """About `share` of the pixels turn black or white, half each."""
    draw = np.random.default_rng(seed).random(image.shape[:2])
    noisy = image.astype(float)
    noisy[draw < share] = peak
    noisy[draw < share / 2] = 0
    return _stored_like(image, noisy)


def _stored_like(image: Image, values: Image) -> Image:
    if image.dtype.kind != "f":
        values = np.minimum(values.round(), np.iinfo(image.dtype.name).max)
    return values.astype(image.dtype)


NOISES = {"gaussian": gaussian, "salt-and-pepper": salt_and_pepper}
