import numpy as np
import pytest

from inspector.detection.pixels import to_8bit
from inspector.simulator import Look, sample
from tests.support.detecting import detector

STORED = {
    "12 bits, low": lambda levels: (levels * 16).astype(np.uint16),
    "12 bits, high": lambda levels: (levels * 16).astype(np.uint16) << 4,
    "8 bits in 12": lambda levels: levels.astype(np.uint16) << 4,
    "8 bits in 16": lambda levels: levels.astype(np.uint16) * 257,
}


@pytest.mark.parametrize("stored", STORED)
@pytest.mark.parametrize("look", [Look(), Look(jacket=(25,) * 3, backdrop=(70,) * 3, highlight=0)])
def test_deep_frames_give_the_same_grey_levels(stored, look):
    image = sample(1, look=look).image
    deep = STORED[stored](image + np.random.default_rng(0).random(image.shape))
    assert np.abs(to_8bit(deep).astype(int) - image).max() <= 1


@pytest.mark.parametrize("stored", STORED)
@pytest.mark.parametrize(("kind", "verdict"), [(None, "pass"), ("pinhole", "defect")])
def test_a_dim_scene_gets_the_same_verdict(stored, kind, verdict):
    image = sample(1, kind, look=Look(jacket=(22,) * 3, backdrop=(50,) * 3, highlight=0)).image
    deep = STORED[stored](image + np.random.default_rng(0).random(image.shape))
    assert detector().inspect(deep).verdict == verdict


def test_ten_bits_are_recognised_in_a_lit_frame():
    image = sample(1, look=Look()).image
    assert np.abs(to_8bit(image.astype(np.uint16) * 4).astype(int) - image).max() <= 1


def test_a_hot_pixel_does_not_set_the_scale():
    deep = sample(1, look=Look()).image.astype(np.uint16) * 16
    expected = to_8bit(deep)
    deep[0, 0] = 65535
    assert (to_8bit(deep)[1:] == expected[1:]).all()


@pytest.mark.parametrize("stored", STORED)
@pytest.mark.parametrize(("level", "noise"), [(2, 1), (5, 2), (10, 1.5), (12, 8)])
def test_a_lamp_that_is_off_is_not_stretched_into_a_surface(stored, level, noise):
    levels = np.random.default_rng(0).normal(level, noise, (240, 320, 3)).clip(0)
    assert "too dark" in detector().inspect(STORED[stored](levels)).reason


@pytest.mark.parametrize("level", [300, 1000, 2400, 4000])
@pytest.mark.parametrize("product", ["auto", "cable", "surface"])
def test_a_raised_black_level_is_no_lit_surface(level, product):
    lamp_off = np.random.default_rng(0).normal(level, 6, (240, 320)).astype(np.uint16)
    assert detector(product=product).inspect(lamp_off).verdict == "not_inspected"


def test_a_featureless_surface_is_judged_once_its_depth_is_named():
    sheet = np.random.default_rng(0).normal(2400, 20, (240, 320)).astype(np.uint16)
    found = detector(product="surface", bit_depth=12).inspect(sheet)
    assert (found.verdict, found.brightness) == ("pass", pytest.approx(2400 / 4095, abs=0.01))


@pytest.mark.parametrize("gain", [0.03, 0.1, 0.24, 0.5, 1])
@pytest.mark.parametrize(("kind", "verdict"), [(None, "pass"), ("scratch", "defect")])
def test_twelve_bits_give_one_verdict_under_any_light(gain, kind, verdict):
    deep = (sample(1, kind, look=Look()).image * (16.0 * gain)).astype(np.uint16)
    assert detector(product="cable").inspect(deep).verdict == verdict
