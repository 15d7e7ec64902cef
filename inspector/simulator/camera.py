"""What the lamp and the camera add to a scene."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inspector.simulator.look import Floats, Look


def illumination(rng: Generator, look: Look, length: int, breadth: int) -> Floats:
    """The share of full light on each pixel, falling away from one brightest place."""

    def falloff(pixels: int) -> Floats:
        distance = (np.linspace(0, 1, pixels) - rng.uniform(-0.3, 1.3)) ** 2
        dimming = (distance - distance.min()) / np.ptp(distance)
        return np.asarray((1 - look.uneven_light * dimming) ** 0.5, np.float32)

    return np.outer(falloff(breadth), falloff(length))


def expose(rng: Generator, look: Look, planes: Floats) -> NDArray[np.uint8]:
    """Colour planes as the camera delivers them. Overwrites `planes`."""
    if look.defocus_px:
        for plane in planes:
            cv2.GaussianBlur(plane, (0, 0), look.defocus_px, plane)
    planes *= look.exposure * look.gain
    if look.noise:
        shape = planes.shape if look.colour_noise else planes.shape[1:]
        noise = rng.standard_normal(shape, np.float32)
        noise *= look.noise * look.gain
        planes += noise
    image = cv2.merge([cv2.add(plane, 0, dtype=cv2.CV_8U) for plane in planes])
    pixels = image.reshape(-1, 3)
    hits = rng.integers(len(pixels), size=round(look.impulses * len(pixels)))
    pixels[hits[::2]], pixels[hits[1::2]] = 0, min(round(255 * look.gain), 255)
    if look.dark_border_px:
        border = image if rng.random() < 0.5 else image[::-1]
        border[: look.dark_border_px] = 0
    if look.jpeg_quality is not None:
        _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, look.jpeg_quality])
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR), np.uint8)
    return np.asarray(image, np.uint8)
