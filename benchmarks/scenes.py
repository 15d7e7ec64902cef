"""Synthetic images with a known segmentation."""

import cv2
import numpy as np


def blot(seed, size=(1920, 1080), share=0.1, noise=6.0, impulses=0.02):
    """Two random colours: an ellipse that covers `share` of the frame. Returns image and truth."""
    rng = np.random.default_rng(seed)
    width, height = size
    colours = rng.uniform(30, 225, (2, 3))
    while np.linalg.norm(colours[0] - colours[1]) < 80:
        colours = rng.uniform(30, 225, (2, 3))
    radius = np.sqrt(share / np.pi)
    centre = rng.uniform(radius, 1 - radius, 2) * size
    truth = np.zeros((height, width), np.uint8)
    cv2.ellipse(truth, (tuple(centre), (2 * radius * width, 2 * radius * height), 0), 1, -1)
    image = colours[truth] + rng.normal(0, noise, (height, width, 3))
    hit = rng.random((height, width)) < impulses
    image[hit] = 255 * rng.integers(0, 2, (hit.sum(), 1))
    return image.round().clip(0, 255).astype(np.uint8), truth


def accuracy(labels, truth):
    """The share of pixels right, whichever of the two classes is called 1."""
    same = float(np.mean(labels == truth))
    return max(same, 1 - same)
