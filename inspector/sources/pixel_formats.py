"""GenICam pixel formats as the 8-bit grey or BGR pictures that the detector takes."""

import re
from dataclasses import dataclass

import cv2

from inspector.detection.result import Array, Image

_NAME = re.compile(r"(Mono|Bayer(?:RG|GR|GB|BG)|RGBa?|BGRa?)(8|10|12|14|16)(?:p|Packed)?")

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

    @classmethod
    def named(cls, name: str) -> "PixelFormat | None":
        """None for a format that is not supported."""
        match = _NAME.fullmatch(name)
        return cls(match[1], int(match[2])) if match else None

    @property
    def channels(self) -> int:
        return 1 if self.layout.startswith(("Mono", "Bayer")) else len(self.layout)

    def picture(self, samples: Array, width: int, height: int) -> Image:
        """From unpacked samples, whose rows may end in padding."""
        rows = samples.reshape(height, -1)[:, : width * self.channels]
        image: Image = rows.reshape(height, width, -1) if self.channels > 1 else rows
        if self.layout in _TO_BGR:
            image = cv2.cvtColor(image, _TO_BGR[self.layout])
        if self.bits > 8:
            image = cv2.convertScaleAbs(image, alpha=255 / (2**self.bits - 1))
        return image
