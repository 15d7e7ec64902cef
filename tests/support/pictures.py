"""Small frames as files."""

from pathlib import Path

import cv2

SIZE = (320, 240)


def save_picture(name, image):
    """With no image, a file that cannot be decoded."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"no picture" if image is None else cv2.imencode(path.suffix, image)[1])
