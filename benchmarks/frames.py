"""Frames for timing, from seeds and in sizes that detection was not tuned on."""

import cv2
import numpy as np

from inspector.simulator import sample

FIRST_SEED = 7_700_000
HD = (1920, 1080)


def clean(number, size=HD, product="cable"):
    return sample(FIRST_SEED + number, size=size, product=product).image


def spotted(image, count=1000):
    """A plain surface with `count` pinholes on a grid."""
    height, width = image.shape[:2]
    columns = int(np.sqrt(count * width / height))
    rows, marked = -(-count // columns), image.copy()
    shade = (0, 0, 0) if image.mean() > 128 else (255, 255, 255)
    for n in range(count):
        centre = (n % columns + 0.5) * width / columns, (n // columns + 0.5) * height / rows
        cv2.circle(marked, tuple(map(int, centre)), 3, shade, -1)
    return marked


def write_folder(folder, images, count):
    """`count` BMP files, as links to the few `images`."""
    folder.mkdir(parents=True)
    for number in range(count):
        path = folder / f"{number}.bmp"
        if number < len(images):
            cv2.imwrite(str(path), images[number])
        else:
            path.hardlink_to(folder / f"{number % len(images)}.bmp")
    return folder
