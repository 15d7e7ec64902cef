"""GenICam pixel formats as the 8-bit grey or BGR pictures that the detector takes."""

import math
import re
from dataclasses import dataclass

import cv2
import numpy as np

from inspector.detection.result import Array, Image

_NAME = re.compile(r"(Mono|Bayer(?:RG|GR|GB|BG)|RGBa?|BGRa?)(8|10|12|14|16)(p|Packed)?")

# GenICam names a mosaic by its first row. OpenCV's two-letter names start at pixel (1, 1).
_TO_BGR = {
    "BayerRG": cv2.COLOR_BayerRGGB2BGR,
    "BayerGR": cv2.COLOR_BayerGRBG2BGR,
    "BayerGB": cv2.COLOR_BayerGBRG2BGR,
    "BayerBG": cv2.COLOR_BayerBGGR2BGR,
    "RGB": cv2.COLOR_RGB2BGR,
    "RGBa": cv2.COLOR_RGBA2BGR,
    "BGRa": cv2.COLOR_BGRA2BGR,
}


@dataclass(frozen=True)
class PixelFormat:
    layout: str
    bits: int
    packing: str | None = None

    @classmethod
    def named(cls, name: str) -> "PixelFormat | None":
        """None for a format that is not supported."""
        match = _NAME.fullmatch(name)
        return cls(match[1], int(match[2]), match[3]) if match else None

    @property
    def channels(self) -> int:
        return 1 if self.layout.startswith(("Mono", "Bayer")) else len(self.layout)

    def picture(self, content: Array, width: int, height: int, padding: int = 0) -> Image:
        """From the camera's bytes, with `padding` after each row. Raises `ValueError`."""
        count = width * self.channels
        if padding:
            size = -(-count * self._stored_bits // 8)
            rows = content[: height * (size + padding)].reshape(height, size + padding)[:, :size]
            rows = np.stack([self._samples(row, count) for row in rows])
        else:
            rows = self._samples(content, count * height).reshape(height, count)
        image: Image = rows.reshape(height, width, -1) if self.channels > 1 else rows
        if self.layout in _TO_BGR:
            image = cv2.cvtColor(image, _TO_BGR[self.layout])
        if self.bits > 8:
            image = cv2.convertScaleAbs(image, alpha=255 / (2**self.bits - 1))
        return image

    @property
    def _stored_bits(self) -> int:
        if self.packing == "p":
            return self.bits
        if self.packing and self.channels == 1 and self.bits in (10, 12):
            return 12
        return 8 if self.bits == 8 else 16

    def _samples(self, content: Array, count: int) -> Array:
        stored = self._stored_bits
        size = -(-count * stored // 8)
        if len(content) < size:
            raise ValueError("too few bytes")
        if stored in (8, 16):
            return content[:size].view(f"<u{stored // 8}")
        # The fewest samples that fill whole bytes.
        group = 8 // math.gcd(8, stored)
        width = group * stored // 8
        parts = np.pad(content[:size], (0, -size % width)).reshape(-1, width).T.astype(np.uint32)
        if self.packing == "p":  # One stream of bits, the lowest first.
            samples = []
            for first, shift in (divmod(n * stored, 8) for n in range(group)):
                word = sum(part << 8 * n for n, part in enumerate(parts[first : first + 3]))
                samples.append(word >> shift & 2**stored - 1)
        else:  # GigE Vision's: the middle byte holds the low bits of both.
            low = self.bits - 8
            samples = [parts[2 * n] << low | parts[1] >> 4 * n & 2**low - 1 for n in (0, 1)]
        return np.stack(samples, 1).astype(np.uint16).ravel()[:count]
