import os

import cv2
import numpy as np
import pytest

from inspector.sources.images import decode_pages, find_pictures, read_pages
from tests.support.line import frame


def test_pictures_are_found_in_natural_order(frames):
    for name in "10.png", "2.JPG", "a/1.tif", ".3.png", "4.png.tmp", "Thumbs.db", ".cache/5.png":
        (frames / name).parent.mkdir(exist_ok=True)
        (frames / name).touch()
    found = [str(path.relative_to(frames)) for path in find_pictures(frames)]
    assert found == ["2.JPG", "10.png", "a/1.tif"]


def test_every_page_keeps_its_depth(tmp_path):
    images = [np.full((8, 8), level, np.uint16) for level in (300, 4000)]
    cv2.imwritemulti(str(tmp_path / "a.tif"), images)
    pages = read_pages(tmp_path / "a.tif", "a.tif")
    assert [(page.name, page.image[0, 0]) for page in pages] == [
        ("a.tif#1", 300),
        ("a.tif#2", 4000),
    ]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif", ".ppm"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_part_of_a_file_is_refused(suffix, share):
    content = cv2.imencode(suffix, frame(False))[1].tobytes()
    (page,) = decode_pages(content[: int(share * len(content))], "a")
    assert page.image is None
    assert "cannot decode" in page.problem


def test_a_name_that_is_not_utf8_becomes_text(tmp_path):
    (page,) = read_pages(tmp_path / "gone.png", os.fsdecode(b"\xe4.png"))
    assert page.name == r"\xe4.png"
    assert "No such file" in page.problem


def test_pages_missing_from_a_tiff_are_not_passed_over():
    content = cv2.imencodemulti(".tif", [frame(False)] * 3)[1].tobytes()
    first, missing = decode_pages(content[: len(content) // 2], "a.tif")
    assert (first.name, first.problem) == ("a.tif#1", None)
    assert (missing.name, missing.image) == ("a.tif#2", None)
    assert "cut short" in missing.problem
