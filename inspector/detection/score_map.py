"""A score for every pixel of the frame, for measuring how well defects are placed."""

import cv2
import numpy as np

from inspector.detection.marks import CELL, Marks
from inspector.detection.result import Array, Image, Inspection
from inspector.detection.scene import Scene


def frame_scores(scene: Scene, marks: Marks, inspection: Inspection, image: Image) -> Array:
    height, length = scene.strip.pixels.shape[:2]
    # A defect's neighbourhood is suspect too, even where no filter answered.
    cells = (marks.scores + cv2.GaussianBlur(marks.scores, (0, 0), 2)) / 2
    on_strip = cv2.resize(cells, None, fx=CELL, fy=CELL)[:height, :length]
    x, y = scene.strip.to_frame(np.arange(height)[:, None], np.arange(length))
    scores = np.zeros(image.shape[:2], np.float32)
    scores[y + scene.framed.origin[1], x + scene.framed.origin[0]] = on_strip
    if inspection.mask is not None:
        np.maximum(scores, 1, out=scores, where=inspection.mask > 0)
    return scores
