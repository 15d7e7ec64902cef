import os
import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from inspector.sources import images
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
    decode, decoded = images.decode_tiff_page, []
    monkeypatch.setattr(
        images, "decode_tiff_page", lambda page: decoded.append(page) or decode(page)
    )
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


@pytest.mark.parametrize("progressive", [0, 1])
@pytest.mark.parametrize("lost", [slice(3000, -2), slice(3000, 4500)])
def test_a_jpeg_that_lost_data_and_kept_its_end_is_refused(decode_pages, progressive, lost):
    content = bytearray(
        cv2.imencode(".jpg", frame(True), [cv2.IMWRITE_JPEG_PROGRESSIVE, progressive])[1]
    )
    del content[lost]
    (page,) = decode_pages(content, "a.jpg")
    assert "cannot decode" in page.problem


@pytest.mark.parametrize("compression", ["lzw", "zlib"])
def test_a_damaged_strip_is_refused(tmp_path, decode_pages, compression):
    tifffile.imwrite(tmp_path / "a.tif", frame(True), compression=compression)
    content = bytearray((tmp_path / "a.tif").read_bytes())
    content[20_000:21_000] = bytes(1000)
    (page,) = decode_pages(content, "b.tif")
    assert "cannot decode" in page.problem


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_every_layout_of_a_tiff_gives_the_same_pixels(tmp_path, depth):
    top = np.iinfo(depth).max
    bgr = frame(True).astype(depth) * depth(top // 255)
    rgb, grey = bgr[..., ::-1], bgr[..., 0]
    alpha = np.full_like(grey, top // 2)
    for expected, pixels, options in [
        (bgr, rgb.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}),
        (bgr, np.dstack([rgb, alpha]), {"photometric": "rgb", "extrasamples": ["unassalpha"]}),
        (grey, top - grey, {"photometric": "miniswhite"}),
        (
            grey,
            np.dstack([grey, alpha]),
            {"photometric": "minisblack", "extrasamples": ["unassalpha"]},
        ),
    ]:
        with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
            tiff.write(np.zeros((30, 40), np.uint8), subfiletype=1)  # A thumbnail.
            tiff.write(pixels, **options)
        (page,) = read_pages(tmp_path / "a.tif", "a.tif")
        assert page.name == "a.tif"
        assert np.array_equal(page.image, expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_turned_as_it_says(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(frame(True)[:, :400]).save(tmp_path / "a.jpg", exif=exif)
    (page,) = read_pages(tmp_path / "a.jpg", "a")
    assert np.array_equal(page.image, cv2.imread(str(tmp_path / "a.jpg")))


def test_links_are_followed_once_and_loops_passed_over(tmp_path, frames):
    for name in "share/1.png", "frames/own/2.png", "frames/z.png":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    links = {"loop.png": "loop.png", "up": "..", "again": "own", "linked": "../share", "own/x": "x"}
    for name, target in links.items():
        (frames / name).symlink_to(target)
    found = [str(path.relative_to(frames)) for path in find_pictures(frames)]
    assert found == ["linked/1.png", "own/2.png", "z.png"]
