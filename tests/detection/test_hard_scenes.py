"""Scenes drawn here, with none of the simulator's code, so that they share none of its habits."""

import cv2
import numpy as np
import pytest

from tests.support.detecting import box_overlap, detector

Y, X = np.mgrid[:480, :640].astype(np.float32)


def bell(distance, sigma):
    return np.exp(-0.5 * (distance / sigma) ** 2)


def cable(axis=240, radius=70, jacket=150, backdrop=30, rim=0.6, shine=30, shine_width=0.15):
    """Grey levels of a hard-edged cable."""
    across = ((Y - axis) / radius).clip(-1, 1)
    body = jacket * (rim + (1 - rim) * np.sqrt(1 - across**2))
    return np.where(abs(across) < 1, body + shine * bell(across + 0.3, shine_width), backdrop)


def inspected(levels, noise=3, **view):
    noisy = levels + np.random.default_rng(0).normal(0, noise, levels.shape)
    return detector(**view).inspect(noisy.clip(0, 255).astype(np.uint8))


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
    levels = np.where(np.random.default_rng(0).random(Y.shape) < 0.025, 255, cable())
    levels[250:254, 300:304] = np.where(np.indices((4, 4)).sum(axis=0) % 2, 255, 150)
    assert inspected(levels).verdict == "pass"


def test_a_highlight_of_the_backdrops_shade_does_not_split_a_cable():
    for gain in (0.5, 1, 1.3):
        found = inspected(gain * cable(jacket=30, backdrop=200, shine=175, shine_width=0.1))
        assert (found.verdict, found.diameters_px) == ("pass", (pytest.approx(139, abs=2),))


@pytest.mark.parametrize(("jacket", "backdrop"), [(16, 3), (32, 14), (45, 24)])
def test_black_on_black_passes_and_shows_a_scratch(jacket, backdrop):
    levels = cable(jacket=jacket, backdrop=backdrop, rim=0.75, shine=140, shine_width=0.1)
    found = inspected(levels, noise=1)
    assert (found.verdict, found.diameter_px) == ("pass", pytest.approx(139, abs=6))
    levels[270:273, 200:260] += 30
    assert box_overlap(inspected(levels, noise=1).regions[0].box, (200, 270, 60, 3)) > 0.7


@pytest.mark.parametrize("change", [1, -1])
def test_a_tenth_of_a_thin_cable_is_a_lump_or_a_neck(change):
    radius = 10 + change * bell(X - 300, 9)
    cover = (radius - abs(Y - 240) + 0.5).clip(0, 1)
    (region,) = inspected(30 + 120 * cover).regions
    assert region.shape == ("lump" if change > 0 else "neck")


@pytest.mark.parametrize("length", [60, 200, 400])
def test_a_blob_of_any_size_is_a_defect(length):
    levels = cv2.ellipse(cable(radius=50), (300, 240), (length // 2, 150), 0, 0, 360, 130, -1)
    found = inspected(levels)
    assert (found.regions[0].shape, found.diameter_px) == ("blob", pytest.approx(99, abs=3))


def test_a_cable_half_out_of_view_does_not_pass():
    found = inspected(cable(axis=20 + 0.12 * X), product="cable")
    assert (found.verdict, found.reason[:7]) == ("not_inspected", "an edge")


def test_a_burnt_out_highlight_down_the_middle_does_not_split_a_cable():
    levels = np.where(abs(Y - 240) < 70, 30 + 500 * bell(Y - 240, 9), 255)
    assert inspected(levels).diameters_px == (pytest.approx(139, abs=2),)


def test_a_corrugated_cable_has_no_lumps():
    assert inspected(cable(radius=70 + 3 * np.sin(X / 12), shine=0, rim=0.9)).verdict == "pass"


@pytest.mark.parametrize("end", [90, 160, 610])
def test_a_stub_is_a_break(end):
    found = inspected(np.where(end > X, cable(), 30), product="cable")
    assert found.regions[0].shape == "break"
