import cv2
import numpy as np

from inspector.offline.files import find_files
from inspector.offline.teaching_set import TeachingSet
from tests.support.pictures import save_picture

PICTURES = [np.full((4, 4), level, np.uint8) for level in range(9)]


def taken(folder, most):
    chosen = TeachingSet(find_files([folder]), most)
    return [image[0, 0] for _, image in chosen.frames()], chosen.is_thinned


def test_files_are_taken_evenly(tmp_path):
    for index, picture in enumerate(PICTURES):
        save_picture(tmp_path / f"{index}.png", picture)
    assert taken(tmp_path, 3) == ([0, 4, 8], True)
    assert taken(tmp_path, 9) == (list(range(9)), False)


def test_the_pages_of_a_tiff_count_as_frames(tmp_path):
    cv2.imwritemulti(tmp_path / "all.tif", PICTURES)
    assert taken(tmp_path, 5) == ([0, 2, 4, 6, 8], True)
