"""Light, focus and kinds of cable, on the simulator."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.untaught import frame_of, overlap, product_of
from inspector.simulator import Look, sample
from tests.support.detecting import detector

JUDGE = detector(product="cable")


def inspected(seed, kind=None, contrast=40, **look):
    frame = sample(seed, kind, contrast=contrast, look=replace(Look(), **look))
    return JUDGE.inspect(frame.image), frame


@pytest.mark.parametrize("kind", ["pinhole", "scratch", "stain", "neck"])
def test_a_score_does_not_depend_on_exposure(kind):
    scores = [inspected(3, kind, gain=gain)[0].score for gain in (0.3, 0.6, 1)]
    assert min(scores) > 1
    assert max(scores) < 1.25 * min(scores)


@pytest.mark.parametrize(
    ("look", "reason"),
    [
        ({"defocus_px": 5}, "out of focus: refocus"),
        ({"defocus_px": 12}, "out of focus: refocus"),
        ({"exposure": 0.12, "noise": 7}, "too dark: check the lamp"),
        ({"exposure": 0.04}, "too dark: check the lamp"),
        ({"noise": 35}, "too noisy"),
        ({"exposure": 4}, "washed out"),
        ({"grain": 25}, "too textured"),
    ],
)
def test_a_frame_too_poor_to_show_a_defect_is_refused_with_its_cause(look, reason):
    for seed in range(3):
        found, _ = inspected(seed, **look)
        assert found.verdict == "not_inspected"
        assert found.reason.startswith(reason)


def test_a_gross_fault_stands_even_out_of_focus():
    assert inspected(1, "break", defocus_px=6)[0].regions[0].shape == "break"


def test_brightness_and_sharpness_follow_the_light_and_the_lens():
    usual, dim, soft = (
        inspected(1, **look)[0] for look in ({}, {"exposure": 0.5}, {"defocus_px": 2})
    )
    assert dim.brightness == pytest.approx(usual.brightness / 2, rel=0.05)
    assert dim.sharpness == pytest.approx(usual.sharpness, rel=0.1)
    assert soft.sharpness < 0.6 * usual.sharpness


@pytest.mark.parametrize("kind", ["whisker", "blob", "break"])
@pytest.mark.parametrize("backdrop", [(32, 22, 28), (254, 254, 254)])
def test_a_gross_fault_is_named(kind, backdrop):
    for seed in range(4):
        found, frame = inspected(seed, kind, backdrop=backdrop)
        assert found.regions[0].shape == kind
        assert overlap(found, frame.mask) > 0.3


@pytest.mark.parametrize("look", [{"shadow": 0.4, "backdrop": (220,) * 3}, {"soft_edge": 0.12}])
def test_a_shadow_and_a_fading_rim_leave_the_diameter(look):
    found, _ = inspected(2, **look)
    assert (found.verdict, found.diameter_px) == ("pass", pytest.approx(120, rel=0.04))


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("gap", [12, 60])
def test_two_cables_are_each_measured_and_judged(gap, upright):
    twins = {"diameter_px": 64, "twin_gap_px": gap, "upright": upright}
    found, _ = inspected(1, **twins)
    assert (found.verdict, found.diameters_px) == ("pass", pytest.approx((64, 64), abs=1.5))
    for kind in ("pinhole", "break"):
        found, frame = inspected(1, kind, **twins)
        assert overlap(found, frame.mask) > 0.5


def test_a_zipcord_is_one_cable_whose_groove_is_no_defect():
    zipcord = {"diameter_px": 60, "twin_gap_px": 0}
    found, _ = inspected(1, **zipcord)
    assert (found.verdict, found.diameters_px) == ("pass", pytest.approx((119,), abs=2))
    assert inspected(2, "lump", **zipcord)[0].verdict == "defect"


@pytest.mark.parametrize("lay", [{"strands": 3}, {"strands": 6}, {"strands": 16, "braided": True}])
def test_strands_pass_untaught_and_a_blot_on_them_does_not(lay):
    for seed in range(4):
        found, _ = inspected(seed, diameter_px=90, **lay)
        assert (found.verdict, found.diameter_px) == ("pass", pytest.approx(88, abs=4))
        found, frame = inspected(seed, "stain", 80, diameter_px=90, **lay)
        assert overlap(found, frame.mask) > 0


@pytest.mark.parametrize("seed", range(40))
def test_turning_or_mirroring_a_frame_keeps_its_verdict(seed):
    image = sample(seed, (None, "cut")[seed % 2], size=(320, 240), contrast=60).image
    views = image, np.rot90(image), image[::-1], cv2.flip(image, 1)
    assert len({JUDGE.inspect(view).verdict for view in views}) == 1


def test_an_empty_backdrop_never_passes_for_a_cable():
    empty = (sample(seed, product="surface", size=(320, 240)).image for seed in range(120))
    assert {JUDGE.inspect(image).verdict for image in empty} == {"not_inspected"}


@pytest.mark.parametrize("shading", [0.45, 0.6])
def test_the_groove_of_a_zipcord_is_no_line(shading):
    look = {"twin_gap_px": 0, "diameter_px": 60, "jacket": (200,) * 3, "backdrop": (20,) * 3}
    assert {inspected(seed, shading=shading, **look)[0].verdict for seed in range(4)} == {"pass"}


@pytest.mark.parametrize("seed", [1001287, 1001421, 1002739, 1004590, 2003235])
def test_what_jpeg_leaves_in_a_dim_frame_is_no_mark(seed):
    judge = detector(product=product_of(seed))
    assert judge.inspect(frame_of(seed, defective=False).image).verdict == "pass"


@pytest.mark.parametrize("strands", [4, 6, 12])
def test_a_cut_across_regular_strands_is_found(strands):
    for seed in range(3):
        assert inspected(seed, strands=strands, diameter_px=90)[0].verdict == "pass"
        assert overlap(
            (seen := inspected(seed, "cut", 80, strands=strands, diameter_px=90))[0], seen[1].mask
        )
