import os
import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from inspector.sources.images import SUFFIXES, find_pictures, read_pages
from tests.support.line import frame
from tests.support.photographs import data_folder


@pytest.fixture
def decode_pages(tmp_path):
    def decode(content, name):
        (tmp_path / name).write_bytes(content)
        return read_pages(tmp_path / name, name)

    return decode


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
def test_part_of_a_file_is_refused(decode_pages, suffix, share):
    content = cv2.imencode(suffix, frame(False))[1].tobytes()
    (page,) = decode_pages(content[: int(share * len(content))], "a")
    assert page.image is None
    assert "cannot decode" in page.problem


def test_a_name_that_is_not_utf8_becomes_text(tmp_path):
    (page,) = read_pages(tmp_path / "gone.png", os.fsdecode(b"\xe4.png"))
    assert page.name == r"\xe4.png"
    assert "No such file" in page.problem


def test_pages_missing_from_a_tiff_are_not_passed_over(decode_pages):
    content = cv2.imencodemulti(".tif", [frame(False)] * 3)[1].tobytes()
    first, missing = decode_pages(content[: len(content) // 2], "a.tif")
    assert (first.name, first.problem) == ("a.tif#1", None)
    assert (missing.name, missing.image) == ("a.tif#2", None)
    assert "cut short" in missing.problem


def test_a_huge_picture_is_refused_by_its_header(decode_pages):
    content = bytearray(cv2.imencode(".bmp", frame(False))[1])
    struct.pack_into("<ii", content, 18, 20_000, 10_000)
    (page,) = decode_pages(content, "a.bmp")
    assert page.problem == "20000 x 10000 pixels is over the limit of 100 megapixels"


def test_pages_are_decoded_only_when_asked_for(decode_pages, monkeypatch):
    decode, decoded = cv2.imdecodemulti, []

    def counted(*arguments, **options):
        outcome = decode(*arguments, **options)
        decoded.extend(outcome[1])
        return outcome

    monkeypatch.setattr(cv2, "imdecodemulti", counted)
    pages = decode_pages(cv2.imencodemulti(".tif", [frame(False)] * 3)[1].tobytes(), "a.tif")
    assert [len(decoded) for _ in pages] == [1, 2, 3]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("mode", ["P", "RGBA", "LA"])
def test_palette_and_alpha_give_the_colours(tmp_path, mode, suffix):
    picture = Image.fromarray(frame(True)).convert(mode)
    picture.save(tmp_path / f"a{suffix}")
    (page,) = read_pages(tmp_path / f"a{suffix}", "a")
    expected = np.asarray(picture.convert("RGB"))[..., ::-1]
    assert np.array_equal(np.broadcast_to(np.atleast_3d(page.image), expected.shape), expected)


def test_every_public_sample_of_the_formats_decodes():
    paths = [path for path in (data_folder() / "formats").rglob("*") if path.suffix in SUFFIXES]
    pages = [page for path in paths for page in read_pages(path, path.name)]
    assert len(pages) > len(paths) > 100
    assert {page.name for page in pages if page.image is None} <= {"10ct_32bit_128.tiff"}
