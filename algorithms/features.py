"""Colour and texture as one feature space: Lab, then three Haar entropies and a semivariogram."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from algorithms import colour
from algorithms.jit import kernel
from algorithms.picture import Array, Picture
from algorithms.tiles import BAND_PIXELS

BLOCK = 4
TEXTURES = 4
LAB_RANGE = 100.0


@dataclass(frozen=True)
class FeaturePicture(Picture):
    """Its pixels are features, while its own units remain those of the colours."""

    colours: Picture
    black: float
    contrast: float
    """From black to white."""

    @classmethod
    def fused(cls, colours: Picture, texture_weight: float) -> "FeaturePicture":
        black, contrast = _scale(colours)
        height, width, channels = colours.pixels.shape
        features = np.empty((height, width, channels + TEXTURES), np.float32)
        rows = BLOCK * (BAND_PIXELS // (BLOCK * width) + 1)
        for top in range(0, height, rows):
            light = _light(colours.pixels[top : top + rows], black, contrast)
            lab = colour.lab_of_light(light if channels == 3 else light.repeat(3, axis=2))
            _fill(lab, texture_weight, features[top : top + rows])
        low, span = np.zeros(features.shape[2]), np.full(features.shape[2], LAB_RANGE)
        return cls(features, low, span, span, colours, black, contrast)

    @property
    def source(self) -> Picture:
        return self.colours

    def to_working(self, colours: Array) -> Array:
        """A colour has no texture of its own, so it gets the picture's usual one."""
        count, channels = colours.shape
        rgb = np.broadcast_to((colours - self.black) / self.contrast, (count, 3)).clip(0, 1)
        texture = self.pixels[::BLOCK, ::BLOCK, channels:].mean(axis=(0, 1), dtype=float)
        lab = colour.to_lab(rgb)
        return np.ascontiguousarray(
            np.hstack([lab[:, :channels], np.tile(texture, (count, 1))]) / LAB_RANGE
        )

    def to_own_units(self, colours: Array) -> Array:
        channels = colours.shape[1] - TEXTURES
        lab = np.zeros((len(colours), 3))
        lab[:, :channels] = colours[:, :channels] * LAB_RANGE
        rgb = colour.from_lab(lab)
        own = (rgb if channels == 3 else rgb[:, 1:2]) * self.contrast + self.black
        return np.asarray(own.clip(self.colours.low, self.colours.high))


def _scale(picture: Picture) -> tuple[float, float]:
    """Black, and the way to white. Values that fit no usual scale are stretched."""
    low, high = float(picture.low.min()), float(picture.high.max())
    if picture.pixels.dtype.kind == "u":
        whites = (255.0,) if picture.pixels.itemsize == 1 else (4095.0, 65535.0)
        return 0.0, next(white for white in whites if high <= white)
    for white in (1.0, 255.0, 65535.0):
        if low >= 0 and high <= white and high - low >= white / 256:
            return 0.0, white
    return low, high - low or 1.0


def _light(pixels: Array, black: float, contrast: float) -> Array:
    if pixels.dtype.kind == "u":
        return _decoding_table(int(contrast)).take(pixels)
    return colour.decoded(((pixels.astype(float) - black) / contrast).astype(np.float32))


@lru_cache
def _decoding_table(white: int) -> Array:
    return colour.decoded((np.arange(white + 1) / white).astype(np.float32))


@kernel
def _fill(lab: Array, texture_weight: float, features: Array) -> None:
    height, width, depth = features.shape
    channels = depth - TEXTURES
    block, energies, texture = np.empty((BLOCK, BLOCK)), np.empty((3, 4)), np.empty(TEXTURES)
    for top in range(0, height, BLOCK):
        for left in range(0, width, BLOCK):
            for y in range(BLOCK):
                for x in range(BLOCK):
                    block[y, x] = lab[min(top + y, height - 1), min(left + x, width - 1), 0]
            squares = 0.0
            for cell in range(4):
                y, x = cell // 2 * 2, cell % 2 * 2
                p, q, r, s = block[y, x], block[y, x + 1], block[y + 1, x], block[y + 1, x + 1]
                energies[0, cell] = (p + q - r - s) ** 2 / 4
                energies[1, cell] = (p - q + r - s) ** 2 / 4
                energies[2, cell] = (p - q - r + s) ** 2 / 4
                for k in range(2):
                    squares += (block[cell, k] - block[cell, k + 2]) ** 2
                    squares += (block[k, cell] - block[k + 2, cell]) ** 2
            for band in range(3):
                total = (
                    energies[band, 0] + energies[band, 1] + energies[band, 2] + energies[band, 3]
                )
                texture[band] = 0
                for cell in range(4 if total > 1e-8 else 0):  # Above float32's noise in L.
                    share = np.float32(max(energies[band, cell] / total, 1e-20))
                    texture[band] -= share * np.log2(share)
            texture[3] = np.sqrt(squares / 32)
            for y in range(top, min(top + BLOCK, height)):
                for x in range(left, min(left + BLOCK, width)):
                    for c in range(channels):
                        features[y, x, c] = lab[y, x, c]
                    for t in range(TEXTURES):
                        features[y, x, channels + t] = texture_weight * texture[t]
