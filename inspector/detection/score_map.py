"""A score for every pixel of the frame, for measuring how well defects are placed."""

import cv2
import numpy as np

from inspector.detection.result import Array, Image, Inspection
from inspector.detection.strip import CELL, Strip


def frame_scores(parts: list[tuple[Strip, Array]], inspection: Inspection, image: Image) -> Array:
    """From each strip's evidence."""
    scores = np.zeros(image.shape[:2], np.float32)
    for strip, evidence in parts:
        # A defect's neighbourhood is suspect too, even where no filter answered.
        cells = (evidence + cv2.GaussianBlur(evidence, (0, 0), 2)) / 2
        x, y = strip.to_frame(np.arange(strip.rows)[:, None], np.arange(strip.length))
        scores[y, x] = cv2.resize(cells, None, fx=CELL, fy=CELL)[: strip.rows, : strip.length]
    if inspection.mask is not None:
        np.maximum(scores, 1, out=scores, where=inspection.mask > 0)
    return scores
