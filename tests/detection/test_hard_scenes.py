"""Scenes drawn here, with none of the simulator's code, so that they share none of its habits."""

import cv2
import numpy as np
import pytest

from inspector.detection.marks import score_marks
from tests.support.detecting import box_overlap, detector

Y, X = np.mgrid[:480, :640].astype(np.float32)


def bell(distance, sigma):
    return np.exp(-0.5 * (distance / sigma) ** 2)


def cable(axis=240, radius=70, jacket=150, backdrop=30, rim=0.6, shine=30, shine_width=0.15):
    """Grey levels of a hard-edged cable."""
    across = ((Y - axis) / radius).clip(-1, 1)
    body = jacket * (rim + (1 - rim) * np.sqrt(1 - across**2))
    return np.where(abs(across) < 1, body + shine * bell(across + 0.3, shine_width), backdrop)


def inspected(levels):
    noisy = levels + np.random.default_rng(0).normal(0, 3, levels.shape)
    return detector().inspect(noisy.clip(0, 255).astype(np.uint8))


def with_dust(x):
    return cv2.circle(cable(), (x, 167), 5, 170, -1)


SOUND_CABLES = {
    "leaves through two corners": lambda: cable(240 + 0.85 * (X - 320), radius=90),
    "grazes the border": lambda: cable(72 + 0.04 * (X - 250)),
    "wanders quickly": lambda: cable(240 + 14 * np.sin(X / 26), radius=110),
    "white with a dark rim on light grey": lambda: cable(jacket=235, backdrop=185, rim=0.5),
    "thin with a strong highlight": lambda: cable(radius=13, jacket=90, shine=250),
    "stripe beside the highlight": lambda: np.where(
        abs(Y - 242) < 10, 220, cable(jacket=30, backdrop=200, shine=60)
    ),
    "narrow highlight": lambda: cable(shine=90, shine_width=0.02),
    "clipped under rippling light": lambda: cable(jacket=235) * (1 + 0.14 * np.cos(X / 90)),
    "dust against it": lambda: with_dust(300),
    "dust against its end": lambda: with_dust(5),
}


@pytest.mark.parametrize("scene", SOUND_CABLES)
def test_a_sound_cable_passes(scene):
    found = inspected(SOUND_CABLES[scene]())
    assert (found.verdict, found.product) == ("pass", "cable")


@pytest.mark.parametrize("across", [Y - 200, X - 300])
def test_a_band_of_sheen_on_a_surface_passes(across):
    assert inspected(120 + 50 * bell(across, 45 if across.max() > 300 else 25)).verdict == "pass"


@pytest.mark.parametrize("contrast", [-42, 42])
def test_a_soft_stain_is_not_taken_for_sheen(contrast):
    (region,) = inspected(cable() + contrast * bell(X - 300, 35) * bell(Y - 260, 18)).regions
    assert box_overlap(region.box, (259, 239, 82, 42)) > 0.5


@pytest.mark.parametrize("length", [200, 400, 560])
def test_a_bright_scratch_along_most_of_the_frame(length):
    levels = cable()
    levels[270:272, 40 : 40 + length] += 45
    (region,) = inspected(levels).regions
    assert box_overlap(region.box, (40, 270, length, 2)) > 0.5


@pytest.mark.parametrize(("change", "shape"), [(14, "lump"), (-14, "neck")])
@pytest.mark.parametrize("end", [0, 640])
def test_a_bulge_half_out_of_view_keeps_its_class(change, shape, end):
    found = inspected(cable(radius=70 + change * bell(X - end, 30)))
    assert [region.shape for region in found.regions] == [shape]


def test_impulses_that_fall_together_are_no_pinhole():
    salt = np.random.default_rng(0).random((200, 400, 1)) < 0.025
    salt[96:108, 196:208] = False
    salt[100:104, 200:204, 0] = np.indices((4, 4)).sum(axis=0) % 2
    assert score_marks(np.where(salt, 178, 128).astype(np.uint8), 0, 1).scores.max() < 1
