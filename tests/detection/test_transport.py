"""Frames that were damaged or padded on their way from the sensor."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from inspector.simulator import Look, sample
from tests.support.detecting import detector

LOOKS = [
    Look(),
    replace(Look(), upright=True),
    replace(Look(), backdrop=(210,) * 3, jacket=(60,) * 3),
]


@pytest.mark.parametrize("product", ["auto", "cable"])
@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize(
    ("rows", "fill"), [(slice(250, None), 0), (slice(250, None), 128), (slice(236, 244), 0)]
)
def test_a_frame_with_lost_rows_is_not_inspected(product, look, rows, fill):
    image = sample(1, look=look).image.copy()
    image[rows] = fill
    assert "data is lost" in detector(product=product).inspect(image).reason


@pytest.mark.parametrize("product", ["auto", "cable"])
@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("bars", [(80, 80, 0, 0), (0, 0, 80, 80)])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_bars_are_left_out(product, look, bars, suffix):
    for kind, verdict in (None, "pass"), ("pinhole", "defect"):
        image = cv2.copyMakeBorder(sample(1, kind, contrast=60, look=look).image, *bars, 0)
        found = detector(product=product).inspect(cv2.imdecode(cv2.imencode(suffix, image)[1], 1))
        assert (found.verdict, found.diameter_px) == (verdict, pytest.approx(120, abs=3))
        assert found.area == pytest.approx((bars[2], bars[0], 640, 480), abs=4)


@pytest.mark.parametrize("backdrop", [0, 255])
@pytest.mark.parametrize("top", [180, 100])
def test_a_clipped_backdrop_is_no_padding(backdrop, top):
    image = np.full((480, 640), backdrop, np.uint8)
    image[top : top + 120] = np.random.default_rng(0).normal(120, 2, (120, 640))
    found = detector(product="auto").inspect(image)
    assert (found.verdict, found.diameter_px) == ("pass", pytest.approx(120, abs=1))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("end", [160, 290, 520])
@pytest.mark.parametrize("backdrop", [248, 255])
def test_the_clipped_backdrop_beyond_a_break_is_no_lost_data(turns, end, backdrop):
    levels = np.full((480, 640), backdrop)
    levels[180:300] = 30
    image = np.random.default_rng(0).normal(levels, 2).clip(0, 255).astype(np.uint8)
    image[:, end:] = 255
    found = detector(product="cable").inspect(np.rot90(image, turns).copy())
    assert (found.verdict, found.regions[0].shape) == ("defect", "break")


@pytest.mark.parametrize("product", ["auto", "cable", "surface"])
def test_white_rows_across_a_dark_backdrop_are_lost_data(product):
    image = sample(1, look=LOOKS[1]).image.copy()
    image[250:] = 255
    assert "data is lost" in detector(product=product).inspect(image).reason


@pytest.mark.parametrize("tile", ["RGGB", "GRBG", "GBRG", "BGGR"])
def test_a_raw_mosaic_is_inspected_once_it_is_named(tile):
    for kind, verdict in (None, "pass"), ("pinhole", "defect"):
        image = sample(1, kind, contrast=60, look=Look()).image
        raw = np.empty(image.shape[:2], np.uint8)
        for place, colour in enumerate(tile):
            cells = slice(place // 2, None, 2), slice(place % 2, None, 2)
            raw[cells] = image[(*cells, "BGR".index(colour))]
        assert "mosaic" in detector().inspect(raw).reason
        assert detector(mosaic=tile).inspect(raw).verdict == verdict
